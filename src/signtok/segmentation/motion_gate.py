"""Removes the tracker's jitter from the hands, before pauses are detected.

Its points wander on a resting hand that is hard to read, and take some frames to converge after a jump.
"""

from collections import deque
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from signtok.core.pose import FOUND
from signtok.parallel.prefetch import prefetch
from signtok.tracking.motion import is_unchanged
from signtok.tracking.tracker import Tracker

THUMBNAIL_SIZE = 96  # Pixels on the shorter side: few enough to average a camera's noise away.
PREFETCH_FRAMES = 4
MAX_CHANGE = 0.04  # Of the contrast around the hand.


class MotionGate:
    """Holds each hand's points where they are until the picture around them changes."""

    def __init__(self) -> None:
        self._anchors: list[tuple[np.ndarray, np.ndarray] | None] = [None, None]  # Thumbnail and points.

    def track(
        self, tracker: Tracker, frames: Iterable[np.ndarray]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each block of the track, with its held hands (frames, 2, points, 3)."""
        thumbnails = deque[tuple[np.ndarray, float]]()

        def with_thumbnails() -> Iterator[np.ndarray]:
            for frame in frames:
                scale = THUMBNAIL_SIZE / min(frame.shape[:2])
                grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
                thumbnail = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
                thumbnails.append((thumbnail, scale))
                yield frame

        for block in tracker.track(prefetch(with_thumbnails(), PREFETCH_FRAMES)):
            yield block, np.array([self._hold(record, *thumbnails.popleft()) for record in block])

    def _hold(self, record: np.ndarray, thumbnail: np.ndarray, scale: float) -> np.ndarray:
        hands = record["hands"].copy()
        for side, anchor in enumerate(self._anchors):
            if record["presence"][side] <= FOUND:
                self._anchors[side] = None
            elif anchor and _is_still(anchor[0], thumbnail, anchor[1][:, :2] * scale):
                hands[side] = anchor[1]
            else:
                self._anchors[side] = thumbnail, hands[side]
        return hands


def _is_still(before: np.ndarray, now: np.ndarray, points: np.ndarray) -> bool:
    left, top = (points.min(axis=0) - 1).clip(0).astype(int)
    right, bottom = (points.max(axis=0) + 2).clip(0).astype(int)
    old, new = (image[top:bottom, left:right].astype(np.float32) for image in (before, now))
    return old.size > 0 and old.shape == new.shape and is_unchanged(old, new, MAX_CHANGE, np.mean, np.std)
