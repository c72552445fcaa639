"""The folder of cached tracks and tokens."""

import os
import re
import shutil
import time
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import platformdirs

from signtok.core.files import digest, file_digest
from signtok.core.outputs import atomic_write
from signtok.store.arrays import StoredArray

SHELVES = ("tracks", "tokens", "unpacked", "hands", "networks", "hashes")
SAMPLES, SAMPLE_BYTES = 8, 16_384
TICK_NS = 10_000_000  # Of the clock that stamps files. FAT's times are whole ticks.


def _default_root() -> Path:
    base = os.environ.get("SIGNTOK_CACHE") or platformdirs.user_cache_path("signtok") / "store"
    return Path(base).expanduser().absolute()


@dataclass(frozen=True)
class Store:
    root: Path = field(default_factory=_default_root)

    def get(self, shelf: str, key: str) -> StoredArray | None:
        return StoredArray.open(self.path_of(shelf, key))

    def put(
        self, shelf: str, key: str, blocks: Iterable[np.ndarray], facts: Mapping[str, Any]
    ) -> StoredArray:
        try:
            return StoredArray.write(self.path_of(shelf, key), blocks, facts)
        except PermissionError:
            # Windows cannot replace a mapped file, and another worker may just have made this entry.
            if stored := self.get(shelf, key):
                return stored
            raise

    def path_of(self, shelf: str, key: str, suffix: str = ".npy") -> Path:
        return self._path(shelf, key + suffix)

    def content_hash(self, path: Path) -> str:
        """Of a file, or of the files in a folder. Remembered while nothing shows a change."""
        if remembered := self.remembered_hash(path):
            return remembered
        memo, files = self._memo(path), _files(path)
        content = digest([(file.name if file != path else "", file_digest(file)) for file in files])
        # On Windows, another worker may be reading the same one.
        with suppress(PermissionError), atomic_write(memo, overwrite=True, sync=False) as scratch:
            scratch.write_text(content)
        return content

    def remembered_hash(self, path: Path) -> str | None:
        try:
            content = self._memo(path).read_text("latin-1")
        except OSError:
            return None
        return content if re.fullmatch("[0-9a-f]{64}", content) else None

    def free_bytes(self) -> int:
        self.root.mkdir(parents=True, exist_ok=True)
        return shutil.disk_usage(self.root).free

    def info(self) -> dict[str, Any]:
        files = {shelf: list(self._shelf(shelf).glob("*/*")) for shelf in SHELVES}
        size = sum(file.stat().st_size for shelf in SHELVES for file in files[shelf])
        counts = {shelf: sum(file.name[0] != "." for file in files[shelf]) for shelf in ("tracks", "tokens")}
        return {"path": str(self.root), **counts, "bytes": size}

    def clear(self) -> None:
        """Only the store's own folders go: SIGNTOK_CACHE may name one that holds other things."""
        for shelf in SHELVES:
            if self._shelf(shelf).exists():
                shutil.rmtree(self._shelf(shelf))

    def _shelf(self, shelf: str) -> Path:
        return self.root / "signtok-v1" / shelf

    def _path(self, shelf: str, name: str) -> Path:
        return self._shelf(shelf) / name[:2] / name

    def _memo(self, path: Path) -> Path:
        return self._path("hashes", digest(str(path.resolve()), change_stamp(path)))


class Stamp(NamedTuple):
    """A file's size and time can be kept while its content changes, as `cp -p` and `tar` do."""

    name: str
    size: int
    modified: int
    inode: int
    changed: int  # The system's own time of any change, which no program can set.

    @property
    def shows_any_change(self) -> bool:
        """Not on Windows or FAT, which keep no time of change, nor within the tick of the last one."""
        is_coarse = os.name == "nt" or self.changed % TICK_NS == 0
        return not is_coarse and abs(time.time_ns() - self.changed) > 2 * TICK_NS


def file_stamps(path: Path) -> list[Stamp]:
    """Of a file, or of each file in a folder."""
    stats = [(file.name, file.stat()) for file in _files(path)]
    return [Stamp(name, one.st_size, one.st_mtime_ns, one.st_ino, one.st_ctime_ns) for name, one in stats]


def change_stamp(path: Path) -> str:
    """Changes when the file, or a file in the folder, does."""
    stamps, checksum = file_stamps(path), 0
    if all(stamp.shows_any_change for stamp in stamps):
        return digest(stamps)
    is_folder = path.is_dir()
    for stamp in stamps[:: 1 + len(stamps) // SAMPLES]:  # A few stretches, or all of a small file.
        with (path / stamp.name if is_folder else path).open("rb") as file:
            for start in [0] if is_folder else range(0, stamp.size, max(stamp.size // SAMPLES, SAMPLE_BYTES)):
                file.seek(start)
                checksum = zlib.crc32(file.read(SAMPLE_BYTES), checksum)
    return digest(stamps, checksum)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.iterdir() if file.is_file() and file.name[0] != ".")
