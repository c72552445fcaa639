"""Any source of keypoints, as one signer's `Pose` at a fixed rate."""

import math
import os
from collections.abc import Sequence

import numpy as np

from signtok.core import limits
from signtok.core.errors import SigntokError
from signtok.core.pose import FACE_POINTS, Pose
from signtok.core.records import Clip
from signtok.core.timing import check_length, check_range
from signtok.corpora.keypoints.figures import read_figures, stored_figures
from signtok.corpora.keypoints.source import BLOCK, BODY, HANDS, in_fractions
from signtok.corpora.people import follow_signer


def read_pose(clip: Clip, fps: float, any_length: bool = False) -> Pose:
    """`any_length` is for a recording that is yet to be cut."""
    assert clip.pose is not None
    is_recording = any_length or clip.start or clip.end
    figures = (stored_figures if is_recording else read_figures)(clip.pose, clip.layout)
    own_fps = clip.rate or figures.fps
    if not limits.PLAUSIBLE_FPS[0] <= own_fps <= limits.PLAUSIBLE_FPS[1]:
        raise SigntokError(f"{clip.pose} states {own_fps:g} frames a second. Give its true rate with --rate.")
    check_range(clip, clip.pose, figures.frames / own_fps)
    start, end = clip.start or 0, min(clip.end or math.inf, figures.frames / own_fps)
    if not any_length:
        check_length(clip.pose, end - start)
    times = np.arange(start, max(end - 1e-6, start + 1e-6), 1 / fps)
    frames = np.minimum((times * own_fps + 0.5).astype(int), figures.frames - 1)
    people = figures.people(frames[0], frames[-1] + 1)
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
        figures = stored_figures(clip.pose, clip.layout)
    except SigntokError:
        return False  # The fault is reported when the clip is read.
    return in_fractions(np.concatenate(figures.people(0, BLOCK)))


def _check_box(clip: Clip, people: Sequence[np.ndarray]) -> None:
    """The picture's size is unknown, so a box must be in the points' own unit."""
    if (
        not clip.box
        or all(len(frame) < 2 for frame in people)
        or not (points := np.concatenate(people)).any()
    ):
        return
    if in_fractions(points) != (max(clip.box) <= 1):
        unit = "fractions, not pixels" if in_fractions(points) else "pixels, not fractions"
        raise SigntokError(f"{clip.pose} shows several people. Give the signer's 'box' in {unit}.")
