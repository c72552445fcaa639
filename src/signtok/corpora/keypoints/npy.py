"""Arrays of MediaPipe's or HRNet's points: one for a clip, or a folder with one for each frame."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from signtok.core import SigntokError, limits
from signtok.core.pose import HAND_POINT_COUNT
from signtok.corpora.arrays import HRNET_POINTS, is_hrnet, map_array
from signtok.corpora.keypoints.layout import Layout
from signtok.corpora.keypoints.mediapipe import SAMPLE_FRAMES, find_columns, is_usual_width, points_at
from signtok.corpora.keypoints.numbered import frame_files, frame_indices
from signtok.corpora.keypoints.source import COCO_INDICES, Source, block_slices, check_counts, cleaned

MAX_VALUES = 5000  # Of one person in one frame.
_TWO_HANDS = [
    (2, *hand) for size in (2, 3, 4) for hand in ((HAND_POINT_COUNT, size), (HAND_POINT_COUNT * size,))
]

Frames = Callable[[Sequence[int]], np.ndarray]  # Gives those with these numbers.


def read_npy(path: Path, layout: Layout) -> Source:
    # It is mapped anew for each block, or all that was read would stay in memory.
    return array_source(lambda: map_array(path, limits.MAX_POSE_BYTES), layout, path)


def array_source(load: Callable[[], np.ndarray], layout: Layout, path: Path) -> Source:
    shape = load().shape
    if len(shape) < 2 or (shape[0] > 1 and is_frame(shape) and len(shape) == 2):
        raise SigntokError(
            f"{path} has shape {shape}, which is one frame. Name the folder of a clip's frames."
        )
    if shape[0] == 1 and len(shape) > 2 and not _is_person(shape[1:]) and not is_hrnet(shape):
        return array_source(lambda: load()[0], layout, path)  # A batch of one clip.
    return _source(lambda numbers: load()[numbers], shape, layout, path)


def read_npy_folder(folder: Path, layout: Layout) -> Source:
    """A frame without a file is empty."""
    files = frame_files(folder, ".npy")
    names = dict(zip(frame_indices(list(files)), files.values(), strict=True))
    shape = map_array(folder / names[0]).shape

    def frame(number: int) -> np.ndarray:
        if number not in names:
            return np.zeros(shape, np.float32)
        array = map_array(file := folder / names[number])
        if array.shape != shape:
            raise SigntokError(
                f"{file} has shape {array.shape}, and {names[0]} has {shape}. Save all frames alike."
            )
        return np.array(array)

    whole = max(names) + 1, *shape
    return _source(lambda numbers: np.stack(list(map(frame, numbers))), whole, layout, folder)


def is_frame(shape: tuple[int, ...]) -> bool:
    """Whether an array can only be one frame of keypoints, and not the features of a clip."""
    if len(shape) == 1:
        return True
    width = math.prod(shape)
    return _is_person(shape) and (shape[-2:] == (HRNET_POINTS, 3) or is_usual_width(width, _channels(shape)))


def _is_person(shape: tuple[int, ...]) -> bool:
    """Whether the shape is that of one person in one frame: values, points, or two hands."""
    shape = shape[1:] if shape[0] == 1 and shape[1:] else shape
    is_points = len(shape) == 2 and shape[1] in (2, 3, 4)
    return math.prod(shape) <= MAX_VALUES and (len(shape) == 1 or is_points or shape in _TWO_HANDS)


def _channels(shape: tuple[int, ...]) -> int | None:
    return shape[-1] if len(shape) > 1 and shape[-1] <= 4 else None


def _source(read: Frames, shape: tuple[int, ...], layout: Layout, path: Path) -> Source:
    count, frame = shape[0], shape[1:]
    people = math.prod(frame[:-2]) if is_hrnet(shape) else 1
    check_counts(path, count, people)
    blocks = (range(count)[frames] for frames in block_slices(count, people))
    if is_hrnet(shape):
        points = (read(one).reshape(len(one), people, -1, 3)[:, :, COCO_INDICES] for one in blocks)
        return Source(count, map(cleaned, points))
    if not _is_person(frame):
        raise SigntokError(
            f"{path} has shape {shape}, and a clip's keypoints have (frames, values) or "
            f"(frames, points, 2 to 4), with up to {MAX_VALUES:,} values a frame. Save each clip by itself, "
            "or put the array in a 'features' column."
        )
    sample = read(range(0, count, math.ceil(count / SAMPLE_FRAMES)))
    columns = find_columns(sample.reshape(len(sample), -1), _channels(frame), layout, path)
    return Source(count, (points_at(read(one).reshape(len(one), -1), columns)[:, None] for one in blocks))
