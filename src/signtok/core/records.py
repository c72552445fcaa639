"""What goes into signtok."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from signtok.core.errors import SigntokError
from signtok.core.files import digest

if TYPE_CHECKING:  # Not for --help to wait for.
    import numpy as np


class Box(NamedTuple):
    """Part of the upright picture: pixels, or fractions when no value is above 1."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def parse(cls, text: str) -> Box:
        try:
            box = cls(*map(float, text.strip("[]() ").replace(",", " ").replace(";", " ").split()))
        except TypeError, ValueError:
            box = None
        if box is None or not (0 <= box.left < box.right < 1e6 and 0 <= box.top < box.bottom < 1e6):
            raise SigntokError(
                f"'{text}' is not a box. Write left,top,right,bottom, "
                "in pixels (640,0,1280,720) or fractions (0.5,0,1,1)."
            )
        return box


@dataclass(frozen=True, kw_only=True)
class Clip:
    """One sentence of signing: a row of a corpus, or an input to translate."""

    id: str
    text: str = ""
    video: Path | None = None
    pose: Path | None = None
    features: Path | None = None
    frames: Sequence[np.ndarray] | None = field(default=None, compare=False, repr=False)  # For a video.
    split: str | None = None
    signer: str | None = None
    start: float | None = None
    end: float | None = None
    box: Box | None = None
    rate: float | None = None  # Of the file's frames, in place of what it states.
    layout: str | None = None  # Of an array of keypoints, where its shape does not tell.
    missing: str = ""  # Why the signing is not there, for corpora whose text can be used without it.
    columns: Mapping[str, str] = field(default_factory=dict)
    origin: str = ""  # Such as "corpus.csv, row 3".

    def key(self, content_hash: str, fingerprint: str) -> str:
        """Names what was made from this clip, so that anything stale cannot be found."""
        options = filter(None, [self.rate and float(self.rate), self.layout])
        return digest(content_hash, self.start or 0.0, self.end, self.box, fingerprint, *options)

    def has(self, column: str) -> bool:
        """`column` is video, pose or features."""
        return getattr(self, column) is not None or (column == "video" and self.frames is not None)

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.video, self.pose, self.features) if path]

    def with_file(self, column: str, path: Path) -> Clip:
        """`column` is video, pose or features."""
        return replace(self, **{column: path})  # type: ignore[arg-type]

    def require_signing(self) -> None:
        if self.missing:
            raise SigntokError(self.missing)

    def origin_seen_from(self, other: Clip) -> str:
        """Only the row, where both clips come from one file."""
        file, _, row = self.origin.rpartition(", ")
        return row if other.origin.rpartition(", ")[0] == file else self.origin

    def problem(self, message: object) -> str:
        return f"{self.origin}: {message}" if self.origin else str(message)
