"""Which hand is dominant, and mirroring. Signing is read as if every signer were right-handed."""

from collections.abc import Sequence

import numpy as np

from signtok.core.pose import FOUND
from signtok.core.tokens import Parts, Span


def is_left_dominant(left: np.ndarray, right: np.ndarray, may_mirror: bool = True) -> bool:
    """Whether to mirror a clip, by its hands (time, points, 4). `may_mirror` is `tokenizer.mirror`."""
    return may_mirror and _activity(left) > _activity(right)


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


def _activity(hand: np.ndarray) -> float:
    """How much a hand (time, points, 4) is seen and moves."""
    seen = hand[:, :, 3].max(axis=1) > FOUND
    travel = np.abs(np.diff(hand[:, :, :2], axis=0)).mean(axis=(1, 2))
    return float(travel[seen[1:] & seen[:-1]].sum() + 0.01 * seen.sum())
