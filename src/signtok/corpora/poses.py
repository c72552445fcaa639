"""Any source of keypoints, as one signer's `Pose` at a fixed frame rate."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from signtok.core import limits
from signtok.core.errors import SigntokError
from signtok.core.pose import FACE_POINTS, SHOULDERS, Pose
from signtok.core.records import Box, Clip
from signtok.core.signers import INTERVAL, Person, busiest, signer_boxes
from signtok.core.timing import check_length, check_range
from signtok.corpora.keypoints.skeletons import read_skeletons, stored_skeletons
from signtok.corpora.keypoints.source import BLOCK, BODY, HANDS, MAX_PEOPLE, MAX_PIXEL, WRISTS, in_fractions

UPPER_BODY = slice(max(SHOULDERS) + 1)  # Head and shoulders, which stay still while the arms move.
MIN_MOTION = 0.05  # Shoulder widths between two samples, for the mean of a hand's points.


@dataclass(eq=False, kw_only=True)
class _TrackedPerson(Person):
    position: np.ndarray  # (2,), where last seen.
    weight: float = 0.0
    frames: dict[int, np.ndarray] = field(default_factory=dict)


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
    points, signers = _follow_signer(people, own_fps, clip.box)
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


def _follow_signer(
    frames: Sequence[np.ndarray], fps: float, box: Box | None
) -> tuple[np.ndarray, tuple[Box, ...]]:
    """(frames, points, 4), from frames of (people, points, 4) in any order; and the boxes, if several sign.

    The signer is the one within any box who signs most, or else who is largest and most confidently detected.
    """
    chosen, boxes = dict[int, np.ndarray](), tuple[Box, ...]()
    if all(len(frame) <= 1 for frame in frames):
        chosen = {at: frame[0] for at, frame in enumerate(frames) if len(frame)}
    elif people := _people(frames, box):
        for person in people:
            _note_signing(person, fps)
        chosen = busiest(people, max(people, key=lambda person: person.weight)).frames
        extent = 1 if in_fractions(next(iter(chosen.values()))) else MAX_PIXEL
        boxes = signer_boxes([one for one in people if one.width], Box(0, 0, extent, extent))
    signer = np.zeros((len(frames), *frames[0].shape[1:]), np.float32)
    for at, points in chosen.items():
        signer[at] = points
    return signer, boxes


def _note_signing(person: _TrackedPerson, fps: float) -> None:
    """Note when they sign. That cannot be told without shoulders."""
    stride = max(1, round(INTERVAL * fps))
    for at, now in person.frames.items():
        if at % stride:
            continue
        before, is_signing = person.frames.get(at - stride), False
        if before is not None and now[SHOULDERS, 3].all():
            person.neck, person.width = now[SHOULDERS, :2].mean(axis=0), math.dist(*now[SHOULDERS, :2])
            is_signing = any(_moves_while_raised(person, before, now, side) for side in HANDS)
        person.note(at / fps, is_signing)


def _moves_while_raised(person: Person, before: np.ndarray, now: np.ndarray, side: str) -> bool:
    points = np.r_[WRISTS[side], np.arange(len(now))[HANDS[side]]]
    seen = points[np.minimum(before[points, 3], now[points, 3]) > 0.2]
    if not len(seen) or not person.is_raised(now[seen[0]]):
        return False
    return bool(np.linalg.norm(now[seen, :2] - before[seen, :2], axis=1).mean() > MIN_MOTION * person.width)


def _people(frames: Sequence[np.ndarray], box: Box | None) -> list[_TrackedPerson]:
    people: list[_TrackedPerson] = []
    for at, frame in enumerate(frames):
        # The most complete skeleton is matched first: detectors also report stray parts of the same body.
        for points in sorted(frame, key=lambda points: -points[:, 3].sum()):
            seen = points[points[:, 3] > 0, :2]
            if not len(seen):
                continue
            upper = points[UPPER_BODY][points[UPPER_BODY, 3] > 0, :2]
            position, size = (upper if len(upper) else seen).mean(axis=0), float(np.ptp(seen, axis=0).max())
            if box and not (box.left <= position[0] <= box.right and box.top <= position[1] <= box.bottom):
                continue
            free = (person for person in people if at not in person.frames)
            person = min(free, key=lambda person: math.dist(position, person.position), default=None)
            if person is None or math.dist(position, person.position) > size / 2:
                if len(people) == MAX_PEOPLE:
                    continue
                people.append(person := _TrackedPerson(position, 0.0, position=position))
            person.position, person.frames[at] = position, points
            person.weight += size * float(points[:, 3].sum())
    return people
