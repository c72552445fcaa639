"""One line of timed text."""

from typing import NamedTuple


class Cue(NamedTuple):
    start: float  # Seconds.
    end: float
    text: str
