"""A model's folder: JSON and safetensors under fixed names, so that loading one runs no code."""

import json
import shutil
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel, TypeAdapter
from safetensors import SafetensorError
from safetensors.numpy import load_file, save
from safetensors.torch import load_model
from torch import nn

from signtok.config.reading import with_tokenizers
from signtok.config.settings import Settings
from signtok.core import atomic_write, write_json
from signtok.core.folders import SEEN, opened_config
from signtok.core.outputs import located
from signtok.core.tokens import Span
from signtok.core.translation import Doubt
from signtok.corpora.seen import SeenClips, read_seen
from signtok.encoders.batch import InputFormat
from signtok.matching.features import feature_count
from signtok.matching.hmm import WordModels
from signtok.matching.templates import Templates
from signtok.model.confidence import Calibration
from signtok.model.ensemble import Ensemble
from signtok.model.migrations import rename_old_weights
from signtok.model.ood import OodDetector
from signtok.model.single_signs import SignCalibration, SignReader
from signtok.model.translator import build_translator
from signtok.runtime.devices import choose_device, seeded
from signtok.runtime.tensors import save_weights
from signtok.search.ngram import NgramModel
from signtok.text import Vocabulary
from signtok.tokenizers.base import Tokenizer
from signtok.tokenizers.registry import build_tokenizer

FORMAT = 3  # Format 1 has no seen.json. Formats 1 and 2 name their weights otherwise.
CONFIG, VOCABULARY, WEIGHTS = "model.json", "vocabulary.json", "weights.safetensors"
OOD, RECOGNIZER = "familiarity.safetensors", "recognizer.safetensors"
TEMPLATES, WORD_MODELS = "templates.safetensors", "hmm.safetensors"
FILES = (
    CONFIG,
    SEEN,
    VOCABULARY,
    WEIGHTS,
    OOD,
    RECOGNIZER,
    TEMPLATES,
    WORD_MODELS,
    "tokenizer-[0-9]*.safetensors",
)
TOKENIZER_FILES = {"weights": "tokenizer-{}.safetensors", "recognizer": RECOGNIZER}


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
    signs: SignCalibration | None = None  # Only a model of single signs has it.
    # By `tokens_key`: each clip's text, confidence and doubt while it was left out, if it shows a signer.
    cross_validation: dict[str, tuple[str, float, Doubt | None] | None] = {}


def save_folder(
    folder: Path,
    config: ModelConfig,
    tokenizer: Tokenizer,
    ensemble: Ensemble | None,
    signs: SignReader | None,
    seen: SeenClips,
) -> None:
    seen.save(folder)
    vocabularies = _save_ensemble(folder, ensemble, config) if ensemble else {}
    if signs:
        vocabularies["signs"] = list(signs.names)
        _save_arrays(signs.templates, folder / TEMPLATES)
    write_json(folder / VOCABULARY, vocabularies)
    for number, member in enumerate(tokenizer.members):
        for key, file in member.files.items():
            with atomic_write(folder / TOKENIZER_FILES[key].format(number)) as scratch:
                shutil.copyfile(file, scratch)
    write_json(folder / CONFIG, config.model_dump(mode="json"))


def _save_ensemble(folder: Path, ensemble: Ensemble, config: ModelConfig) -> dict[str, Any]:
    """Returns its part of the vocabulary file."""
    save_weights(nn.ModuleList(ensemble.members), folder / WEIGHTS)
    if ensemble.ood_detector:
        ensemble.ood_detector.save(folder / OOD)
    if ensemble.word_models and config.settings.search.hmm_weight:
        _save_arrays(ensemble.word_models, folder / WORD_MODELS)
    symbols = ensemble.source.symbols
    ngrams = ensemble.ngrams.rows if ensemble.ngrams and config.settings.search.ngram_weight else None
    return {"text": asdict(ensemble.vocabulary), "symbols": symbols and asdict(symbols), "ngrams": ngrams}


def _save_arrays(record: Templates | WordModels, path: Path) -> None:
    arrays = {field.name: np.ascontiguousarray(getattr(record, field.name)) for field in fields(record)}
    with atomic_write(path) as scratch:
        scratch.write_bytes(save(arrays))


