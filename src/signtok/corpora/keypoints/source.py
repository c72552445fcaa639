"""What every reader of keypoints gives."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from signtok.core import SigntokError, limits
from signtok.core.pose import BODY_POINTS, HAND_POINT_COUNT

# A person's points are `BODY_POINTS`, then the left hand, then the right.
BODY = slice(len(BODY_POINTS))
HANDS = {"left": slice(BODY.stop, -HAND_POINT_COUNT), "right": slice(-HAND_POINT_COUNT, None)}
WRISTS = {side: BODY_POINTS.index(f"{side}_wrist") for side in HANDS}
POINT_COUNT = len(BODY_POINTS) + 2 * HAND_POINT_COUNT

# Where other models have these points. Both start their body in our order.
COCO_INDICES = [*range(len(BODY_POINTS)), *range(91, 133)]
BODY_135_INDICES = [*range(len(BODY_POINTS)), WRISTS["left"], *range(25, 45), WRISTS["right"], *range(45, 65)]

MAX_PIXEL = 1e7  # Pixels. Beyond it, a coordinate is corrupt.
MAX_PEOPLE = 100  # In one frame.
BLOCK = 1000  # Skeletons that are converted at a time, so that memory does not grow with a recording.


class Source(NamedTuple):
    frames: int
    blocks: Iterable[np.ndarray]  # Each (frames, people, POINT_COUNT, 4), read when it is asked for.
    fps: float = limits.DEFAULT_FPS


def cleaned(values: np.ndarray) -> np.ndarray:
    """(..., 4), from x, y, any z, and a confidence. What is missing or not a number becomes zeros."""
    with np.errstate(all="ignore"):
        valid = (np.abs(values) < MAX_PIXEL).all(axis=-1) & (values[..., -1] > 0)
    values = np.where(valid[..., None], values, 0)
    points = np.zeros((*values.shape[:-1], 4), np.float32)
    points[..., : values.shape[-1] - 1], points[..., 3] = values[..., :-1], values[..., -1].clip(0, 1)
    return points


def with_body_wrists(points: np.ndarray) -> np.ndarray:
    """(..., POINT_COUNT, channels) of BODY_135, whose hands have the body's wrists and none of their own.

    A hand without fingers is missing. Where only its wrist is, the base of the thumb stands in.
    """
    points = points.copy()
    for indices in HANDS.values():
        hand = points[..., indices, :]
        wrist = np.where(hand[..., 0, -1:] > 0, hand[..., 0, :], hand[..., 1, :])
        hand[..., 0, :] = np.where((hand[..., 1:, -1:] > 0).any(axis=-2), wrist, 0)
    return points


def in_fractions(points: np.ndarray) -> bool:
    """Whether points (..., 4) are fractions of the picture. Those outside it go somewhat beyond 1."""
    seen = points[points[..., 3] > 0, :2]
    return bool(len(seen) and np.median(np.abs(seen)) < 2)


def depth_in_widths(points: np.ndarray) -> bool:
    """Whether the depth of points in pixels is still in widths of the picture, as MediaPipe gives it."""
    return bool(np.abs(points[..., 2]).max() < 20)


def block_slices(frames: int, people: int = 1) -> list[slice]:
    size = BLOCK // people
    return [slice(start, min(start + size, frames)) for start in range(0, frames, size)]


def check_counts(path: Path, frames: int, people: int = 1) -> None:
    if frames > limits.MAX_POSE_FRAMES:
        raise SigntokError(
            f"{path} spans {frames:,} frames, and the limit is {limits.MAX_POSE_FRAMES:,}. Split it."
        )
    if people > MAX_PEOPLE:
        raise SigntokError(
            f"{path} has {people:,} people in a frame, and the limit is {MAX_PEOPLE}. Keep only the signer."
        )
