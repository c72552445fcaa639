"""Keypoints (frames, points, 4), freed of where the signer stood and how large the picture is."""

import numpy as np

from signtok.core.pose import FOUND, SHOULDERS, Pose

HANDS_A_SHOULDER_WIDTH = 2.5
LIMIT = 20.0  # No real point is this many shoulder widths away.


def signer_frame(pose: Pose) -> tuple[np.ndarray, float]:
    """One origin (2,) and unit for the clip: between the shoulders, and their width.

    Where the shoulders are mostly unseen, the hands' usual place and size stand in.
    """
    shoulders = pose.body[:, SHOULDERS]
    shoulders = shoulders[(shoulders[..., 3] > 0.3).all(axis=1), :, :2]
    if 2 * len(shoulders) > len(pose):
        width = np.median(np.linalg.norm(shoulders[:, 0] - shoulders[:, 1], axis=1))
        return np.median(shoulders.mean(axis=1), axis=0), max(float(width), 1e-6)
    hands = np.concatenate([pose.left_hand, pose.right_hand])
    hands = hands[(hands[..., 3] > 0).all(axis=1) & (hands[..., 3].max(axis=1) > FOUND), :, :2]
    if not len(hands):
        return np.zeros(2, np.float32), 100.0
    size = np.median(np.ptp(hands, axis=1).max(axis=1))
    return np.median(hands.mean(axis=1), axis=0), max(HANDS_A_SHOULDER_WIDTH * float(size), 1e-6)


def in_frame(points: np.ndarray, origin: np.ndarray, unit: float) -> np.ndarray:
    moved = (points - np.array([*origin, 0, 0], np.float32)) / np.array([unit, unit, unit, 1], np.float32)
    return moved.clip(-LIMIT, LIMIT) * (points[..., 3:] > 0)


def object_2d(points: np.ndarray) -> np.ndarray:
    """Ko et al. 2019: standardize x and y within one part of one frame. Depth is left out."""
    seen = points[..., 3:] > 0
    count = seen.sum(axis=1, keepdims=True).clip(1)
    offsets = (points[..., :2] - (points[..., :2] * seen).sum(axis=1, keepdims=True) / count) * seen
    spread = np.sqrt(np.square(offsets).sum(axis=1, keepdims=True) / count)
    standard = offsets / np.maximum(spread, 1e-6)
    confidence = points[..., 3:]
    return np.concatenate([standard, np.zeros_like(confidence), confidence], axis=2, dtype=np.float32)
