"""What a user names as an input, as a clip."""

import glob
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from signtok.core.errors import SigntokError
from signtok.core.records import Box, Clip
from signtok.core.timing import checked_rate, parse_time
from signtok.corpora.disk import kind_of

Time = float | str | None
BoxLike = str | Sequence[float] | None


def expanded(sources: str | Path | Iterable[str | Path]) -> list[str | Path]:
    """With the files that * and ? stand for, which Windows's shells leave to the program."""
    found: list[str | Path] = []
    for source in [sources] if isinstance(sources, str | Path) else sources:
        pattern = str(source).replace("[", "[[]")  # Brackets are common in the names of videos.
        found += [source] if os.path.lexists(source) else sorted(glob.glob(pattern)) or [source]  # noqa: PTH207
    return found


def clip_of(
    source: str | Path, start: Time = None, end: Time = None, box: BoxLike = None, rate: float | None = None
) -> Clip:
    """A .pose file or OpenPose folder, a .npy array, or else a video or folder of frames."""
    path = Path(source)
    first, last = (None if time is None else parse_time(str(time)) for time in (start, end))
    if last is not None and last <= (first or 0):
        raise SigntokError(
            f"The end ({last:g} s) is not after the start ({first or 0:g} s). Correct the times."
        )
    clip = Clip(
        id=str(source),
        features=path if path.suffix.lower() == ".npy" else None,  # HRNet's points can also be features.
        start=first,
        end=last,
        box=None if box is None else Box.parse(box if isinstance(box, str) else ",".join(map(str, box))),
        rate=checked_rate(rate),
    )
    return clip.with_file(kind_of(path), path)
