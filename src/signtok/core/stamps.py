"""Whether a file or folder has changed, without reading all of it."""

import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from signtok.core.files import digest

SAMPLES, SAMPLE_BYTES = 8, 16_384
TICK_NS = 10_000_000  # Of the clock that stamps files. FAT's times are whole ticks.

_caches: list[dict[Path, str]] = []  # One shared cache, listed once for each open block.


class Stamp(NamedTuple):
    """A file's size and time can be kept while its content changes, as `cp -p` and `tar` do."""

    name: str
    size: int
    modified: int
    inode: int
    changed: int  # The system's own time of any change, which no program can set.

    @property
    def is_reliable(self) -> bool:
        """Not on Windows or FAT, which keep no time of change, nor within the tick of the last one."""
        is_coarse = os.name == "nt" or self.changed % TICK_NS == 0
        return not is_coarse and abs(time.time_ns() - self.changed) > 2 * TICK_NS


def file_stamps(path: Path) -> list[Stamp]:
    """Of a file, or of each file in a folder."""
    stats = [(file.name, file.stat()) for file in visible_files(path)]
    return [Stamp(name, one.st_size, one.st_mtime_ns, one.st_ino, one.st_ctime_ns) for name, one in stats]


def cache_folder_stamps() -> None:
    """From now on a folder is scanned once, and not for each of its clips."""
    _caches.append(next(iter(_caches), {}))


@contextmanager
def cached_folder_stamps() -> Iterator[None]:
    cache_folder_stamps()
    try:
        yield
    finally:
        _caches.pop()


def change_stamp(path: Path) -> str:
    """Changes when the file, or a file in the folder, does."""
    cached = next(iter(_caches), {}) if path.is_dir() else {}
    if path not in cached:
        cached[path] = _fresh_stamp(path)
    return cached[path]


def _fresh_stamp(path: Path) -> str:
    stamps, checksum = file_stamps(path), 0
    if all(stamp.is_reliable for stamp in stamps):
        return digest(stamps)
    is_folder = path.is_dir()
    for stamp in stamps[:: 1 + len(stamps) // SAMPLES]:  # A few blocks, or all of a small file.
        with (path / stamp.name if is_folder else path).open("rb") as file:
            for start in [0] if is_folder else range(0, stamp.size, max(stamp.size // SAMPLES, SAMPLE_BYTES)):
                file.seek(start)
                checksum = zlib.crc32(file.read(SAMPLE_BYTES), checksum)
    return digest(stamps, checksum)


def visible_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.iterdir() if file.is_file() and file.name[0] != ".")
