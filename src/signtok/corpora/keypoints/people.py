"""Following the signer among the people of a pose file."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from signtok.core import Box
from signtok.core.pose import SHOULDERS
from signtok.core.signers import INTERVAL, Person, most_active, signer_boxes
from signtok.corpora.keypoints.source import HANDS, MAX_PEOPLE, MAX_PIXEL, WRISTS, in_fractions

UPPER_BODY = slice(max(SHOULDERS) + 1)  # Head and shoulders, which stay still while the arms move.
MIN_MOTION = 0.05  # Shoulder widths between two samples, for the mean of a hand's points.


@dataclass(eq=False, kw_only=True)
class _TrackedPerson(Person):
    position: np.ndarray  # (2,), where last seen.
    weight: float = 0.0
    frames: dict[int, np.ndarray] = field(default_factory=dict)


def follow_signer(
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
        chosen = most_active(people, max(people, key=lambda person: person.weight)).frames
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
