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

from signtok.core import atomic_write, digest, file_digest
from signtok.core.stamps import change_stamp, visible_files
from signtok.store.stored_array import StoredArray

NAMESPACES = ("tracks", "tokens", "unpacked", "hands", "networks", "hashes")


def _default_root() -> Path:
    base = os.environ.get("SIGNTOK_CACHE") or platformdirs.user_cache_path("signtok") / "store"
    return Path(base).expanduser().absolute()


@dataclass(frozen=True)
class Store:
    root: Path = field(default_factory=_default_root)

    def get(self, namespace: str, key: str) -> StoredArray | None:
        return StoredArray.open(self.path_of(namespace, key))

    def put(
        self, namespace: str, key: str, blocks: Iterable[np.ndarray], facts: Mapping[str, Any]
    ) -> StoredArray:
        try:
            return StoredArray.write(self.path_of(namespace, key), blocks, facts)
        except PermissionError:
            # Windows cannot replace a mapped file, and another worker may just have made this entry.
            if stored := self.get(namespace, key):
                return stored
            raise

    def path_of(self, namespace: str, key: str, suffix: str = ".npy") -> Path:
        return self._namespace(namespace) / key[:2] / (key + suffix)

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
        """Without the files that are still being written, which may move at any moment."""
        files = {namespace: list(self._namespace(namespace).glob("*/[!.]*")) for namespace in NAMESPACES}
        size = sum(file.stat().st_size for namespace in NAMESPACES for file in files[namespace])
        counts = {name: len(files[name]) for name in ("tracks", "tokens")}
        return {"path": str(self.root), **counts, "bytes": size}

    def clear(self) -> None:
        """Only the store's own folders go: SIGNTOK_CACHE may name one that holds other things."""
        for namespace in NAMESPACES:
            if self._namespace(namespace).exists():
                shutil.rmtree(self._namespace(namespace))

    def _namespace(self, namespace: str) -> Path:
        return self.root / "signtok-v1" / namespace

    def _memo(self, path: Path) -> Path:
        return self.path_of("hashes", digest(str(path.resolve()), change_stamp(path)), suffix="")
