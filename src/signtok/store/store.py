"""The folder of cached tracks and tokens."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from signtok.core.files import digest, file_digest
from signtok.core.outputs import atomic_write
from signtok.core.stamps import change_stamp, visible_files
from signtok.store.arrays import StoredArray

SHELVES = ("tracks", "tokens", "unpacked", "hands", "networks", "hashes")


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
        memo, files = self._memo(path), visible_files(path)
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
