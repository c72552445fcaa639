"""One signer among the people of a pose source, whose order changes from frame to frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from signtok.core.pose import SHOULDERS
from signtok.core.records import Box

MOST_PEOPLE = 100
STEADY = slice(max(SHOULDERS) + 1)  # Head and shoulders, which stay put while the arms move.


@dataclass
class _Person:
    place: np.ndarray  # (2,), where last seen.
    weight: float = 0.0
    frames: dict[int, np.ndarray] = field(default_factory=dict)


def follow_signer(frames: Sequence[np.ndarray] | np.ndarray, box: Box | None) -> np.ndarray:
    """(frames, points, 4), from frames of (people, points, 4).

    Of several people, the signer is the one within any box who is largest and most surely seen.
    """
    if all(len(frame) <= 1 for frame in frames):
        chosen = {at: frame[0] for at, frame in enumerate(frames) if len(frame)}
    else:
        chosen = max(
            _people(frames, box), key=lambda person: person.weight, default=_Person(np.zeros(2))
        ).frames
    signer = np.zeros((len(frames), *frames[0].shape[1:]), np.float32)
    for at, points in chosen.items():
        signer[at] = points
    return signer


def _people(frames: Sequence[np.ndarray] | np.ndarray, box: Box | None) -> list[_Person]:
    people: list[_Person] = []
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
                if len(people) == MOST_PEOPLE:
                    continue
                people.append(person := _Person(place))
            person.place, person.frames[at] = place, points
            person.weight += size * float(points[:, 3].sum())
    return people
