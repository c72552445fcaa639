import cv2
import numpy as np
import pytest

from signtok.config.settings import TrackerSettings
from signtok.runtime.opencv import opencv_on_one_thread
from signtok.runtime.weights import fetch_weights
from signtok.tracking.tracker import Tracker


@pytest.fixture(autouse=True)
def three_threads():
    before = cv2.getNumThreads()
    cv2.setNumThreads(3)
    yield
    cv2.setNumThreads(before)


def test_the_tracker_runs_on_one_thread_and_leaves_the_callers_count():
    fetch_weights()
    counts = []
    tracker = Tracker(TrackerSettings(), watch=lambda *_: counts.append(cv2.getNumThreads()))
    next(tracker.track([np.zeros((64, 64, 3), np.uint8)]))
    assert (counts, cv2.getNumThreads()) == ([1], 3)


def test_of_blocks_that_overlap_the_last_restores_the_count():
    first, second = opencv_on_one_thread(), opencv_on_one_thread()
    first.__enter__(), second.__enter__()
    first.__exit__(None, None, None)
    assert cv2.getNumThreads() == 1
    second.__exit__(None, None, None)
    assert cv2.getNumThreads() == 3
