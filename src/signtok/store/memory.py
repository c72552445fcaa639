"""A store for what must not be kept: one stretch of a long recording, or of somebody's upload."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from signtok.store import Store, StoredArray


@dataclass(frozen=True)
class HeldArray(StoredArray):
    values: np.ndarray

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.values, dtype, copy=copy)


@dataclass(frozen=True)
class MemoryStore(Store):
    """Writes nothing. It is too short-lived for a file to change, so it spares itself the hashing."""

    entries: dict[tuple[str, str], StoredArray] = field(default_factory=dict)

    def get(self, namespace: str, key: str) -> StoredArray | None:
        return self.entries.get((namespace, key))

    def put(
        self, namespace: str, key: str, blocks: Iterable[np.ndarray], facts: Mapping[str, Any]
    ) -> StoredArray:
        values = np.concatenate(list(blocks))
        self.entries[namespace, key] = HeldArray(
            Path(key), 0, values.dtype, values.shape, dict(facts), values
        )
        return self.entries[namespace, key]

    def content_hash(self, path: Path) -> str:
        return str(path)

    def remembered_hash(self, path: Path) -> str:
        return str(path)
