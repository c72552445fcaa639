"""Optional repairs for jittery keypoints, and for hands that vanish for a moment."""

from dataclasses import replace

import numpy as np

from signtok.core.pose import Pose, fill_gaps


def smoothed(pose: Pose, deviation: float, max_gap: float) -> Pose:
    """Both are seconds: the deviation of a Gaussian window, and the longest gap to bridge."""
    if not (deviation or max_gap):
        return pose
    hands = (fill_gaps(hand, int(max_gap * pose.fps + 1e-6)) for hand in (pose.left_hand, pose.right_hand))
    parts = *hands, pose.body, pose.face
    left, right, body, face = (_averaged(part, deviation * pose.fps) for part in parts)
    return replace(pose, left_hand=left, right_hand=right, body=body, face=face)


def _averaged(points: np.ndarray, deviation: float) -> np.ndarray:
    """A mean over nearby frames, weighted by confidence, so that missing points pull on nothing."""
    reach = min(int(3 * deviation), len(points))
    if not reach:
        return points
    confidence = points[..., 3:]
    weighted = np.concatenate([points[..., :3] * confidence, confidence], axis=2)
    padded = np.pad(weighted, ((reach, reach), (0, 0), (0, 0)))
    window = np.exp(-0.5 * np.square(np.arange(-reach, reach + 1) / deviation))
    sums = np.lib.stride_tricks.sliding_window_view(padded, len(window), axis=0) @ window
    means = sums[..., :3] / np.maximum(sums[..., 3:], 1e-12) * (confidence > 0)
    return np.concatenate([means, confidence], axis=2, dtype=np.float32)
