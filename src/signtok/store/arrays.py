"""One entry of the store: a .npy file, followed by a JSON object of facts about it."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from signtok.core.errors import SigntokError
from signtok.core.files import replacing


@dataclass(frozen=True)
class StoredArray:
    """Mapped only while in use: a whole corpus of open maps would run out of file handles."""

    path: Path
    offset: int
    dtype: np.dtype
    shape: tuple[int, ...]
    facts: dict[str, Any]

    @classmethod
    def open(cls, path: Path) -> "StoredArray | None":
        """None if the entry is missing or damaged."""
        try:
            with path.open("rb") as file:
                npy.read_magic(file)
                shape, _, dtype = npy.read_array_header_1_0(file)
                offset = file.tell()
                file.seek(offset + math.prod(shape) * dtype.itemsize)
                return cls(path, offset, dtype, shape, json.load(file))
        except Exception:  # NumPy's header parser fails in many ways, and each means: make it again.
            return None

    @classmethod
    def write(cls, path: Path, blocks: Iterable[np.ndarray], facts: Mapping[str, Any]) -> "StoredArray":
        """Join blocks along their first axis, holding only one at a time."""
        with replacing(path) as scratch, scratch.open("wb") as file:
            rows = 0
            for block in blocks:
                rows += len(block)
                header = npy.header_data_from_array_1_0(block) | {"fortran_order": False}
                # NumPy pads its header so that the first axis can grow in place.
                file.seek(0)
                npy.write_array_header_1_0(file, header | {"shape": (rows, *block.shape[1:])})
                file.seek(0, 2)
                file.write(block.tobytes())
            file.write(json.dumps(dict(facts)).encode())
        stored = cls.open(path)
        assert stored is not None
        return stored

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        try:
            mapped = np.memmap(self.path, self.dtype, "r", self.offset, self.shape)
        except FileNotFoundError as error:
            raise SigntokError(
                f"{self.path} was cleared while in use. Run the same command again."
            ) from error
        return np.asarray(mapped, dtype, copy=copy)

    def blocks(self, rows: int = 256) -> Iterator[np.ndarray]:
        """The array in pieces, so that memory does not grow with its length."""
        for start in range(0, self.shape[0], rows):
            yield np.asarray(self)[start : start + rows].copy()
