"""What the names of a table's columns say about the points in them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from signtok.core import SigntokError
from signtok.core.pose import BODY_POINTS, HAND_POINT_COUNT, HOLISTIC_BODY
from signtok.corpora.keypoints.layout import SPELLINGS
from signtok.corpora.keypoints.mediapipe import ABSENT
from signtok.corpora.keypoints.source import HANDS, POINT_COUNT

Name = tuple[str, ...]  # The words and numbers of a column's name.
Points = dict[Name, list[int]]  # The columns of each point's x, y, z and confidence.

AXES = {"x": 0, "y": 1, "z": 2} | dict.fromkeys(
    ("v", "vis", "visibility", "c", "conf", "confidence", "score"), 3
)
_SHORT = {"l": "left", "r": "right", "lh": "left hand", "rh": "right hand", "little": "pinky", "p": "pose"}
_SHORT |= {f"{side}hand": f"{side} hand" for side in HANDS}
_SHORT |= {f"{part}{axis}": f"{_SHORT[part]} {axis}" for part in ("l", "r", "lh", "rh") for axis in "xyz"}
_FINGERS = {"thumb": ("cmc", "mcp", "ip", "tip")} | dict.fromkeys(
    ("index", "middle", "ring", "pinky"), ("mcp", "pip", "dip", "tip")
)
_HAND_NAMES = [{"wrist"}, *({finger, joint} for finger, joints in _FINGERS.items() for joint in joints)]
_BODY_NAMES = [set(name.split("_")) for name in HOLISTIC_BODY]
_BODY_WORDS = set().union(*_BODY_NAMES)


def words(name: str) -> Name:
    """leftHand_0_X and lh0x both give left, hand, 0 and x."""
    name = name.replace("LHand", "lh").replace("RHand", "rh")
    found = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]{1,6}", name)
    return tuple(" ".join(_SHORT.get(word.lower(), word.lower()) for word in found).split())


def named_points(header: Sequence[str]) -> Points:
    """The points that have an x and a y, in the order of the columns."""
    points: Points = defaultdict(lambda: [ABSENT] * 4)
    for column, name in enumerate(map(words, header)):
        if (axis := next((word for word in name if word in AXES), None)) and "world" not in name:
            points[tuple(word for word in name if word != axis)][AXES[axis]] = column
    return {name: columns for name, columns in points.items() if ABSENT not in columns[:2]}


def in_order(points: Points) -> list[Name]:
    """By their numbers within each part, since x10 may have been sorted before x2."""
    parts: dict[Name, list[Name]] = defaultdict(list)
    for name in points:
        parts[tuple(word for word in name if not word.isdecimal())].append(name)
    return [name for names in parts.values() for name in sorted(names, key=_numbers)]


def part_of(name: Name) -> str | None:
    """One of `PARTS`, where the name tells."""
    if part := next((SPELLINGS[word] for word in name if word in ("pose", "body", "face")), None):
        return part
    side = next((word for word in name if word in HANDS), None)
    if "hand" not in name and _BODY_WORDS.intersection(name) in _BODY_NAMES and not _joint(name):
        return "pose" if side or "nose" in name else None
    return side


def named_columns(points: Points, path: Path) -> np.ndarray | None:
    """(POINT_COUNT, 4), as in `Arrangement`; or None, unless the names say which hand is which."""
    parts: dict[str | None, list[Name]] = defaultdict(list)
    for name in in_order(points):
        parts[part_of(name)].append(name)
    if not any(side in parts for side in HANDS):
        return None
    columns = np.full((POINT_COUNT, 4), ABSENT)
    # A whole body may be counted from 1. A choice of its points keeps MediaPipe's numbers.
    numbers = [number for name in parts["pose"] for number in _numbers(name)[-1:]]
    first = int(numbers == list(range(1, len(numbers) + 1)))
    for name in parts["pose"]:
        known = _BODY_WORDS.intersection(name)
        number = _BODY_NAMES.index(known) if known in _BODY_NAMES else [ABSENT, *_numbers(name)][-1] - first
        if 0 <= number < len(HOLISTIC_BODY) and HOLISTIC_BODY[number] in BODY_POINTS:
            columns[BODY_POINTS.index(HOLISTIC_BODY[number])] = points[name]
    for side in HANDS.keys() & parts.keys():
        names = parts[side]
        if all(_joint(name) for name in names):  # Then left_wrist was taken for the body's.
            names = [name for name in parts["pose"] if {side, "wrist"} <= set(name)][-1:] + names
        if len(names) != HAND_POINT_COUNT:
            raise SigntokError(
                f"{path} names {len(names)} points of the {side} hand, and a hand has 21. Save all of them."
            )
        columns[HANDS[side]] = [points[name] for name in sorted(names, key=_joint)]
    return columns


def _joint(name: Name) -> int:
    """The number of a finger's joint that is named in words, or else 0."""
    return next((at for at, joint in enumerate(_HAND_NAMES) if joint <= set(name)), 0)


def _numbers(name: Name) -> list[int]:
    return [int(word) for word in name if word.isdecimal()]
