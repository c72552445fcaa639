"""Showing how a run in this process is doing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from signtok.core.messages import log, progress
from signtok.trainer.curves import describe_point
from signtok.trainer.loop import Status


@contextmanager
def shown(title: str) -> Iterator[Callable[[Status], None]]:
    """Yields the `report` for `Trainer.fit`."""
    points = 0

    def report(status: Status) -> None:
        nonlocal points
        show(status.progress)
        for point in status.curve[points:]:
            log.info("%s: %s", title, describe_point(point))
        points = len(status.curve)

    with progress(title, 1) as show:
        yield report
