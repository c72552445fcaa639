"""Messages and progress bars, all on standard error."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from signtok.core.process import is_own_process, random_state_kept

with random_state_kept():  # Importing rich draws a number.
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

LOG_LINE_SECONDS = 30

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class _Log(logging.LoggerAdapter):
    """A program that has set up logging gets the records. Otherwise they are printed, and none is set up."""

    is_muted = False

    @property
    def _prints(self) -> bool:
        return is_own_process() or not self.hasHandlers()

    def getEffectiveLevel(self) -> int:
        return self.logger.level or (logging.INFO if self._prints else self.logger.getEffectiveLevel())

    def isEnabledFor(self, level: int) -> bool:
        return not self.is_muted and level >= max(self.getEffectiveLevel(), self.manager.disable + 1)

    def log(self, level: int, msg: object, *args: object, **kwargs: Any) -> None:
        if not self._prints:
            super().log(level, msg, *args, **kwargs)
        elif self.isEnabledFor(level):
            prefix = "Warning: " if level >= logging.WARNING else ""
            console.print(prefix + (str(msg) % args if args else str(msg)))


log = _Log(logging.getLogger("signtok"))


@contextmanager
def progress(title: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount done: a bar on a terminal, rare lines in a log."""
    live = console.is_terminal and log.isEnabledFor(logging.INFO)
    columns = TextColumn(title, markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    last_line = time.monotonic()
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    task = bar.add_task(title, total=total)

    def update(done: float) -> None:
        nonlocal last_line
        bar.update(task, completed=done)
        if not live and time.monotonic() - last_line > LOG_LINE_SECONDS:
            last_line = time.monotonic()
            log.info("%s: %.0f%%", title, 100 * done / total)

    if live:
        bar.start()
    try:
        yield update
    finally:
        if live:
            bar.stop()


def duration_text(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def size_text(size: float) -> str:
    return f"{size / 1e6:.0f} MB" if size < 1e9 else f"{size / 1e9:.1f} GB"
