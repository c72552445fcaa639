"""Several tokenizers, joined frame by frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from signtok.core.files import digest
from signtok.core.records import Clip
from signtok.core.tokens import Array, Tokens
from signtok.store import Store
from signtok.tokenizers.base import Tokenizer, Work


@dataclass(frozen=True)
class SideBySide:
    """Joined only when read, so that nothing is stored twice. Shorter arrays are stretched to the longest."""

    arrays: Sequence[Array]

    @property
    def shape(self) -> tuple[int, ...]:
        return max(array.shape[0] for array in self.arrays), sum(array.shape[1] for array in self.arrays)

    def __array__(self, dtype: object = None, copy: object = None) -> np.ndarray:
        middles = (np.arange(self.shape[0]) + 0.5) / self.shape[0]
        return np.hstack([np.asarray(array)[(middles * array.shape[0]).astype(int)] for array in self.arrays])


@dataclass(frozen=True)
class Joined:
    tokenizers: Sequence[Tokenizer]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for tokenizer in self.tokenizers for column in tokenizer.columns))

    @property
    def fingerprint(self) -> str:
        return digest([tokenizer.fingerprint for tokenizer in self.tokenizers])

    def ready(self, clip: Clip, store: Store) -> Tokens | None:
        each = [tokens for tokenizer in self.tokenizers if (tokens := tokenizer.ready(clip, store))]
        return _join(each) if len(each) == len(self.tokenizers) else None

    def check(self, clip: Clip) -> Work:
        return sum((tokenizer.check(clip) for tokenizer in self.tokenizers), Work())

    def tokenize(self, clip: Clip, store: Store) -> Tokens:
        return _join([tokenizer.tokenize(clip, store) for tokenizer in self.tokenizers])


def _join(each: Sequence[Tokens]) -> Tokens:
    return Tokens(
        array=SideBySide([tokens.array for tokens in each]),
        spans=tuple(
            replace(span, part=f"{span.part}_{at}") for at, one in enumerate(each) for span in one.spans
        ),
        has_signer=all(tokens.has_signer for tokens in each),
        seconds=next((tokens.seconds for tokens in each if tokens.seconds), None),
        signers=max((tokens.signers for tokens in each), key=len),
    )
