""".pose files from Holistic or OpenPose, as a `Pose` at a fixed rate."""

import math
from typing import Any

import numpy as np

from signtok.core.errors import SigntokError
from signtok.core.pose import BODY_POINTS, FACE_POINTS, HAND_POINT_COUNT, SIDES, Pose
from signtok.core.records import Clip
from signtok.core.timing import check_range

_BODY = ("POSE_LANDMARKS", "pose_keypoints_2d")
_HANDS = {side: (f"{side.upper()}_HAND_LANDMARKS", f"hand_{side}_keypoints_2d") for side in SIDES}


def read_pose(clip: Clip, fps: float) -> Pose:
    header, own_fps, points = _read(clip)
    check_range(clip, clip.pose, len(points) / own_fps)
    times = np.arange(clip.start or 0, min(clip.end or math.inf, len(points) / own_fps) - 1e-6, 1 / fps)
    frames = np.minimum((times * own_fps + 0.5).astype(int), len(points) - 1)
    # One more point, always missing, stands in for those that the file lacks.
    points = np.pad(points[frames], ((0, 0), (0, 1), (0, 0)))

    components, start = {}, 0
    for component in header.components:
        components[component.name] = {_plain(name): start + at for at, name in enumerate(component.points)}
        start += len(component.points)

    def places(names: tuple[str, ...]) -> dict[str, int]:
        return next((components[name] for name in names if name in components), {})

    hands = [list(places(_HANDS[side]).values()) for side in SIDES]
    if not any(hands) or any(hand and len(hand) != HAND_POINT_COUNT for hand in hands):
        raise SigntokError(
            f"{clip.pose} has no 21-point hands (its components: {', '.join(components)}). "
            "Make it with 'signtok track', Holistic or OpenPose."
        )
    left, right = (points[:, hand or [-1] * HAND_POINT_COUNT] for hand in hands)
    body = points[:, [places(_BODY).get(_plain(name), -1) for name in BODY_POINTS]]
    return Pose(body=body, left_hand=left, right_hand=right, face=points[:, [-1] * len(FACE_POINTS)], fps=fps)


def _plain(name: str) -> str:
    """LEFT_WRIST, left_wrist and LWrist are one point."""
    return name.lower().replace("left_", "l").replace("right_", "r")


def _read(clip: Clip) -> tuple[Any, float, np.ndarray]:
    """The header, the rate, and the first person's points (frames, points, 4)."""
    import pose_format  # Slow to import, and most corpora have no poses.

    assert clip.pose is not None
    try:
        pose = pose_format.Pose.read(clip.pose.read_bytes())
        coordinates, confidence = np.ma.getdata(pose.body.data)[:, 0], pose.body.confidence[:, 0]
        points = np.zeros((*confidence.shape, 4), np.float32)
        points[..., : coordinates.shape[2]], points[..., 3] = coordinates, confidence.clip(0, 1)
        if not len(points) or not 0.1 < pose.body.fps < 1e4:
            raise ValueError("no frames, or no rate")
    except Exception as error:  # pose-format has no error type of its own.
        raise SigntokError(f"{clip.pose} is not a readable .pose file ({error}). Export it again.") from error
    points[~np.isfinite(points).all(axis=2)] = 0
    if np.abs(points[..., 2]).max() < 20:
        points[..., 2] *= pose.header.dimensions.width  # Holistic's depth is in picture widths.
    return pose.header, float(pose.body.fps), points * (points[..., 3:] > 0)
