"""A model's folder: JSON and safetensors under fixed names, so that loading one runs no code."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.torch import load_model
from torch import nn

from signtok.config.reading import with_tokenizers
from signtok.config.settings import Settings, TokenizerSettings
from signtok.core.folders import SEEN, opened_config
from signtok.core.outputs import atomic_write, located, write_json
from signtok.core.tokens import Span
from signtok.corpora.seen import SeenClips, read_seen
from signtok.encoders.batch import InputFormat
from signtok.model.confidence import Calibration
from signtok.model.ensemble import Ensemble
from signtok.model.migrations import rename_old_weights
from signtok.model.ood import OodDetector
from signtok.model.translator import build_translator
from signtok.runtime.devices import choose_device, seeded
from signtok.runtime.tensors import save_weights
from signtok.search.ngram import NgramModel
from signtok.text import Vocabulary

FORMAT = 3  # Format 1 has no seen.json. Formats 1 and 2 name their weights otherwise.
CONFIG, VOCABULARY, WEIGHTS = "model.json", "vocabulary.json", "weights.safetensors"
OOD, RECOGNIZER = "familiarity.safetensors", "recognizer.safetensors"
FILES = (CONFIG, SEEN, VOCABULARY, WEIGHTS, OOD, RECOGNIZER, "tokenizer-[0-9]*.safetensors")


class ModelConfig(BaseModel):
    """All that a model knows besides its vocabulary and weights."""

    format: int = FORMAT
    settings: Settings  # Every value, so that a later release's defaults change nothing.
    fingerprint: str
    spans: tuple[Span, ...]
    longest_clip: int  # In tokens.
    blind_guess: str
    dev_scores: dict[str, Any]
    splits: dict[str, str]  # By clip id, where training made them.
    longest_seconds: float | None  # Of the training clips, if they have a length in time.
    sentence_seconds: float | None = None  # The same without outliers. Cuts go by it.
    from_poses: bool  # Whether it was trained on pose files, which any extractor may have made.
    calibration: Calibration
    familiar_within: float | None  # The limit of the out-of-distribution detector, if the model has one.


def save_folder(folder: Path, config: ModelConfig, ensemble: Ensemble, seen: SeenClips) -> None:
    seen.save(folder)
    save_weights(nn.ModuleList(ensemble.members), folder / WEIGHTS)
    if ensemble.ood_detector:
        ensemble.ood_detector.save(folder / OOD)
    symbols = ensemble.source.symbols
    ngrams = ensemble.ngrams.rows if ensemble.ngrams and config.settings.search.ngram_weight else None
    write_json(
        folder / VOCABULARY,
        {"text": asdict(ensemble.vocabulary), "symbols": symbols and asdict(symbols), "ngrams": ngrams},
    )
    for number, tokenizer in enumerate(config.settings.tokenizers):
        for key, name in _files_of(tokenizer, number).items():
            with atomic_write(folder / name) as scratch:
                shutil.copyfile(getattr(tokenizer, key), scratch)
    write_json(
        folder / CONFIG,
        config.model_copy(update={"settings": portable(config.settings)}).model_dump(mode="json"),
    )


def portable(settings: Settings, folder: Path | None = None) -> Settings:
    """Without this machine's paths. With `folder`, they are those of its files, whatever a config may say."""
    tokenizers = []
    for number, tokenizer in enumerate(settings.tokenizers):
        paths = (
            {key: str(located(folder, name)) for key, name in _files_of(tokenizer, number).items()}
            if folder
            else {}
        )
        tokenizers.append(tokenizer.model_copy(update={"weights": None, "recognizer": None} | paths))
    return with_tokenizers(settings, tokenizers)


def _files_of(tokenizer: TokenizerSettings, number: int) -> dict[str, str]:
    """The files that a tokenizer needs, by the setting that names each."""
    has_network = (tokenizer.reads or tokenizer.kind) in ("cnn", "handshape", "i3d")
    files = {"weights": f"tokenizer-{number}.safetensors"} if has_network else {}
    return files | ({"recognizer": RECOGNIZER} if tokenizer.kind == "glosses" else {})


def load_folder(folder: Path, device: str | None) -> tuple[ModelConfig, Ensemble, bytes]:
    """The last is the content of seen.json, which translating need not wait to have parsed."""
    with opened_config(folder, CONFIG, FORMAT, "train", SafetensorError) as fields:
        config = ModelConfig.model_validate(fields)
        config = config.model_copy(update={"settings": portable(config.settings, folder.absolute())})
        _check_files(config, folder)
        seen = read_seen(folder, config.format, config.splits)
        vocabularies = json.loads(located(folder, VOCABULARY).read_bytes())
        text, symbols = vocabularies["text"], vocabularies["symbols"]
        vocabulary, shape = Vocabulary(**text), config.settings.translator
        source = InputFormat.of(config.spans, symbols and Vocabulary(**symbols), config.settings)
        ngrams = vocabularies["ngrams"] and NgramModel(vocabularies["ngrams"], vocabulary)
        with seeded(), torch.inference_mode(False):
            members = [
                build_translator(shape, source, vocabulary) for _ in range(config.settings.training.members)
            ]
        for member in members if config.format < 3 else ():
            member.register_load_state_dict_pre_hook(rename_old_weights)
        load_model(nn.ModuleList(members), located(folder, WEIGHTS))
        ood_detector = (
            OodDetector.load(located(folder, OOD), config.familiar_within) if config.familiar_within else None
        )
    chosen = choose_device(device or config.settings.training.later_device)
    members = [member.to(chosen).eval() for member in members]
    return (
        config,
        Ensemble(members, source, config.settings.training.label_smoothing, ngrams, ood_detector),
        seen,
    )


def _check_files(config: ModelConfig, folder: Path) -> None:
    """Before anything is built: a config could ask for terabytes that its weights do not have."""
    shape = config.settings.translator
    layers = shape.width**2 * (shape.encoder_layers + shape.decoder_layers)
    least = config.settings.training.members * (layers + InputFormat(config.spans).min_weight_count(shape))
    if 4 * least > located(folder, WEIGHTS).stat().st_size:
        raise ValueError(f"{WEIGHTS} is too small for the settings in {CONFIG}")
    for number, tokenizer in enumerate(config.settings.tokenizers):
        for name in _files_of(tokenizer, number).values():
            if not (
                located(folder, name).is_file()
                and (name == RECOGNIZER or (tokenizer.backbone and tokenizer.size))
            ):
                raise ValueError(f"{name} is missing")