def without_paths(settings: Settings) -> Settings:
    """Those of one machine mean nothing on another, and a stranger's must not be followed."""
    cleared = [one.model_copy(update=dict.fromkeys(TOKENIZER_FILES)) for one in settings.tokenizers]
    return with_tokenizers(settings, cleared)


def load_folder(
    folder: Path, device: str | None
) -> tuple[ModelConfig, Tokenizer, Ensemble | None, SignReader | None, bytes]:
    """The last is the content of seen.json, which translating need not wait to have parsed."""
    with opened_config(folder, CONFIG, FORMAT, "train", SafetensorError) as saved:
        config = ModelConfig.model_validate(saved)
        config.settings = settings = without_paths(config.settings)
        has_translator = not config.signs or config.signs.network_weight
        if has_translator:
            _check_size(config, located(folder, WEIGHTS))
        device = device or settings.training.later_device
        tokenizer = _load_tokenizer(folder.absolute(), settings, device)
        seen = read_seen(folder, config.format, config.splits)
        vocabularies = json.loads(located(folder, VOCABULARY).read_bytes())
        ensemble = _load_ensemble(folder, config, vocabularies) if has_translator else None
        signs = _load_signs(folder, config, vocabularies["signs"]) if config.signs else None
    for member in ensemble.members if ensemble else ():
        member.to(choose_device(device)).eval()
    return config, tokenizer, ensemble, signs, seen


def _load_ensemble(folder: Path, config: ModelConfig, vocabularies: dict[str, Any]) -> Ensemble:
    settings = config.settings
    vocabulary, symbols = Vocabulary(**vocabularies["text"]), vocabularies["symbols"]
    source = InputFormat.of(config.spans, symbols and Vocabulary(**symbols), settings)
    ngrams = vocabularies["ngrams"] and NgramModel(vocabularies["ngrams"], vocabulary)
    with seeded(), torch.inference_mode(False):
        numbers = range(settings.training.members)
        members = [build_translator(settings.translator, source, vocabulary) for _ in numbers]
    for member in members if config.format < 3 else ():
        member.register_load_state_dict_pre_hook(rename_old_weights)
    load_model(nn.ModuleList(members), located(folder, WEIGHTS))
    limit = config.familiar_within
    detector = OodDetector.load(located(folder, OOD), limit) if limit else None
    word_models = None
    if settings.search.hmm_weight:
        word_models = WordModels(**load_file(located(folder, WORD_MODELS)))
        word_models.check(len(vocabulary), feature_count(config.spans))
    return Ensemble(members, source, settings.training.label_smoothing, ngrams, detector, word_models)


def _load_signs(folder: Path, config: ModelConfig, names: object) -> SignReader:
    checked = TypeAdapter(list[str]).validate_python(names)
    templates = Templates(**load_file(located(folder, TEMPLATES)))
    templates.check(len(checked), feature_count(config.spans))
    return SignReader(checked, templates, config.settings.tokenizers[0].mirror)


def _load_tokenizer(folder: Path, settings: Settings, device: str) -> Tokenizer:
    saved = [
        {key: located(folder, name.format(number)) for key, name in TOKENIZER_FILES.items()}
        for number in range(len(settings.tokenizers))
    ]
    tokenizer = build_tokenizer(settings.tokenizers, (), device, saved)
    for file in (file for member in tokenizer.members for file in member.files.values()):
        if not file.is_file():
            raise ValueError(f"{file.name} is missing")
    return tokenizer


def _check_size(config: ModelConfig, weights: Path) -> None:
    """Before anything is built: a config could ask for terabytes that its weights do not have."""
    shape = config.settings.translator
    layers = shape.width**2 * (shape.encoder_layers + shape.decoder_layers)
    least = config.settings.training.members * (layers + InputFormat(config.spans).min_weight_count(shape))
    if 4 * least > weights.stat().st_size:
        raise ValueError(f"{WEIGHTS} is too small for the settings in {CONFIG}")
