"""Captions that roll: a line comes in at the bottom, and stays through the next cues."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

MAX_ROWS = 4  # On screen at once.
MAX_FLASH = 0.05  # Seconds. Automatic captions show the old line alone for 10 ms before the next comes in.
MAX_GAP = 1.0  # Seconds between two cues, up to which a line that stays suggests rolling.


class Caption(NamedTuple):
    number: int
    line: int  # Of its times, in the file.
    start: float
    end: float
    rows: tuple[str, ...]


def unrolled(captions: Sequence[Caption]) -> list[Caption]:
    """Each row once, with the times of the cue in which it comes in. Ordinary subtitles stay as they are."""
    rolls = [False, *(_rolls(*pair) for pair in pairwise(captions)), False]
    # One repeat is chance. Rolling shows throughout a file, or in a run of cues within it.
    throughout = sum(rolls) >= max(2, (len(captions) - 1) / 3)
    kept, was_held = list(captions[:1]), False
    for at, (before, caption) in enumerate(pairwise(captions), 1):
        is_rolling = throughout or (rolls[at] and (rolls[at - 1] or rolls[at + 1]))
        if _is_flash(before, caption) or (throughout and not caption.rows):
            was_held = True
            continue
        if is_rolling and (old := _overlap(before.rows, caption.rows[:-1])):
            kept.append(caption._replace(rows=caption.rows[old:]))
        elif throughout and not was_held and _grows(before, caption):
            kept[-1] = kept[-1]._replace(end=caption.end, rows=kept[-1].rows[:-1] + caption.rows[-1:])
        elif throughout and not was_held and _is_held(before, caption):
            was_held = True
            continue
        else:
            kept.append(caption)
        was_held = False
    return kept


def _rolls(before: Caption, after: Caption) -> bool:
    moves_up = after.start - before.end <= MAX_GAP and _overlap(before.rows, after.rows[:-1]) > 0
    return moves_up or _is_flash(before, after) or _grows(before, after)


def _overlap(before: tuple[str, ...], after: tuple[str, ...]) -> int:
    """How many of the last rows of `before` are the first of `after`."""
    max_rows = min(len(before), len(after), MAX_ROWS)
    return next((count for count in range(max_rows, 0, -1) if before[-count:] == after[:count]), 0)


def _is_held(before: Caption, after: Caption) -> bool:
    return after.start - before.end <= MAX_FLASH and 0 < _overlap(before.rows, after.rows) == len(after.rows)


def _is_flash(before: Caption, after: Caption) -> bool:
    return 0 <= after.end - after.start <= MAX_FLASH and _is_held(before, after)


def _grows(before: Caption, after: Caption) -> bool:
    """The last row comes word by word."""
    return (
        after.start - before.end <= MAX_FLASH
        and bool(before.rows and after.rows)
        and before.rows[:-1] == after.rows[:-1]
        and before.rows[-1][-1] not in ".!?"
        and after.rows[-1].startswith(before.rows[-1] + " ")
    )
