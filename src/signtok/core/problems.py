"""Errors and warnings, collected so that they can be fixed in one pass."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from signtok.core.errors import SigntokError, raise_all
from signtok.core.messages import log

MAX_REPEATS = 5


@dataclass(frozen=True)
class Problem:
    level: Literal["error", "warning"]
    where: str  # Such as "corpus.csv, row 3"; empty if the message names the place.
    message: str

    def __str__(self) -> str:
        return f"{self.where}: {self.message}" if self.where else self.message


class Problems(list[Problem]):
    def error(self, where: str, message: object) -> None:
        self.append(Problem("error", where, str(message)))

    def warn(self, where: str, message: object) -> None:
        self.append(Problem("warning", where, str(message)))

    @contextmanager
    def at(self, where: str = "") -> Iterator[None]:
        """Record an error raised in the block, and continue after it."""
        try:
            yield
        except SigntokError as error:
            self.error(where, error)

    def report(self) -> None:
        """Raise the errors; if there are none, show the warnings."""
        raise_all(_merged(problem for problem in self if problem.level == "error"))
        for problem in self:
            log.warning("%s", problem)


def some_of(names: Sequence[object]) -> str:
    """Such as "a, b, c, d, e and 7 more"."""
    rest = len(names) - MAX_REPEATS
    return ", ".join(map(str, names[:MAX_REPEATS])) + (f" and {rest} more" if rest > 0 else "")


def _merged(errors: Iterable[Problem]) -> list[str]:
    """One cause that hits many rows, such as a missing recording, is reported once."""
    alike = defaultdict(list)
    for error in errors:
        alike[error.message].append(error)
    shown = list[str]()
    for message, group in alike.items():
        summary = f"{group[0].where}, and {len(group) - 1} more: {message}"
        shown += map(str, group) if len(group) <= MAX_REPEATS else [summary]
    return shown
