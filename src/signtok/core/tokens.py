"""A clip as a translator sees it."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np

from signtok.core.errors import SigntokError
from signtok.core.problems import Problems
from signtok.core.records import Box, Clip

MAX_VALUE = float(np.finfo(np.float16).max)
USUAL_RATE = 25.0  # Taken for arrays that state none.
SIGNER_FRAMES = 3  # A hand in fewer frames than this, or than a third of a short clip, is a fluke.

Parts = dict[str, np.ndarray]
"""A clip's values by span: (time, points, 4) for points, (time, size) for features."""


class Array(Protocol):
    """An array in memory, or one that is mapped from disk when asked for."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __array__(self) -> np.ndarray[Any, Any]: ...


@dataclass(frozen=True)
class Span:
    """A named run of channels. Points take four each: x, y, z and confidence.

    Pixels are always the only span, and their `size` is the side of the picture.
    """

    part: str
    kind: Literal["points", "features", "symbols", "pixels"]
    size: int
    side: str | None = None
    mirror_order: tuple[int, ...] = ()  # Where points go in a mirror, if they change places.
    is_oriented: bool = field(default=False, compare=False)  # In a join: a mirror must leave it alone.

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Span:
        order = tuple(fields["mirror_order"])
        return cls(fields["part"], fields["kind"], fields["size"], fields["side"], order)

    @property
    def name(self) -> str:
        return f"{self.side}_{self.part}" if self.side else self.part

    @property
    def twin(self) -> str:
        """The span that takes this one's place in a mirror."""
        other = "right" if self.side == "left" else "left"
        return f"{other}_{self.part}" if self.side and not self.is_oriented else self.name


Spans = tuple[Span, ...]


@dataclass(frozen=True, kw_only=True)
class Tokens:
    array: Array
    spans: tuple[Span, ...]
    has_signer: bool = True
    seconds: float | None = None
    signers: tuple[Box, ...] = ()  # Each one's place, if several people sign. The most active is read.

    @classmethod
    def of_features(cls, values: np.ndarray, name: str = "features") -> Tokens:
        """values: (time, channels), within float16's range."""
        if values.ndim != 2 or not values.size or not (np.abs(values) <= MAX_VALUE).all():
            raise SigntokError(
                f"its {name} of shape {values.shape} hold NaN or values beyond ±{MAX_VALUE:.0f}, or are not "
                "(time, channels). Replace or scale them."
            )
        span = Span(name, "features", values.shape[1])
        return cls(array=values.astype(np.float16, copy=False), spans=(span,))

    def __len__(self) -> int:
        return self.array.shape[0]

    @property
    def rate(self) -> float:
        """Tokens a second."""
        return len(self) / self.seconds if self.seconds else USUAL_RATE

    @property
    def values(self) -> np.ndarray:
        """(time, channels), float16; (time,), strings, for symbols; (time, size, size, 3) for pixels."""
        return np.asarray(self.array)

    def parts(self) -> Parts:
        values, parts, start = self.values, {}, 0
        for span in self.spans:
            part = values[:, start : start + span.size]
            if span.kind == "points":
                part = part.astype(np.float32).reshape(len(values), -1, 4)
            parts[span.name] = part
            start += span.size
        return parts


def shows_signer(has_hand: np.ndarray) -> bool:
    """has_hand: (frames,), bool."""
    return bool(has_hand.sum() >= min(SIGNER_FRAMES, len(has_hand) / 3))


def check_widths(clips: Sequence[Clip], spans: Sequence[Spans], expected: Spans | None = None) -> Problems:
    """Arrays come from other programs, and may differ from a model's, or else from most of the others."""
    problems, usual = Problems(), expected or (statistics.mode(spans) if spans else ())
    for clip, own in zip(clips, spans, strict=True):
        if own != usual:
            width, wanted = (sum(span.size for span in one) for one in (own, usual))
            fault = f"'{clip.id}' has {width} values a step, not {wanted}."
            problems.error(clip.origin, f"{fault} Make all arrays with one extractor.")
    return problems


def blocks_of(array: Array, rows: int = 256) -> Iterator[np.ndarray]:
    """In pieces, so that memory does not grow with the length of an array that is on disk."""
    for start in range(0, array.shape[0], rows):
        yield np.asarray(array)[start : start + rows].copy()
