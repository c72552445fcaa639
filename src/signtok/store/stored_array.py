"""One entry of the store: a .npy file, followed by a JSON object of facts about it and a checksum."""

import json
import math
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from signtok.core import SigntokError, atomic_write

CHECKSUM = "crc32"
CHUNK = 1 << 20  # Bytes.


@dataclass(frozen=True)
class StoredArray:
    """Mapped only while in use: a whole corpus of open maps would run out of file handles."""

    path: Path
    offset: int
    dtype: np.dtype
    shape: tuple[int, ...]
    facts: dict[str, Any]

    @classmethod
    def open(cls, path: Path) -> StoredArray | None:
        """None if the entry is missing or damaged."""
        try:
            with path.open("rb") as file:
                npy.read_magic(file)
                shape, is_fortran, dtype = npy.read_array_header_1_0(file)
                offset, size, checksum = file.tell(), math.prod(shape) * dtype.itemsize, 0
                if is_fortran or offset + size > path.stat().st_size:
                    return None
                for start in range(0, size, CHUNK):
                    checksum = zlib.crc32(file.read(min(CHUNK, size - start)), checksum)
                facts = json.load(file)
            stated = facts.pop(CHECKSUM, None)  # Older entries have none.
            stored = cls(path, offset, dtype, shape, facts)
            return stored if stated in (None, stored._checksum(checksum)) else None
        except Exception:  # NumPy's header parser fails in many ways, and each means: make it again.
            return None

    @classmethod
    def write(cls, path: Path, blocks: Iterable[np.ndarray], facts: Mapping[str, Any]) -> StoredArray:
        """Join blocks along their first axis, holding only one at a time."""
        with atomic_write(path, overwrite=True, sync=False) as scratch, scratch.open("wb") as file:
            rows = checksum = 0
            for block in blocks:
                rows += len(block)
                shape = (rows, *block.shape[1:])
                header = npy.header_data_from_array_1_0(block) | {"fortran_order": False, "shape": shape}
                # NumPy pads its header so that the first axis can grow in place.
                file.seek(0)
                npy.write_array_header_1_0(file, header)
                offset, content = file.tell(), block.tobytes()
                file.seek(0, 2)
                file.write(content)
                checksum = zlib.crc32(content, checksum)
            stored = cls(path, offset, block.dtype, shape, json.loads(json.dumps(dict(facts))))
            file.write(json.dumps(stored.facts | {CHECKSUM: stored._checksum(checksum)}).encode())
        return stored

    def _checksum(self, of_values: int) -> int:
        return zlib.crc32(json.dumps([self.dtype.descr, self.shape, self.facts]).encode(), of_values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        try:
            mapped = np.memmap(self.path, self.dtype, "r", self.offset, self.shape)
        except FileNotFoundError as error:
            raise SigntokError(
                f"{self.path} was cleared while in use. Run the same command again."
            ) from error
        return np.asarray(mapped, dtype, copy=copy)
