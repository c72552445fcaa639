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

from signtok.config.settings import LATER_TRACKER_SETTINGS, Settings, TokenizerSettings
from signtok.core.folders import SEEN, opened_config
from signtok.core.outputs import atomic_write, located, write_json
from signtok.core.tokens import Span
from signtok.corpora.seen import SeenClips, read_seen
from signtok.decoders import build_translator
from signtok.encoders.batch import InputFormat
from signtok.model.confidence import Calibration
from signtok.model.ensemble import Ensemble
from signtok.model.ood import OodDetector
from signtok.runtime.devices import choose_device
from signtok.runtime.tensors import save_weights
from signtok.search.ngram import NgramModel
from signtok.text import Vocabulary

FORMAT = 2  # Format 1 has no seen.json.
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
    longest_seconds: float | None = None  # Of the training clips, if they have a length in time.
    sentence_seconds: float | None = None  # The same without outliers. Cuts go by it.
    from_poses: bool = False  # Whether it was trained on pose files, which any extractor may have made.
    calibration: Calibration = Calibration()
    familiar_within: float | None = None  # The limit of `OodDetector`, if the model has one.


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
    return settings.model_copy(update={"tokenizer": tokenizers if tokenizers[1:] else tokenizers[0]})


def _files_of(tokenizer: TokenizerSettings, number: int) -> dict[str, str]:
    """The files that a tokenizer needs, by the setting that names each."""
    has_network = (tokenizer.reads or tokenizer.kind) in ("cnn", "handshape", "i3d")
    files = {"weights": f"tokenizer-{number}.safetensors"} if has_network else {}
    return files | ({"recognizer": RECOGNIZER} if tokenizer.kind == "glosses" else {})


def load_folder(folder: Path, device: str | None) -> tuple[ModelConfig, Ensemble, bytes]:
    """The last is the content of seen.json, which translating need not wait to have parsed."""
    with opened_config(folder, CONFIG, FORMAT, "train", SafetensorError) as fields:
        config = ModelConfig.model_validate(_migrated(fields))
        config = config.model_copy(update={"settings": portable(config.settings, folder.absolute())})
        _check_files(config, folder)
        seen = read_seen(folder, config.format, config.splits)
        vocabularies = json.loads(located(folder, VOCABULARY).read_bytes())
        text, symbols = vocabularies["text"], vocabularies["symbols"]
        vocabulary, shape = Vocabulary(**text), config.settings.translator
        source = InputFormat.of(config.spans, symbols and Vocabulary(**symbols), config.settings)
        ngrams = vocabularies["ngrams"] and NgramModel(vocabularies["ngrams"], len(vocabulary))
        with torch.random.fork_rng(devices=[]), torch.inference_mode(False):
            members = [
                build_translator(shape, source, len(vocabulary))
                for _ in range(config.settings.training.members)
            ]
        load_model(nn.ModuleList(members), located(folder, WEIGHTS))
        ood_detector = (
            OodDetector.load(located(folder, OOD), config.familiar_within) if config.familiar_within else None
        )
    chosen = choose_device(device or config.settings.training.later_device)
    members = [member.to(chosen).eval() for member in members]
    return (
        config,
        Ensemble(members, source, vocabulary, config.settings.training.label_smoothing, ngrams, ood_detector),
        seen,
    )


def _migrated(fields: dict[str, Any]) -> dict[str, Any]:
    """A config that is older than a setting keeps the behaviour of its time."""
    tokenizers = fields["settings"]["tokenizer"]
    for tokenizer in tokenizers if isinstance(tokenizers, list) else [tokenizers]:
        tokenizer["tracker"] = dict.fromkeys(LATER_TRACKER_SETTINGS, False) | tokenizer["tracker"]
    return fields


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
