"""A made-up sign language. Its verb comes last and it has no articles, so words must be moved and added."""

import itertools
from typing import NamedTuple


class Sign(NamedTuple):
    fingers: str  # Thumb to little finger: 1 is stretched, 0 is curled.
    tilt: float  # Degrees, clockwise.
    motion: tuple[float, float]  # Right and down.


class Sentence(NamedTuple):
    signs: tuple[Sign, ...]
    text: str


TIMES = {
    "today": Sign("11111", 0, (0, 1)),
    "tonight": Sign("01111", 25, (1, 0)),
    "sometimes": Sign("11001", -25, (-1, 0)),
}
SUBJECTS = {
    "cat": Sign("01100", 0, (1, 0)),
    "dog": Sign("11000", 0, (-1, 0)),
    "bird": Sign("01110", -25, (0, -1)),
    "child": Sign("01001", 0, (0, 1)),
    "baker": Sign("11100", 25, (0, -1)),
}
OBJECTS = {
    "ball": Sign("00111", 0, (0, -1)),
    "moon": Sign("10001", 25, (0, 1)),
    "boat": Sign("11111", -35, (1, 0)),
    "apple": Sign("01000", 25, (-1, 0)),
    "key": Sign("01101", -25, (0, 1)),
}
VERBS = {
    "sees": Sign("01100", 35, (-1, -1)),
    "wants": Sign("01111", -25, (-1, 1)),
    "finds": Sign("11110", 10, (1, 1)),
    "draws": Sign("01000", -25, (1, -1)),
}


def all_sentences() -> list[Sentence]:
    return [
        Sentence(
            (*([TIMES[time]] if time else []), SUBJECTS[subject], OBJECTS[thing], VERBS[verb]),
            f"{time} the {subject} {verb} the {thing}".strip(),
        )
        for time, subject, thing, verb in itertools.product(["", *TIMES], SUBJECTS, OBJECTS, VERBS)
    ]
