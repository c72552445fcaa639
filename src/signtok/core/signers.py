"""Who signs, among the people of a video or a pose file."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from signtok.core.messages import log
from signtok.core.problems import MAX_REPEATS
from signtok.core.records import Box, Clip

INTERVAL = 0.2  # Seconds between two samples of a person.
MIN_SIGNING_SAMPLES = 3  # Of the last four. Fewer may be noise.
REST_SECONDS = 1.0  # Seconds without signing, which end a turn.
SWITCH_RATIO = 1.25  # Another person replaces the first choice if they sign this many times as much.
MAX_WRIST_DROP = 1.3  # Shoulder widths below the neck. In conversation, 99% of signing has a wrist above it.
SIGNING_SPACE = np.array([-1.75, -1.75, 1.75, 2.25])  # In shoulder widths from the neck.


@dataclass(eq=False)
class Person:
    """Someone signs while a raised hand moves. Positions are in pixels, and times in seconds."""

    neck: np.ndarray  # (2,)
    width: float  # Of the shoulders.
    signing_samples: int = 0
    has_signed: bool = False
    turn_start: float = -math.inf
    last_signed: float = -math.inf
    _recent: list[bool] = field(default_factory=list)

    def note(self, time: float, is_signing: bool) -> None:
        self._recent = [*self._recent[-MIN_SIGNING_SAMPLES:], is_signing]
        if is_signing:
            self.turn_start = time if self.rests(time) else self.turn_start
            self.signing_samples, self.last_signed = self.signing_samples + 1, time
        self.has_signed |= self.signs

    @property
    def signs(self) -> bool:
        return sum(self._recent) >= MIN_SIGNING_SAMPLES

    def rests(self, time: float) -> bool:
        return time - self.last_signed > REST_SECONDS + INTERVAL / 2

    def is_raised(self, wrist: np.ndarray) -> bool:
        return bool(wrist[1] < self.neck[1] + MAX_WRIST_DROP * self.width)


def most_active[PersonT: Person](people: Sequence[PersonT], first_choice: PersonT) -> PersonT:
    best = max(people, key=lambda person: person.signing_samples)
    return best if best.signing_samples > SWITCH_RATIO * first_choice.signing_samples + 1 else first_choice


def signer_boxes(people: Sequence[Person], within: Box) -> tuple[Box, ...]:
    """From left to right, if several have signed. Each stops short of the neighbours.

    Positions count from the corner of `within`, and the boxes from that of the whole picture.
    """
    boxes = []
    for person in sorted((one for one in people if one.has_signed), key=lambda one: one.neck[0]):
        edges = np.tile(person.neck, 2) + SIGNING_SPACE * person.width
        for other in people:
            gap = other.neck - person.neck
            axis, share = int(np.abs(gap).argmax()), person.width / (person.width + other.width)
            if abs(gap[axis]) > person.width:
                side, nearer = (axis + 2, min) if gap[axis] > 0 else (axis, max)
                edges[side] = nearer(edges[side], person.neck[axis] + share * gap[axis])
        corner = np.tile(within[:2], 2)
        edges = (edges + corner).clip(corner, np.tile(within[2:], 2))
        boxes.append(Box(*edges.round(2 if max(within) <= 1 else 0).tolist()))
    return tuple(boxes) if boxes[1:] else ()


def several_signers(clip: Clip, boxes: Sequence[Box], in_turn: bool = False) -> str:
    outcome = "Only the one who signs most is read"
    if in_turn:
        outcome = "They are translated in turn, so what they sign at the same time may be missing"
    option = "'box' " if clip.columns else "--box "  # A corpus has a column for it.
    choices = " or ".join(option + ",".join(f"{side:g}" for side in box) for box in boxes)
    return f"{len(boxes)} people sign in {clip.id}. {outcome}. To choose one, from left to right: {choices}."


def warn_of_signers(clips: Sequence[Clip], signers: Sequence[Sequence[Box]]) -> None:
    shared = [(clip, boxes) for clip, boxes in zip(clips, signers, strict=True) if boxes]
    for clip, boxes in shared[:MAX_REPEATS]:
        log.warning("%s", clip.problem(several_signers(clip, boxes)))
    if rest := [clip.id for clip, _ in shared[MAX_REPEATS:]]:
        log.warning("Several people also sign in %d more clips, such as %s.", len(rest), rest[0])
