"""A corpus as a user names it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from signtok.core.errors import SigntokError
from signtok.core.text_files import check_encoding
from signtok.core.timing import checked_rate


@dataclass(frozen=True)
class CorpusSource:
    """A path, with the options that some corpora need. It is no path-like, so `Path()` cannot lose them."""

    path: Path
    tier: str | Sequence[str] | None = None  # The ELAN tiers with the sentences.
    partial: bool = False  # Go on without the clips that are missing or faulty.
    media: Path | None = None  # Where the videos or keypoints are, if not beside the annotations.
    rate: float | None = None  # Frames a second, for files that state none or a wrong one.
    encoding: str | None = None  # The code page of text files that are not Unicode.
    columns: Mapping[str, str | int] | None = None  # For each of signtok's columns, the table's name for it.
    layout: str | None = None  # The order of the points in arrays of keypoints.

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", Path(self.path))
        object.__setattr__(self, "media", None if self.media is None else Path(self.media))
        checked_rate(self.rate)
        if self.encoding is not None:
            check_encoding(self.encoding)
        if self.columns:
            object.__setattr__(self, "columns", _checked_columns(self.columns))

    @classmethod
    def of(cls, corpus: CorpusLike) -> CorpusSource:
        return corpus if isinstance(corpus, CorpusSource) else cls(Path(corpus))

    def __str__(self) -> str:
        return str(self.path)


CorpusLike = str | Path | CorpusSource


def _checked_columns(columns: Mapping[str, str | int]) -> dict[str, str | int]:
    numbers = [theirs for theirs in columns.values() if isinstance(theirs, int)]
    if numbers and (min(numbers) < 1 or any(isinstance(one, str) and one for one in columns.values())):
        raise SigntokError("Give --columns either names or, for a table without a header, numbers from 1.")
    return {ours.strip().lower(): theirs for ours, theirs in columns.items()}
