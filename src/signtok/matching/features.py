"""A clip as features that need no training: each hand's shape, place and motion.

A network finds such features by itself, but only from many clips.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from signtok.core.handedness import hands_of, has_hands, heights_of, with_mended_hands
from signtok.core.pose import BODY_MIRROR, HAND_PAIRS, HAND_POINT_COUNT, SHOULDERS
from signtok.core.tokens import Parts, Span

STEP_SECONDS = 0.08
SMOOTHING_SECONDS = 0.04
SLOW = 0.5  # Shoulder widths a second. Of faster motion, mostly the direction counts.
DEPTH = 1.5  # Trackers understate it.
WAIST = 1.1  # Shoulder widths below the shoulders. A hand further down is at rest.
REACH = 0.8  # So is one that far below a sign's highest point, before and after the sign.
ARM = 1.5  # A hand is seldom further from the shoulders.
FEATURE_WIDTH = 256
WEIGHTS = {"bones": 0.22, "distances": 0.2, "shape": 0.16, "place": 0.8, "motion": 0.8, "features": 4.0}
OTHER_HAND = 0.7

_PARENTS = [0, 1, 2, 3, 0, 5, 6, 7, 0, 9, 10, 11, 0, 13, 14, 15, 0, 17, 18, 19]


class Features(NamedTuple):
    values: np.ndarray  # (time, width), float32.
    signing: slice  # Without the rest before and after.
    resting: np.ndarray  # (time,), bool.
    rate: float  # Rows a second.

    def steps(self) -> np.ndarray:
        """(steps, width), at about one every `STEP_SECONDS`."""
        return resample(self.values, max(1, round(len(self.values) / self.rate / STEP_SECONDS)))


def can_describe(spans: Sequence[Span]) -> bool:
    return has_hands(spans) or any(span.kind == "features" for span in spans)


def feature_count(spans: Sequence[Span]) -> int:
    hands = 2 * _hand(np.zeros((1, HAND_POINT_COUNT, 3)), np.zeros(1), 1).shape[1] + 2
    return hands * has_hands(spans) + sum(
        min(one.size, FEATURE_WIDTH) for one in spans if one.kind == "features"
    )


def describe(parts: Parts, spans: Sequence[Span], rate: float) -> Features:
    """The right hand is taken to be dominant."""
    parts = with_mended_hands(parts, spans, rate)
    hands = hands_of(parts, spans)
    heights = heights_of(hands)
    bodies = (parts[span.name] for span in spans if span.mirror_order == BODY_MIRROR)
    has_body = any((body[:, SHOULDERS, 3] > 0).all(axis=1).mean() > 0.5 for body in bodies)
    signing, in_use = _signing(heights), np.isfinite(heights).astype(np.float32)
    if has_body and in_use.any():
        floor = max(WAIST, heights.min() + 0.4)
        in_use = np.clip(1 + (floor - heights) / 0.3, 0, 1)
    weights = in_use * np.array([[1], [OTHER_HAND]], np.float32)  # (2, time)

    resting = (in_use.max(axis=0) < 0.9) & has_hands(spans)
    columns = []
    if has_hands(spans):
        points = hands[..., :3] * np.array([[1, 1, DEPTH], [-1, 1, DEPTH]], np.float32)[:, None, None]
        columns += [_hand(*one, rate) for one in zip(points, weights, strict=True)]
        centres = hands[..., :2].mean(axis=2)
        columns.append(ARM * np.tanh((centres[0] - centres[1]) / ARM) * in_use.prod(axis=0)[:, None])
    for span in spans:
        if span.kind == "features":
            weight = weights[int(span.side == "left"), :, None] if has_hands(spans) and span.side else 1
            columns.append(WEIGHTS["features"] * weight * _narrowed(parts[span.name]))
    return Features(np.concatenate(columns, axis=1, dtype=np.float32), signing, resting, rate)


def resample(values: np.ndarray, count: int) -> np.ndarray:
    """The means of `count` equal stretches of (time, width)."""
    edges = np.linspace(0, len(values), count + 1)
    rows = np.minimum(edges.astype(int), len(values) - 1)
    sums = values.cumsum(axis=0)[rows] - (rows + 1 - edges)[:, None] * values[rows]
    return (np.diff(sums, axis=0) * (count / len(values))).astype(np.float32)


def unit_length(vectors: np.ndarray, floor: float = 1e-6) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + floor)


def _signing(heights: np.ndarray) -> slice:
    highest = heights.min(axis=0)
    if not np.isfinite(highest).any():
        return slice(0, len(highest))
    raised = np.flatnonzero(highest < np.percentile(highest[np.isfinite(highest)], 10) + REACH)
    return slice(int(raised[0]), int(raised[-1]) + 1)


def _hand(points: np.ndarray, weights: np.ndarray, rate: float) -> np.ndarray:
    """points: (time, 21, 3). weights: (time,). A hand that is unseen or at rest gives zeros."""
    centre = points.mean(axis=1)
    shape = points - centre[:, None]
    shape /= np.sqrt(np.square(shape).sum(axis=2).mean(axis=1))[:, None, None] + 1e-4
    groups = {
        "bones": unit_length(shape[:, 1:] - shape[:, _PARENTS], 0.1),
        # Less their usual size, so that a hand's shape outweighs its being there.
        "distances": np.linalg.norm(shape[:, HAND_PAIRS[0]] - shape[:, HAND_PAIRS[1]], axis=2) - 1.4,
        "shape": shape,
        "place": ARM * np.tanh(centre[:, :2] / ARM),  # Wrong shoulders must not drown all else.
        "motion": unit_length(_velocity(centre[:, :2], weights > 0, rate), SLOW),
    }
    columns = [WEIGHTS[name] * group.reshape(len(points), -1) for name, group in groups.items()]
    return np.concatenate(columns, axis=1) * weights[:, None]


def _velocity(places: np.ndarray, seen: np.ndarray, rate: float) -> np.ndarray:
    """(time, 2), in shoulder widths a second. Jitter is smoothed away, and a hand's return is no motion."""
    if seen.sum() < 2:
        return np.zeros_like(places)
    times, deviation = np.arange(len(places)), max(SMOOTHING_SECONDS * rate, 0.3)
    reach = round(3 * deviation)
    window = np.exp(-0.5 * np.square(np.arange(-reach, reach + 1) / deviation))
    padded = np.arange(-reach, len(places) + reach)
    tracks = [np.interp(padded, times[seen], axis[seen]) for axis in places.T]
    smooth = np.stack([np.convolve(track, window / window.sum(), "valid") for track in tracks], axis=1)
    return np.gradient(smooth, axis=0) * rate


def _narrowed(features: np.ndarray) -> np.ndarray:
    """A network's features (time, size), at unit length and at most `FEATURE_WIDTH` wide."""
    features = features.astype(np.float32)
    if features.shape[1] > FEATURE_WIDTH:
        features = features @ _random_projection(features.shape[1])
    return unit_length(features)


@cache
def _random_projection(size: int) -> np.ndarray:
    # RandomState's numbers are the same in every release of NumPy, which stored models depend on.
    return np.random.RandomState(0).standard_normal((size, FEATURE_WIDTH)).astype(np.float32)
