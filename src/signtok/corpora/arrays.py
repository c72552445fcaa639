""".npy files that other programs made."""

from pathlib import Path

import numpy as np

from signtok.core import limits
from signtok.core.errors import SigntokError

HRNET_POINTS = 133


def open_array(path: Path) -> np.ndarray:
    """Mapped, and never unpickled."""
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except Exception as error:  # NumPy's header parser fails in many ways.
        raise SigntokError(f"{path} is not a .npy array of numbers. Write it with numpy.save.") from error
    limits.check_bytes(path, limits.ARRAY_BYTES, "Save one array for each clip.")
    if array.ndim < 2 or not array.size or array.dtype.kind not in "fiub":
        raise SigntokError(
            f"{path} is {array.dtype} of shape {array.shape}. Save numbers as (steps, values)."
        )
    return array


def is_hrnet(shape: tuple[int, ...]) -> bool:
    """(frames, 133, 3), or with an axis of people after the frames."""
    return len(shape) in (3, 4) and shape[-2:] == (HRNET_POINTS, 3)


def holds_hrnet_points(path: Path) -> bool:
    try:
        return is_hrnet(open_array(path).shape)
    except SigntokError:
        return False  # The fault is reported, with its row, when the array is read.
