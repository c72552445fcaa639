"""What a user names as an input, as a clip."""

from collections.abc import Sequence
from pathlib import Path

from signtok.core.errors import SigntokError
from signtok.core.records import Box, Clip
from signtok.core.timing import parse_time

Time = float | str | None
BoxLike = str | Sequence[float] | None


def clip_of(source: str | Path, start: Time = None, end: Time = None, box: BoxLike = None) -> Clip:
    """A .pose file, a .npy array, or else a video or folder of frames."""
    path = Path(source)
    first, last = (None if time is None else parse_time(str(time)) for time in (start, end))
    if last is not None and last <= (first or 0):
        raise SigntokError(
            f"The end ({last:g} s) is not after the start ({first or 0:g} s). Correct the times."
        )
    suffix = path.suffix.lower()
    return Clip(
        id=str(source),
        video=None if suffix in (".pose", ".npy") else path,
        pose=path if suffix == ".pose" else None,
        features=path if suffix == ".npy" else None,
        start=first,
        end=last,
        box=None if box is None else Box.parse(box if isinstance(box, str) else ",".join(map(str, box))),
    )
