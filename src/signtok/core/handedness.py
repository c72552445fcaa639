"""Which hand is dominant, and mirroring. Signing is read as if every signer were right-handed."""

from collections.abc import Sequence

import numpy as np

from signtok.core.pose import FOUND, HAND_POINT_COUNT, fill_gaps
from signtok.core.tokens import Parts, Span

MAX_GAP = 0.4  # Seconds. A hand that is lost for longer has left the picture.


def is_left_dominant(left: np.ndarray, right: np.ndarray, may_mirror: bool = True) -> bool:
    """Whether to mirror a clip, by its hands (time, points, 4). `may_mirror` is `tokenizer.mirror`."""
    return may_mirror and _activity(left) > _activity(right)


def right_handed(parts: Parts, spans: Sequence[Span], may_mirror: bool) -> Parts:
    """Mirrored, if the left hand is held higher and for longer. Unlike motion, that survives wrong sides."""
    heights = heights_of(hands_of(parts, spans))
    seen = np.isfinite(heights)
    if not (may_mirror and can_mirror(spans) and seen.any()):
        return parts
    right, left = (np.percentile(heights[seen], 90) + 0.1 - heights).clip(0).sum(axis=1)
    return mirror(parts, spans) if left > 1.2 * right else parts


def with_mended_hands(parts: Parts, spans: Sequence[Span], rate: float) -> Parts:
    """Extractors lose a hand for a moment, and often give one that signs alone to the wrong side."""
    heights = heights_of(hands_of(parts, spans))
    seen, mended = np.isfinite(heights), dict(parts)
    if not seen.any():
        return parts
    is_swapped = (heights[1] < heights[0] - 0.3) & (heights[1] < np.percentile(heights[seen], 95) - 0.6)
    for span in (span for span in spans if span.side):
        part = parts[span.name].copy()
        part[is_swapped] = parts.get(span.twin, part)[is_swapped]
        mended[span.name] = fill_gaps(part, round(MAX_GAP * rate)) if _is_hand(span) else part
    return mended


def has_hands(spans: Sequence[Span]) -> bool:
    return any(map(_is_hand, spans))


def hands_of(parts: Parts, spans: Sequence[Span]) -> np.ndarray:
    """The right and the left, (2, time, points, 4). A hand that the spans lack is zero."""
    hands = np.zeros((2, len(parts[spans[0].name]), HAND_POINT_COUNT, 4), np.float32)
    for span in filter(_is_hand, reversed(spans)):
        hands[int(span.side == "left")] = parts[span.name]
    return hands


def heights_of(hands: np.ndarray) -> np.ndarray:
    """(2, time): each hand's y, which grows downward, or infinity where it is not seen."""
    return np.where(hands[..., 3].max(axis=2) > FOUND, hands[..., 1].mean(axis=2), np.inf)


def can_mirror(spans: Sequence[Span]) -> bool:
    """Only when both sides are there, and no span holds features of the whole picture."""
    names, moved = {span.name for span in spans}, [span for span in spans if not span.is_oriented]
    return all(span.twin in names and (span.side or span.kind == "points") for span in moved)


def mirror(parts: Parts, spans: Sequence[Span]) -> Parts:
    """The same signing by a signer of the other handedness."""
    mirrored = {}
    for span in spans:
        part = parts[span.name]
        if span.kind == "points" and not span.is_oriented:
            part = part[:, span.mirror_order or slice(None)] * np.array([-1, 1, 1, 1], np.float32)
        mirrored[span.twin] = part
    return mirrored


def swap_sides(parts: Parts, spans: Sequence[Span]) -> Parts:
    """The same picture, as an extractor gives it that takes each hand for the other."""
    return {span.twin: parts[span.name] for span in spans}


def _is_hand(span: Span) -> bool:
    return span.kind == "points" and bool(span.side) and span.size == 4 * HAND_POINT_COUNT


def _activity(hand: np.ndarray) -> float:
    """How much a hand (time, points, 4) is seen and moves."""
    seen = hand[:, :, 3].max(axis=1) > FOUND
    travel = np.abs(np.diff(hand[:, :, :2], axis=0)).mean(axis=(1, 2))
    return float(travel[seen[1:] & seen[:-1]].sum() + 0.01 * seen.sum())
