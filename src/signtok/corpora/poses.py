"""Any source of keypoints, as one signer's `Pose` at a fixed frame rate."""

import math
import os
from collections.abc import Sequence

import numpy as np

from signtok.core import Clip, SigntokError, limits
from signtok.core.pose import FACE_POINTS, Pose
from signtok.core.timing import check_length, check_range
from signtok.corpora.keypoints.people import follow_signer
from signtok.corpora.keypoints.skeletons import read_skeletons, stored_skeletons
from signtok.corpora.keypoints.source import BLOCK, BODY, HANDS, in_fractions


def read_pose(clip: Clip, fps: float, any_length: bool = False) -> Pose:
    """`any_length` is for a recording that is yet to be cut."""
    assert clip.pose is not None
    is_recording = any_length or clip.start or clip.end
    skeletons = (stored_skeletons if is_recording else read_skeletons)(clip.pose, clip.layout)
    own_fps = clip.rate or skeletons.fps
    if not limits.MIN_FPS <= own_fps <= limits.MAX_FPS:
        raise SigntokError(f"{clip.pose} states {own_fps:g} frames a second. Give its true rate with --rate.")
    check_range(clip, clip.pose, skeletons.frames / own_fps)
    start, end = clip.start or 0, min(clip.end or math.inf, skeletons.frames / own_fps)
    if not any_length:
        check_length(clip.pose, end - start)
    times = np.arange(start, max(end - 1e-6, start + 1e-6), 1 / fps)
    frames = np.minimum((times * own_fps + 0.5).astype(int), skeletons.frames - 1)
    people = skeletons.people(frames[0], frames[-1] + 1)
    _check_box(clip, people)
    points, signers = follow_signer(people, own_fps, clip.box)
    points = points[frames - frames[0]]
    left, right = (points[:, hand] for hand in HANDS.values())
    face = np.zeros((len(points), len(FACE_POINTS), 4), np.float32)
    return Pose(body=points[:, BODY], left_hand=left, right_hand=right, face=face, fps=fps, signers=signers)


def lacks_picture_size(clip: Clip) -> bool:
    """Whether its keypoints are fractions of a picture whose shape is not known."""
    if not clip.pose or not os.path.exists(clip.pose):  # noqa: PTH110 (false for a name that is too long)
        return False
    try:
        skeletons = stored_skeletons(clip.pose, clip.layout)
    except SigntokError:
        return False  # The error is reported when the clip is read.
    return in_fractions(np.concatenate(skeletons.people(0, BLOCK)))


def _check_box(clip: Clip, people: Sequence[np.ndarray]) -> None:
    """The picture's size is unknown, so a box must be in the points' own unit."""
    if not clip.box or all(len(frame) < 2 for frame in people):
        return
    points = np.concatenate(people)
    if points.any() and in_fractions(points) != (max(clip.box) <= 1):
        unit = "fractions, not pixels" if in_fractions(points) else "pixels, not fractions"
        raise SigntokError(f"{clip.pose} shows several people. Give the signer's 'box' in {unit}.")
