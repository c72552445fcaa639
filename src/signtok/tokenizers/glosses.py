"""The glosses that a trained recognizer reads from another tokenizer's tokens."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from signtok.config.settings import TokenizerSettings
from signtok.core import SigntokError, file_digest
from signtok.core.files import check_unchanged
from signtok.core.tokens import Tokens
from signtok.encoders.recognizer import Recognizer
from signtok.tokenizers.base import Files, Tokenizer
from signtok.tokenizers.clip_data import ClipData
from signtok.tokenizers.registry import build_one, tokenizer_class
from signtok.tokenizers.symbols import SPANS


class Glosses(Tokenizer):
    """Its settings, version and weights are those of the kind that it reads."""

    is_stored = False

    def __init__(self, settings: TokenizerSettings, device: str = "auto", saved: Files | None = None) -> None:
        frames = build_one(_of_frames(settings), device, saved)
        if not frames.is_stored:
            raise SigntokError(f"A recognizer cannot read '{settings.reads}'. Correct tokenizer.reads.")
        self.settings = frames.settings.model_copy(update={"kind": settings.kind, "reads": settings.reads})
        self.parts, self.columns = [frames], frames.columns
        self.files, self.device = dict(frames.files), device
        if saved or settings.recognizer:
            self.files["recognizer"] = saved["recognizer"] if saved else settings.paths[-1]

    @classmethod
    def check_supplies(cls, settings: TokenizerSettings) -> None:
        tokenizer_class(settings.reads).check_supplies(_of_frames(settings))

    def identity(self) -> Sequence[object]:
        return self.parts[0].fingerprint, self._digest

    @cached_property
    def _digest(self) -> str:
        if not self.files.get("recognizer", Path()).is_file():
            raise SigntokError(
                "The 'glosses' tokenizer needs a recognizer, which 'signtok train' makes. "
                "Name a model's recognizer.safetensors with --set tokenizer.recognizer=PATH."
            )
        return file_digest(self.files["recognizer"])

    def encode(self, data: ClipData) -> Tokens:
        return self.read(data.parts[0])

    def read(self, tokens: Tokens) -> Tokens:
        recognizer = _load(self.files["recognizer"], self._digest)
        if tokens.spans != recognizer.source.spans:
            raise SigntokError(
                "its tokens are not those that the recognizer was trained on. Make them alike."
            )
        # A translator needs one token, even where no gloss was seen.
        return replace(tokens, array=np.array(recognizer.read(tokens).split() or [""]), spans=SPANS)


def _of_frames(settings: TokenizerSettings) -> TokenizerSettings:
    return settings.model_copy(update={"kind": settings.reads, "reads": None})


@cache
def _load(path: Path, expected: str) -> Recognizer:
    check_unchanged(path, expected)
    return Recognizer.load(path)
