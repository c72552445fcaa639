"""Whether two clips show the same signing, whatever their files are called."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from signtok.core import Box, Clip, digest
from signtok.core.stamps import file_stamps
from signtok.corpora.disk import video_info
from signtok.store import Store

DIGITS = 16  # Of a hash. Among a million clips, two share these by a chance of one in thirty million.
WINDOW_SECONDS = 30
MAX_WINDOWS = 20


class Footage(NamedTuple):
    """What a clip shows: part of the file with this hash."""

    content: str
    start: float = 0.0
    end: float | None = None
    box: Box | None = None

    @classmethod
    def of(cls, clip: Clip, content: str) -> Footage:
        return cls(content[:DIGITS], clip.start or 0.0, clip.end, _box_in_pixels(clip))

    def overlaps(self, other: Footage, seconds: float) -> bool:
        """By over half of the shorter, or by over `seconds`. Neighbouring cues often overlap by less."""
        starts, ends = (self.start, other.start), (self.end or math.inf, other.end or math.inf)
        shared, shorter = min(ends) - max(starts), min(ends[0] - starts[0], ends[1] - starts[1])
        in_time = shared == math.inf or shared > min(shorter / 2, seconds)
        return in_time and not (self.box and other.box and _are_apart(self.box, other.box))


class FootageIndex:
    """Kept by windows of time, so that a recording's cues are not all compared with each other."""

    def __init__(self, footage: Iterable[Footage] = ()) -> None:
        self._windows: dict[str, dict[int | None, dict[Footage, None]]] = {}
        for one in footage:
            self.add(one)

    def add(self, footage: Footage) -> None:
        for window in _windows_of(footage) or [None]:
            self._windows.setdefault(footage.content, {}).setdefault(window, {})[footage] = None

    def matches(self, footage: Footage, seconds: float = math.inf) -> Iterator[Footage]:
        """One may come twice. `seconds` is as in `Footage.overlaps`."""
        windows, own = self._windows.get(footage.content, {}), _windows_of(footage)
        for window in [None, *own] if own else windows:
            yield from (other for other in windows.get(window, ()) if footage.overlaps(other, seconds))


def footage_of_files(clip: Clip, columns: Sequence[str]) -> list[Footage]:
    """One for each of these columns whose file is there."""
    paths = filter(None, (getattr(clip, column) for column in columns))
    return [Footage.of(clip, Store().content_hash(path)) for path in paths if os.access(path, os.R_OK)]


def find_copies(clips: Sequence[Clip], seconds: float = math.inf) -> Iterator[tuple[int, int]]:
    """Pairs of a clip and an earlier one that shows the same, by their indices. Not every pair is given,
    but every clip that has copies is linked to them, and to a first one in each split."""
    index, firsts = FootageIndex(), defaultdict[Footage, dict[str | None, int]](dict)
    for position, footage in _comparable(clips):
        for other in dict.fromkeys(index.matches(footage, seconds)):
            yield from ((position, first) for first in firsts[other].values())
        index.add(footage)
        firsts[footage].setdefault(clips[position].split, position)


def _comparable(clips: Sequence[Clip]) -> Iterator[tuple[int, Footage]]:
    """Only files that another equals in size are read, so this is quick on a large corpus."""
    by_size, store = defaultdict(list), Store()
    size_of, hash_of = cache(_size), cache(store.content_hash)
    for position, clip in enumerate(clips):
        if clip.files and all(sizes := tuple(map(size_of, clip.files))):
            by_size[sizes].append(position)
    for sizes, positions in by_size.items():
        is_one_file = len({tuple(clips[position].files) for position in positions}) == 1
        for position in positions if positions[1:] else ():
            clip = clips[position]
            yield position, Footage.of(clip, digest(sizes if is_one_file else list(map(hash_of, clip.files))))


def _size(path: Path) -> int:
    """0 for what cannot be read, which is reported when it is needed."""
    return sum(stamp.size for stamp in file_stamps(path)) if os.access(path, os.R_OK) else 0


def _windows_of(footage: Footage) -> range:
    """Empty for footage that is long, or has no end."""
    windows = range(int(footage.start // WINDOW_SECONDS), int((footage.end or 0) // WINDOW_SECONDS) + 1)
    return windows if footage.end and len(windows) <= MAX_WINDOWS else range(0)


def _are_apart(one: Box, other: Box) -> bool:
    """Two boxes in one picture are two signers, unless most of the smaller lies in the other."""
    width = min(one.right, other.right) - max(one.left, other.left)
    height = min(one.bottom, other.bottom) - max(one.top, other.top)
    smaller = min((box.right - box.left) * (box.bottom - box.top) for box in (one, other))
    return min(width, height) <= 0 or width * height <= smaller / 2


def _box_in_pixels(clip: Clip) -> Box | None:
    if not (clip.box and max(clip.box) <= 1 and clip.video and (info := video_info(clip.video))):
        return clip.box
    return Box(*(side * size for side, size in zip(clip.box, (info.width, info.height) * 2, strict=True)))
