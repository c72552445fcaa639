"""Frozen functions from a clip to a sequence of vectors or symbols."""

from collections.abc import Sequence
from pathlib import Path

from signtok.backbones.frozen import FrozenNetwork
from signtok.config.settings import TokenizerSettings
from signtok.core.errors import SigntokError
from signtok.tokenizers.base import Tokenizer
from signtok.tokenizers.cnn import Cnn
from signtok.tokenizers.features import Features
from signtok.tokenizers.fused import Fused
from signtok.tokenizers.handshape import Handshape
from signtok.tokenizers.i3d import I3d
from signtok.tokenizers.joined import Joined
from signtok.tokenizers.keypoints import Keypoints
from signtok.tokenizers.pixels import Pixels
from signtok.tokenizers.resolve import with_default_kinds
from signtok.tokenizers.runner import tokenize_clips
from signtok.tokenizers.smoothing import Smoother
from signtok.tokenizers.symbols import Symbols

__all__ = ["Tokenizer", "build_tokenizer", "tokenize_clips", "with_default_kinds"]

_NETWORKS = {"cnn": Cnn, "handshape": Handshape, "i3d": I3d}


def build_tokenizer(settings: Sequence[TokenizerSettings], device: str = "auto") -> Tokenizer:
    """From settings that `with_default_kinds` or a model gave. `device` is as in `training.device`."""
    if len(settings) > 1:
        if alone := {"symbols", "glosses", "pixels"}.intersection(str(one.kind) for one in settings):
            raise SigntokError(
                f"{min(alone).title()} cannot be joined with other tokens. "
                "Remove them from the 'tokenizer' list."
            )
        return Joined([build_tokenizer([one], device) for one in settings])
    (one,) = settings
    if one.kind == "symbols":
        return Symbols(one.column.lower())
    if one.kind == "features":
        return Features()
    if one.kind == "pixels":
        return Pixels(one)
    if one.kind == "glosses":
        return _glosses(one, device)
    if one.kind in _NETWORKS:
        return _NETWORKS[one.kind](one, _network(one, device))
    return (Keypoints if one.kind == "keypoints" else Fused)(one, Smoother(one.smooth, one.fill_gaps))


def frames_for(glosses: TokenizerSettings, device: str) -> Tokenizer:
    """The tokenizer whose tokens the gloss recognizer reads."""
    return build_tokenizer([glosses.model_copy(update={"kind": glosses.reads})], device)


def _glosses(settings: TokenizerSettings, device: str) -> Tokenizer:
    from signtok.tokenizers.glosses import Glosses  # Most kinds do without torch.

    if not Path(settings.recognizer or "").is_file():
        raise SigntokError(
            "The 'glosses' tokenizer needs a recognizer, which 'signtok train' makes. "
            "Name a model's recognizer.safetensors with --set tokenizer.recognizer=PATH."
        )
    return Glosses(frames_for(settings, device), Path(settings.recognizer or ""))


def _network(settings: TokenizerSettings, device: str) -> FrozenNetwork:
    from signtok.runtime.devices import choose_device

    assert settings.backbone and settings.size and settings.weights
    gpu = "cuda" if choose_device(device).type == "cuda" else None
    return FrozenNetwork(
        settings.backbone, settings.size, Path(settings.weights), settings.kind == "i3d", gpu
    )
