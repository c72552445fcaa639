"""Frozen functions from a clip to a sequence of vectors or symbols."""

from collections.abc import Sequence

from signtok.core.errors import SigntokError
from signtok.core.records import Clip
from signtok.core.settings import TokenizerSettings
from signtok.tokenizers.base import Tokenizer
from signtok.tokenizers.batch import tokenize_clips
from signtok.tokenizers.features import Features
from signtok.tokenizers.fused import Fused
from signtok.tokenizers.joined import Joined
from signtok.tokenizers.keypoints import Keypoints
from signtok.tokenizers.symbols import Symbols

__all__ = ["Tokenizer", "build_tokenizer", "tokenize_clips", "with_default_kinds"]


def with_default_kinds(
    settings: Sequence[TokenizerSettings], clips: Sequence[Clip]
) -> list[TokenizerSettings]:
    """Naming a column asks for symbols. Otherwise the kind follows from what the corpus holds."""
    held = {"video": "fused", "pose": "keypoints", "features": "features"}
    default = next(
        (kind for column, kind in held.items() if any(getattr(clip, column) for clip in clips)), None
    )
    return [
        one.model_copy(
            update={"kind": one.kind or (None if "column" in one.model_fields_set else default) or "symbols"}
        )
        for one in settings
    ]


def build_tokenizer(settings: Sequence[TokenizerSettings]) -> Tokenizer:
    if len(settings) > 1:
        if any(one.kind == "symbols" for one in settings):
            raise SigntokError(
                "Symbols cannot be joined with other tokens. Remove them from the 'tokenizer' list."
            )
        return Joined([build_tokenizer([one]) for one in settings])
    (one,) = settings
    if one.kind == "symbols":
        return Symbols(one.column.lower())
    if one.kind == "features":
        return Features()
    return Keypoints(one) if one.kind == "keypoints" else Fused(one)
