"""The one form that every pose source takes."""

from dataclasses import dataclass

import numpy as np

from signtok.core.records import Box

SIDES = ("left", "right")  # The signer's own.
FOUND = 0.5  # A hand whose confidence is above this was seen; below, it is a guess.

BODY_POINTS = (
    "nose",
    *(f"{side}_{joint}" for joint in ("eye", "ear", "shoulder", "elbow", "wrist") for side in SIDES),
)
SHOULDERS = [BODY_POINTS.index(f"{side}_shoulder") for side in SIDES]
HAND_POINT_COUNT = 21
# The wrist, then each finger's tip and middle joint, and the two outer knuckles.
_HAND_MARKS = np.array([0, 4, 8, 12, 16, 20, 3, 6, 10, 14, 18, 5, 17])
HAND_PAIRS = _HAND_MARKS[np.array(np.triu_indices(len(_HAND_MARKS), 1))]  # Their distances give its shape.

HOLISTIC_BODY = (
    "nose",
    *(f"{side}_eye{part}" for side in SIDES for part in ("_inner", "", "_outer")),
    *("left_ear", "right_ear", "mouth_left", "mouth_right"),
    *(
        f"{side}_{joint}"
        for joint in "shoulder elbow wrist pinky index thumb hip knee ankle heel foot_index".split()  # noqa: SIM905
        for side in SIDES
    ),
)

# Lips, eyelids and brows, as points of the 468-point face mesh: the midline, then mirror pairs.
_FACE_MIDLINE = (1, 0, 13, 14, 17, 152)
_FACE_PAIRS = (
    *((61, 291), (39, 269), (81, 311), (178, 402), (181, 405)),
    *((33, 263), (133, 362), (159, 386), (145, 374)),
    *((70, 300), (105, 334), (107, 336)),
)
FACE_POINTS = (*_FACE_MIDLINE, *(point for pair in _FACE_PAIRS for point in pair))


def _swap_pairs(single: int, total: int) -> tuple[int, ...]:
    return (*range(single), *(single + (index ^ 1) for index in range(total - single)))


BODY_MIRROR = _swap_pairs(1, len(BODY_POINTS))
FACE_MIRROR = _swap_pairs(len(_FACE_MIDLINE), len(FACE_POINTS))


@dataclass(frozen=True, kw_only=True)
class Pose:
    """One signer through a clip.

    Each part is (frames, points, 4), float32: x, y and z in pixels, then a confidence.
    A missing point has confidence 0.
    """

    body: np.ndarray
    left_hand: np.ndarray
    right_hand: np.ndarray
    face: np.ndarray
    fps: float
    signers: tuple[Box, ...] = ()  # Each one's box, if several people sign.

    def __len__(self) -> int:
        return len(self.body)

    def hand(self, side: str) -> np.ndarray:
        return self.left_hand if side == "left" else self.right_hand


def fill_gaps(hand: np.ndarray, longest: int) -> np.ndarray:
    """A hand (frames, points, 4) moves in a straight line across gaps of up to `longest` frames."""
    filled, found = hand.copy(), np.flatnonzero(hand[:, :, 3].max(axis=1) > FOUND)
    steps = np.diff(found)
    for gap in np.flatnonzero((steps > 1) & (steps <= longest + 1)):
        before, after = found[gap : gap + 2]
        at_both_ends = (hand[[before, after], :, 3:] > 0).all(axis=0)
        line = np.linspace(hand[before], hand[after], after - before + 1)
        filled[before + 1 : after] = line[1:-1] * at_both_ends
    return filled
