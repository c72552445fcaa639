"""MediaPipe's points in a row of numbers: where each part can be, and which order the numbers show."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from signtok.core import SigntokError, log
from signtok.core.pose import BODY_POINTS, HAND_POINT_COUNT, HOLISTIC_BODY, SHOULDERS
from signtok.corpora.keypoints.layout import PARTS, Layout
from signtok.corpora.keypoints.source import BODY, HANDS, POINT_COUNT, WRISTS, cleaned

BODY_INDICES = [HOLISTIC_BODY.index(name) for name in BODY_POINTS]
BODIES, FACES = (33, 25, 23), (468, 478)  # Points. The smaller bodies end at the hips, or above them.
CHANNELS = ((3, 3), (4, 3), (2, 2), (4, 4), (3, 2))  # Values a point: of the body, and of the other parts.
USUAL = (PARTS, ("pose", "left", "right"), ("face", "left", "right"), ("left", "right"), ("right",))
KAGGLE = ("face", "left", "pose", "right")
SAMPLE_FRAMES = 64  # Frames that the order is judged by.
MIN_ATTACHED = 6  # Fewer attached parts may be chance.
MAX_DROPPED_POINTS = 3  # Of a hand, which some programs drop where they leave the picture.
ABSENT = -1


class Arrangement(NamedTuple):
    order: tuple[str, ...]
    columns: np.ndarray  # (POINT_COUNT, 4): those of x, y, z and a confidence, or ABSENT.
    parts: dict[str, np.ndarray]  # For each part, (points, 2): the columns of x and y.

    @property
    def is_usual(self) -> bool:
        # Kaggle's arrays have no visibility.
        return self.order in USUAL or (self.order == KAGGLE and self.columns[0, 3] == ABSENT)


def points_at(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """(frames, POINT_COUNT, 4), from rows (frames, values). A point of NaN or zeros is missing."""
    with np.errstate(all="ignore"):
        values = np.where(columns == ABSENT, 0, rows[:, columns]).astype(np.float32)
    values[..., 2:] = np.nan_to_num(values[..., 2:])
    seen = (values[..., :3] != 0).any(axis=2)
    for hand in HANDS.values():
        seen[:, hand][:, 0] |= seen[:, hand][:, 1:].all(axis=1)  # A wrist may have been made the origin.
    for part in (BODY, *HANDS.values()):
        confidence = values[:, part, 3]
        confidence[~confidence.any(axis=1)] = 1  # MediaPipe leaves the visibility of hands at 0.
    values[..., 3] *= seen
    return cleaned(values)


def is_usual_width(width: int, channels: int | None = None) -> bool:
    return bool(_possible(width, channels, Layout()))


def find_columns(sample: np.ndarray, channels: int | None, layout: Layout, path: Path) -> np.ndarray:
    """As in `Arrangement`. sample: (frames, values). `channels` are the values a point, if they are known."""
    width = sample.shape[1]
    if width == 4 * HAND_POINT_COUNT and not channels and not layout.order:
        # Two hands of x and y are as wide as one with a depth and MediaPipe's visibility of 0.
        known = np.nan_to_num(sample) != 0
        channels = 4 if known.any() and not known[:, 3::4].any() else 2
    possible = _possible(width, channels, layout)
    if not possible:
        held = f"{width // channels} points" if channels else f"{width} values"
        why = f"does not fit --layout {','.join(layout.order)}" if layout.order else "is no usual number"
        raise SigntokError(
            f"{path} has {held} a frame, which {why}: MediaPipe's pose has 33 points, its face 468 or 478, "
            "and a hand 21. Name the parts in their order with --layout, such as pose,left,right, "
            "or put the array in a 'features' column."
        )
    return (possible[0] if layout.order else _infer_order(possible, sample, path)).columns


@cache
def _possible(width: int, channels: int | None, layout: Layout) -> list[Arrangement]:
    usual = [one for parts in USUAL for one in itertools.permutations(parts)]
    orders = [layout.order] if layout.order else usual
    return [one for order in orders for one in _arrangements(order, width, channels, layout)]


def _arrangements(
    order: tuple[str, ...], width: int, channels: int | None, layout: Layout
) -> Iterator[Arrangement]:
    bodies = BODIES if layout.order else BODIES[:1]
    for body, (of_body, of_others) in itertools.product(
        bodies, [(channels, channels)] if channels else CHANNELS
    ):
        if "pose" not in order and of_body != of_others:
            continue
        sizes = dict.fromkeys(HANDS, HAND_POINT_COUNT * of_others) | {"pose": body * of_body}
        sizes["face"] = width - sum(sizes[part] for part in order if part != "face")  # It takes what is left.
        faces = range(1, width) if layout.order and channels else FACES
        if sizes["face"] not in ([count * of_others for count in faces] if "face" in order else [0]):
            continue
        columns, parts, start = np.full((POINT_COUNT, 4), ABSENT), {}, 0
        for part in order:
            own = np.arange(start, start + sizes[part]).reshape(-1, of_body if part == "pose" else of_others)
            start += sizes[part]
            axes = [0, 1, 3] if layout.scored and own.shape[1] == 3 else list(range(own.shape[1]))
            parts[part] = own[1::8, :2] if part == "face" else own[:, :2]  # From the tip of the nose on.
            if part == "pose":
                columns[BODY, axes] = own[BODY_INDICES]
            elif part in HANDS:
                columns[HANDS[part], axes] = own
        yield Arrangement(order, columns, parts)


def _infer_order(possible: Sequence[Arrangement], sample: np.ndarray, path: Path) -> Arrangement:
    """Ambiguous clips get a usual order, so an order that would contradict theirs is refused."""
    candidates = [points_at(sample, one.columns) for one in possible]
    with np.errstate(all="ignore"):
        numbers = np.nan_to_num(sample.astype(np.float32)).astype(float)
    scores = [_score(one, points, numbers) for one, points in zip(possible, candidates, strict=True)]
    best = [at for at, score in enumerate(scores) if score == max(scores)]
    chosen = [at for at in best if possible[at].is_usual] or best
    first = possible[chosen[0]]

    def alternatives(among: Sequence[int]) -> list[str]:
        others = [at for at in among if not np.array_equal(candidates[at], candidates[chosen[0]])]
        return [",".join(possible[at].order) for at in others]

    name = ",".join(first.order)
    if others := alternatives(chosen):
        raise SigntokError(
            f"{path} does not show the order of its parts. "
            f"Say it with --layout, such as {name} or {others[0]}."
        )
    swapped = tuple({"left": "right", "right": "left"}.get(part, part) for part in first.order)
    if not first.is_usual and any(one.is_usual and one.order == swapped for one in possible):
        raise SigntokError(
            f"{path} seems to have its right hand before its left. "
            f"If so, give --layout {name}, and if not, --layout {','.join(swapped)}."
        )
    if alternatives(best) or len(first.order) == 1:
        _warn_once(name)
    return first


def _score(arrangement: Arrangement, points: np.ndarray, numbers: np.ndarray) -> tuple[int, int, int]:
    """Larger is better: first whole hands and faces, then parts attached to the body, then whole bodies."""
    parts = {part: numbers[:, columns] for part, columns in arrangement.parts.items()}
    incomplete = dict.fromkeys(PARTS, 0)
    for part, xy in parts.items():
        count, slack = (xy != 0).any(axis=2).sum(axis=1), MAX_DROPPED_POINTS * (part in HANDS)
        incomplete[part] = int(((slack < count) & (count < xy.shape[1] - slack)).sum())
    attached = _count_attached(points, parts["face"][:, 0] if "face" in parts else np.inf)
    bodies = incomplete.pop("pose")
    return -sum(incomplete.values()), attached if attached >= MIN_ATTACHED else 0, -bodies


def _count_attached(points: np.ndarray, nose: np.ndarray | float) -> int:
    """How often the face is at the body's nose or a hand at its wrist, less how often a hand is not."""
    seen, xy = points[..., 3] > 0, points[..., :2].astype(float)
    shoulders = xy[:, SHOULDERS]
    reach = np.linalg.norm(shoulders[:, 0] - shoulders[:, 1], axis=1) / 2
    # Hands that touch also attach to a false body, which seldom has its head above level shoulders.
    heights = shoulders[..., 1]
    is_upright = (xy[:, 0, 1] < heights.min(axis=1)) & (np.ptp(heights, axis=1) < reach)
    weight = seen[:, SHOULDERS].all(axis=1) * (1 + 2 * is_upright)
    attached = weight * (np.linalg.norm(nose - xy[:, 0], axis=1) < reach / 4)
    for side, hand in HANDS.items():
        apart = {one: np.linalg.norm(xy[:, hand][:, 0] - xy[:, at], axis=1) for one, at in WRISTS.items()}
        is_attached = apart[side] <= np.minimum.reduce([reach, *apart.values()])
        attached += weight * np.where(is_attached, 1, -1) * (seen[:, WRISTS[side]] & seen[:, hand][:, 0])
    return int(attached.sum())


@cache
def _warn_once(order: str) -> None:
    log.warning(
        "Keypoints that do not show their order are read as %s. Give --layout to say which it is.", order
    )
