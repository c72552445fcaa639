""".pose files, OpenPose folders and HRNet arrays, as one signer's `Pose` at a fixed rate."""

import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from signtok.core import limits
from signtok.core.errors import SigntokError
from signtok.core.pose import BODY_POINTS, FACE_POINTS, HAND_POINT_COUNT, SIDES, Pose
from signtok.core.records import Box, Clip
from signtok.core.timing import check_length, check_range
from signtok.corpora.arrays import is_hrnet, open_array
from signtok.corpora.openpose import read_openpose
from signtok.corpora.people import follow_signer
from signtok.store.store import change_stamp

FARTHEST = 1e7  # Pixels. Beyond it, a coordinate is damage.
_BODY = ("POSE_LANDMARKS", "pose_keypoints_2d")
_HANDS = {side: (f"{side.upper()}_HAND_LANDMARKS", f"hand_{side}_keypoints_2d") for side in SIDES}
_HRNET_PLACES = [*range(len(BODY_POINTS)), *range(91, 133)]  # Its body starts in our order.


def read_pose(clip: Clip, fps: float, any_length: bool = False) -> Pose:
    """`any_length` is for a recording that is yet to be cut."""
    assert clip.pose is not None
    points, stated_fps = _signer(clip.pose, clip.box, change_stamp(clip.pose))
    own_fps = clip.rate or stated_fps
    if not limits.PLAUSIBLE_FPS[0] <= own_fps <= limits.PLAUSIBLE_FPS[1]:
        raise SigntokError(f"{clip.pose} states {own_fps:g} frames a second. Give its true rate with --rate.")
    check_range(clip, clip.pose, len(points) / own_fps)
    start, end = clip.start or 0, min(clip.end or math.inf, len(points) / own_fps)
    if not any_length:
        check_length(clip.pose, end - start)
    times = np.arange(start, max(end - 1e-6, start + 1e-6), 1 / fps)
    points = points[np.minimum((times * own_fps + 0.5).astype(int), len(points) - 1)]
    body, left, right = np.split(points, [len(BODY_POINTS), -HAND_POINT_COUNT], axis=1)
    face = np.zeros((len(points), len(FACE_POINTS), 4), np.float32)
    return Pose(body=body, left_hand=left, right_hand=right, face=face, fps=fps)


@lru_cache(maxsize=4)  # A long recording has many clips.
def _signer(path: Path, box: Box | None, _stamp: str) -> tuple[np.ndarray, float]:
    """(frames, points, 4) of body, left hand and right hand, and the stated rate."""
    people: Sequence[np.ndarray] | np.ndarray
    if path.is_dir():
        people, fps = [_cleaned(frame) for frame in read_openpose(path)], limits.UNSTATED_FPS
    elif path.suffix.lower() == ".npy":
        people, fps = _read_hrnet(path), limits.UNSTATED_FPS
    else:
        people, fps = _read_pose_file(path)
    if box and max(box) <= 1 and any(len(frame) > 1 for frame in people):
        raise SigntokError(f"{path} shows several people. Give the signer's 'box' in pixels, not fractions.")
    points = follow_signer(people, box)
    if not points[:, len(BODY_POINTS) :].any() and path.is_dir() and points.any():
        raise SigntokError(f"{path} has a body but no hands. Run OpenPose with --hand.")
    return points, fps


def _cleaned(values: np.ndarray) -> np.ndarray:
    """(..., 4), from x, y, any z, and a confidence. What is missing or not a number becomes zeros."""
    with np.errstate(all="ignore"):
        sound = (np.abs(values) < FARTHEST).all(axis=-1) & (values[..., -1] > 0)
    values = np.where(sound[..., None], values, 0)
    points = np.zeros((*values.shape[:-1], 4), np.float32)
    points[..., : values.shape[-1] - 1], points[..., 3] = values[..., :-1], values[..., -1].clip(0, 1)
    return points


def _read_hrnet(path: Path) -> np.ndarray:
    array = open_array(path)
    if not is_hrnet(array.shape):
        raise SigntokError(
            f"{path} has shape {array.shape}, and HRNet's keypoints have (frames, 133, 3). "
            "Put other arrays in a 'features' column."
        )
    return _cleaned(array.reshape(len(array), -1, *array.shape[-2:])[:, :, _HRNET_PLACES])


def _read_pose_file(path: Path) -> tuple[np.ndarray, float]:
    import pose_format  # Slow to import, and most corpora have no poses.

    limits.check_bytes(path, limits.POSE_BYTES, "Split it.")
    try:
        pose = pose_format.Pose.read(path.read_bytes())
        places = np.array(_places(pose.header, path))
        coordinates, confidence = np.ma.getdata(pose.body.data), pose.body.confidence
        if not confidence.size or len(confidence) > limits.POSE_FRAMES or coordinates.shape[3] not in (2, 3):
            raise ValueError(f"no points, or more than {limits.POSE_FRAMES:,} frames")
        confidence = np.where(places < 0, 0, confidence[:, :, places])
        points = _cleaned(np.concatenate([coordinates[:, :, places], confidence[..., None]], axis=3))
    except (SigntokError, OSError):
        raise
    except Exception as error:  # pose-format has no error type of its own.
        raise SigntokError(f"{path} is not a readable .pose file ({error}). Export it again.") from error
    if np.abs(points[..., 2]).max() < 20:
        points[..., 2] *= pose.header.dimensions.width  # Holistic's depth is in picture widths.
    return points, float(pose.body.fps)


def _places(header: Any, path: Path) -> list[int]:
    """Where the file has each of our points; -1 for those that it lacks."""
    components, start = {}, 0
    for component in header.components:
        components[component.name] = {_plain(name): start + at for at, name in enumerate(component.points)}
        start += len(component.points)

    def part(names: tuple[str, ...]) -> dict[str, int]:
        return next((components[name] for name in names if name in components), {})

    hands = [list(part(_HANDS[side]).values()) for side in SIDES]
    if not any(hands) or any(hand and len(hand) != HAND_POINT_COUNT for hand in hands):
        raise SigntokError(
            f"{path} has no 21-point hands (its components: {', '.join(components)}). "
            "Make it with 'signtok track', Holistic or OpenPose."
        )
    body = [part(_BODY).get(_plain(name), -1) for name in BODY_POINTS]
    return body + [place for hand in hands for place in hand or [-1] * HAND_POINT_COUNT]


def _plain(name: str) -> str:
    """LEFT_WRIST, left_wrist and LWrist are one point."""
    return name.lower().replace("left_", "l").replace("right_", "r")
