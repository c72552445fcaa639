"""The glosses that a trained recognizer reads from another tokenizer's tokens."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from signtok.core.errors import SigntokError
from signtok.core.files import check_unchanged, digest, file_digest
from signtok.core.records import Clip
from signtok.core.tokens import Tokens
from signtok.encoders.recognizer import Recognizer
from signtok.store import Store
from signtok.tokenizers.base import Tokenizer, Work
from signtok.tokenizers.symbols import SPANS


@dataclass(frozen=True)
class Glosses:
    frames: Tokenizer
    recognizer: Path

    @property
    def columns(self) -> tuple[str, ...]:
        return self.frames.columns

    @cached_property
    def fingerprint(self) -> str:
        return digest("Glosses", 1, self.frames.fingerprint, self._digest)

    @cached_property
    def _digest(self) -> str:
        return file_digest(self.recognizer)

    def ready(self, clip: Clip, store: Store) -> Tokens | None:
        tokens = self.frames.ready(clip, store)
        return tokens and self.read(tokens)

    def check(self, clip: Clip) -> Work:
        return self.frames.check(clip)

    def tokenize(self, clip: Clip, store: Store) -> Tokens:
        return self.read(self.frames.tokenize(clip, store))

    def read(self, tokens: Tokens) -> Tokens:
        recognizer = _load(self.recognizer, self._digest)
        if tokens.spans != recognizer.source.spans:
            raise SigntokError(
                "its tokens are not those that the recognizer was trained on. Make them alike."
            )
        # A translator needs one step, even where no gloss was seen.
        return replace(tokens, array=np.array(recognizer.read(tokens).split() or [""]), spans=SPANS)


@cache
def _load(path: Path, expected: str) -> Recognizer:
    check_unchanged(path, expected)
    return Recognizer.load(path)
