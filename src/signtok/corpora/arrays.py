""".npy files that other programs made."""

from pathlib import Path

import numpy as np

from signtok.core import SigntokError, limits

HRNET_POINTS = 133


def map_array(path: Path, max_bytes: int = limits.MAX_ARRAY_BYTES, min_ndim: int = 1) -> np.ndarray:
    """Numbers, which are never unpickled."""
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except Exception as error:  # NumPy's header parser fails in many ways.
        raise SigntokError(f"{path} is not a .npy array of numbers. Write it with numpy.save.") from error
    limits.check_bytes(path, max_bytes, "Save one array for each clip.")
    if array.ndim < min_ndim or not array.size or array.dtype.kind not in "fiub":
        raise SigntokError(
            f"{path} is {array.dtype} of shape {array.shape}. Save numbers as (steps, values)."
        )
    return array


def open_array(path: Path) -> np.ndarray:
    """(time, ...)."""
    return map_array(path, min_ndim=2)


def shape_of(path: Path) -> tuple[int, ...]:
    """Empty for an invalid file. The error is reported, with its row, when the array is read."""
    try:
        return map_array(path, limits.MAX_POSE_BYTES).shape
    except SigntokError:
        return ()


def is_hrnet(shape: tuple[int, ...]) -> bool:
    """(frames, 133, 3), or with an axis of people after the frames."""
    return len(shape) in (3, 4) and shape[-2:] == (HRNET_POINTS, 3)
