"""Several tokenizers, joined frame by frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from signtok.core import SigntokError, digest
from signtok.core.tokens import Array, Span, Tokens
from signtok.tokenizers.base import Tokenizer
from signtok.tokenizers.clip_data import ClipData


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


class Joined(Tokenizer):
    is_stored = False

    def __init__(self, parts: Sequence[Tokenizer]) -> None:
        if alone := [str(part.settings.kind) for part in parts if not part.is_stored]:
            raise SigntokError(
                f"{alone[0].title()} cannot be joined with other tokens. "
                "Remove them from the 'tokenizer' list."
            )
        self.parts, self.settings = parts, parts[0].settings
        self.columns = tuple(dict.fromkeys(column for part in parts for column in part.columns))

    @property
    def members(self) -> Sequence[Tokenizer]:
        return self.parts

    @cached_property
    def fingerprint(self) -> str:
        return digest([part.fingerprint for part in self.parts])

    def encode(self, data: ClipData) -> Tokens:
        each, spans = data.parts, list[Span]()
        for at, (part, tokens) in enumerate(zip(self.parts, each, strict=True)):
            is_oriented = part.settings.mirror and part.settings.region in part.oriented_regions
            spans += [replace(one, part=f"{one.part}_{at}", is_oriented=is_oriented) for one in tokens.spans]
        return Tokens(
            array=SideBySide([tokens.array for tokens in each]),
            spans=tuple(spans),
            has_signer=all(tokens.has_signer for tokens in each),
            seconds=next((tokens.seconds for tokens in each if tokens.seconds), None),
            signers=max((tokens.signers for tokens in each), key=len),
        )
