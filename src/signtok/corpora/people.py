"""One signer among the people of a pose source, whose order changes from frame to frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from signtok.core.pose import SHOULDERS
from signtok.core.records import Box
from signtok.core.signers import INTERVAL, Person, busiest, signer_boxes
from signtok.corpora.keypoints.source import FARTHEST, HANDS, MAX_PEOPLE, WRISTS, in_fractions

STEADY = slice(max(SHOULDERS) + 1)  # Head and shoulders, which stay put while the arms move.
MOVED = 0.05  # Shoulder widths between two looks, for the mean of a hand's points.


@dataclass(eq=False, kw_only=True)
class _Figure(Person):
    place: np.ndarray  # (2,), where last seen.
    weight: float = 0.0
    frames: dict[int, np.ndarray] = field(default_factory=dict)


def follow_signer(
    frames: Sequence[np.ndarray], fps: float, box: Box | None
) -> tuple[np.ndarray, tuple[Box, ...]]:
    """(frames, points, 4), from frames of (people, points, 4); and each one's box, if several sign.

    The signer is the one within any box who signs most, or else who is largest and most surely seen.
    """
    chosen, boxes = dict[int, np.ndarray](), tuple[Box, ...]()
    if all(len(frame) <= 1 for frame in frames):
        chosen = {at: frame[0] for at, frame in enumerate(frames) if len(frame)}
    elif people := _people(frames, box):
        for person in people:
            _watch(person, fps)
        chosen = busiest(people, max(people, key=lambda person: person.weight)).frames
        farthest = 1 if in_fractions(next(iter(chosen.values()))) else FARTHEST
        boxes = signer_boxes([one for one in people if one.width], Box(0, 0, farthest, farthest))
    signer = np.zeros((len(frames), *frames[0].shape[1:]), np.float32)
    for at, points in chosen.items():
        signer[at] = points
    return signer, boxes


def _watch(person: _Figure, fps: float) -> None:
    """Note when they sign. Without shoulders there is no telling."""
    step = max(1, round(INTERVAL * fps))
    for at, now in person.frames.items():
        if at % step:
            continue
        before, is_signing = person.frames.get(at - step), False
        if before is not None and now[SHOULDERS, 3].all():
            person.neck, person.width = now[SHOULDERS, :2].mean(axis=0), math.dist(*now[SHOULDERS, :2])
            is_signing = any(_moves_while_raised(person, before, now, side) for side in HANDS)
        person.note(at / fps, is_signing)


def _moves_while_raised(person: Person, before: np.ndarray, now: np.ndarray, side: str) -> bool:
    points = np.r_[WRISTS[side], np.arange(len(now))[HANDS[side]]]
    seen = points[np.minimum(before[points, 3], now[points, 3]) > 0.2]
    if not len(seen) or not person.is_raised(now[seen[0]]):
        return False
    return bool(np.linalg.norm(now[seen, :2] - before[seen, :2], axis=1).mean() > MOVED * person.width)


def _people(frames: Sequence[np.ndarray], box: Box | None) -> list[_Figure]:
    people: list[_Figure] = []
    for at, frame in enumerate(frames):
        # The fullest figure chooses first: detectors also report stray parts of the same body.
        for points in sorted(frame, key=lambda points: -points[:, 3].sum()):
            seen = points[points[:, 3] > 0, :2]
            if not len(seen):
                continue
            steady = points[STEADY][points[STEADY, 3] > 0, :2]
            place, size = (steady if len(steady) else seen).mean(axis=0), float(np.ptp(seen, axis=0).max())
            if box and not (box.left <= place[0] <= box.right and box.top <= place[1] <= box.bottom):
                continue
            free = (person for person in people if at not in person.frames)
            person = min(free, key=lambda person: math.dist(place, person.place), default=None)
            if person is None or math.dist(place, person.place) > size / 2:
                if len(people) == MAX_PEOPLE:
                    continue
                people.append(person := _Figure(place, 0.0, place=place))
            person.place, person.frames[at] = place, points
            person.weight += size * float(points[:, 3].sum())
    return people
