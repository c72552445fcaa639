"""OpenCV's threads. It rounds a warp differently for each count, and the tracker builds on that."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import cv2

_lock = threading.Lock()
_counts_before: list[int] = []  # One for each open block. The first is the caller's.


@contextmanager
def opencv_on_one_thread() -> Iterator[None]:
    """The count belongs to the whole process, so the last block to end restores it."""
    with _lock:
        _counts_before.append(cv2.getNumThreads())
        if _counts_before[-1] != 1:
            cv2.setNumThreads(1)
    try:
        yield
    finally:
        with _lock:
            if (count := _counts_before.pop()) != 1:
                cv2.setNumThreads(count)
