"""What comes out of signtok."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

Doubt = Literal[
    "low confidence",
    "unknown sign",
    "unlike the training data",
    "longer than the training clips",
    "cut without a pause",
]
UNSURE_MARK = "[?]"
NO_SIGNER = "[no signer found]"

# As a person or an editor may have left them: in full width, in capitals, or with gaps.
_GAP = r"[\s\u200b-\u200f\u2060\ufeff]*"
_MARKS = re.compile(rf"[\[［]{_GAP}(?:[?？]|no{_GAP}signer{_GAP}found){_GAP}[\]］]", re.IGNORECASE)


def without_marks(text: str) -> str:
    """The marks say how far to trust a sentence, and are no part of it."""
    bare, count = _MARKS.subn(" ", text)
    return " ".join(bare.split()) if count else text


@dataclass(frozen=True)
class Alternative:
    text: str
    confidence: float


@dataclass(frozen=True)
class Word:
    """Times are seconds, or None where the model cannot align."""

    text: str
    start: float | None
    end: float | None
    confidence: float

    def retimed(self, change: Callable[[float], float]) -> Word:
        if self.start is None or self.end is None:
            return self
        return replace(self, start=round(change(self.start), 3), end=round(change(self.end), 3))


@dataclass(frozen=True, kw_only=True)
class Translation:
    """`text` is None when no signer was found. Times are seconds; symbols and arrays have none."""

    input: str
    start: float | None
    end: float | None
    text: str | None
    confidence: float
    unsure: bool
    doubt: Doubt | None = None  # Why a text is unsure.
    alternatives: tuple[Alternative, ...] = ()
    words: tuple[Word, ...] = ()

    @property
    def line(self) -> str:
        """The text as people are shown it, so that no format can leave the doubt out."""
        if self.text is None:
            return NO_SIGNER
        return f"{UNSURE_MARK} {self.text}" if self.unsure else self.text


class Piece(Translation):
    """The translation of one part of an input, which is shown with its times."""
