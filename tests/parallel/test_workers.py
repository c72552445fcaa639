import os

import pytest

from signtok.core.errors import SigntokError
from signtok.parallel.prefetch import prefetch
from signtok.parallel.workers import run_jobs


def test_workers_are_processes_and_a_dead_one_is_reported():
    assert os.getpid() not in dict(run_jobs(lambda _: os.getpid(), [0, 1], 2)).values()
    with pytest.raises(SigntokError, match="worker process died"):
        list(run_jobs(os._exit, [1, 1], 2))


def test_reading_ahead_keeps_order_faults_and_its_limit():
    made = []

    def numbers():
        for number in range(6):
            made.append(number)
            yield number
        raise SigntokError("damaged")

    with pytest.raises(SigntokError, match="damaged"):
        for expected, number in enumerate(prefetch(numbers(), 2)):
            assert number == expected >= made[-1] - 2
    assert number == 5
