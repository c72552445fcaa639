"""A table with a row for each frame, and a column for each coordinate."""

import csv
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from signtok.core import SigntokError, limits
from signtok.core.text_files import read_text
from signtok.corpora.keypoints.column_names import in_order, named_columns, named_points, part_of, words
from signtok.corpora.keypoints.layout import Layout
from signtok.corpora.keypoints.mediapipe import ABSENT, SAMPLE_FRAMES, find_columns, is_usual_width, points_at
from signtok.corpora.keypoints.npy import MAX_VALUES
from signtok.corpora.keypoints.numbered import frame_indices
from signtok.corpora.keypoints.source import Source, block_slices, check_counts

MAX_LINE_BYTES = 200_000
MAX_EXTRAS = 4  # Columns without a name that hold no coordinate.
_EMPTY = {"", "na", "n/a", "none", "null"}
_FRAME = re.compile(r"frame[ _]?(id|idx|index|no|nr|num|number)?", re.I)


def read_wide(path: Path, layout: Layout) -> Source:
    _check_size(path)
    header, values, texts = _read(path)
    sample = values[:: math.ceil(len(values) / SAMPLE_FRAMES)]
    columns = _columns(header, sample, texts, layout, path)
    if damaged := [texts[column] for column in np.unique(columns) if column in texts]:
        row, cell = min(damaged)
        raise SigntokError(
            f"{path}, row {row}: '{cell[:40]}' is not a number. Correct it, or leave it empty."
        )
    indices = _row_frames(header, values, path)

    def block(frames: slice) -> np.ndarray:
        first, last = np.searchsorted(indices, [frames.start, frames.stop])
        rows = np.zeros((frames.stop - frames.start, values.shape[1]), np.float32)
        rows[indices[first:last] - frames.start] = values[first:last]
        return points_at(rows, columns)[:, None]

    return Source(int(indices[-1]) + 1, map(block, block_slices(indices[-1] + 1)))


def _check_size(path: Path) -> None:
    """Before the text is read, which takes twice its size."""
    limits.check_bytes(path, limits.MAX_TABLE_BYTES, "Split it, or save it with numpy.save.")
    rows, longest = 0, b""
    with path.open("rb") as file:
        while rows <= limits.MAX_POSE_FRAMES and (line := file.readline(MAX_LINE_BYTES)):
            rows, longest = rows + 1, max(longest, line, key=len)
    width = 1 + max(map(longest.count, b",;\t "))
    max_rows = min(limits.MAX_POSE_FRAMES, limits.MAX_CELLS / width)
    if len(longest) == MAX_LINE_BYTES or width > MAX_VALUES or rows > max_rows:
        limit = f"{limits.MAX_POSE_FRAMES:,} rows, {MAX_VALUES:,} columns or {limits.MAX_CELLS:,} cells"
        raise limits.exceeded(path, limit, "Give each frame a row, and each clip a table.")


def _read(path: Path) -> tuple[list[str], np.ndarray, dict[int, tuple[int, str]]]:
    """Any header; the values (rows, columns); and for each column with text, its first row and cell."""
    rows = _rows(path)
    start = next(rows, (0, []))
    first = [_number(cell) for cell in start[1]]
    # pandas numbers the columns that have no name.
    counts = [cell for cell in start[1] if cell.isdecimal()]
    is_counted = 2 * len(counts) > len(first) and counts == list(map(str, range(len(counts))))
    header = start[1] if is_counted or 2 * first.count(None) > len(first) else []
    values, texts = [], dict[int, tuple[int, str]]()
    for row, cells in rows if header or not first else itertools.chain([start], rows):
        if len(cells) != len(first):
            raise SigntokError(
                f"{path}, row {row}: {len(cells)} cells, and the first row has {len(first)}. "
                "Give a missing point empty cells or zeros."
            )
        numbers = list(map(_number, cells))
        for column in (at for at, number in enumerate(numbers) if number is None) if None in numbers else ():
            texts.setdefault(column, (row, cells[column]))
        with np.errstate(over="ignore"):
            values.append(np.array(numbers, np.float32))
    if not values:
        raise SigntokError(f"{path} has no frames. Give each a row.")
    return header, np.stack(values), texts


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    text = read_text(path)
    first = text[:MAX_LINE_BYTES].lstrip().partition("\n")[0]
    delimiter = max("\t;," if re.search("[\t;,]", first) else " ", key=first.count)
    # numpy.savetxt writes its header as a comment.
    lines = (line[0].removeprefix("# ").strip(" \r\n") for line in re.finditer(r".*\n?", text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        yield from ((reader.line_num, cells) for cells in reader if cells)
    except csv.Error as error:
        raise SigntokError(
            f"{path}, row {reader.line_num} cannot be read ({error}). Save it again as CSV."
        ) from error


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan if cell.strip().lower() in _EMPTY else None


def _columns(
    header: Sequence[str], sample: np.ndarray, texts: dict[int, tuple[int, str]], layout: Layout, path: Path
) -> np.ndarray:
    """(POINT_COUNT, 4), as in `Arrangement`. --layout goes before the header."""
    points, channels = named_points(header), None
    if len(points) == 1:
        raise SigntokError(
            f"{path} has a row for each point. Give each frame one row, with all of its points."
        )
    if not layout.order and (columns := named_columns(points, path)) is not None:
        return columns
    if points:
        own = [[column for column in points[name] if column != ABSENT] for name in in_order(points)]
        kept, channels = list(itertools.chain(*own)), len(own[0]) if len(set(map(len, own))) == 1 else None
        layout = replace(layout, scored=all(one[2] == ABSENT for one in points.values()))
    elif header:
        # Values are numbered, as in f0 or lh_12, and labels are not.
        names = [words(name) for name in header]
        stems = Counter(name[:-1] for name in names if name and name[-1].isdecimal())
        kept = [
            at for at, name in enumerate(names) if name and name[-1].isdecimal() and stems[name[:-1]] > 20
        ]
        if not layout.order and None not in (order := dict.fromkeys(part_of(names[at]) for at in kept)):
            layout = replace(layout, order=tuple(filter(None, order)))
    else:
        # A column of numbers with one word in it is damaged, and is kept so that its row is reported.
        labels = {column for column in texts if np.isnan(sample[:, column]).all()}
        kept = _without_counters(sample, [at for at in range(sample.shape[1]) if at not in labels])
    if not kept:
        raise SigntokError(
            f"{path} has no columns of keypoints. Give each frame a row, with columns such as x0,y0,z0,x1."
        )
    columns = find_columns(sample[:, kept], channels, layout, path)
    return np.where(columns == ABSENT, ABSENT, np.array(kept)[columns])


def _without_counters(sample: np.ndarray, kept: list[int]) -> list[int]:
    """Without the frame numbers, times and class numbers at either end, if that leaves a usual width."""

    def is_counter(column: int, beside: int) -> bool:
        values = sample[:, column]
        with np.errstate(all="ignore"):
            differences = np.diff(values)
        is_rising = (differences > 0).all() or ((differences >= 0).all() and (values == values.round()).all())
        # Two columns of zeros are a missing point.
        return bool(is_rising and (values.any() or sample[:, beside].any()))

    left = kept
    while len(left) > max(len(kept) - MAX_EXTRAS, 1) and not is_usual_width(len(left)):
        if is_counter(*left[:2]):
            left = left[1:]
        elif is_counter(*left[:-3:-1]):
            left = left[:-1]
        else:
            break
    return left if is_usual_width(len(left)) else kept


def _row_frames(header: Sequence[str], values: np.ndarray, path: Path) -> np.ndarray:
    """The frame of each row. Many programs write no row where they found no hand."""
    column = next((at for at, name in enumerate(header) if _FRAME.fullmatch(name.strip())), None)
    if column is None or not np.isfinite(numbers := values[:, column].astype(float)).all():
        return np.arange(len(values))
    if len(back := np.flatnonzero(np.diff(numbers) <= 0)):
        raise SigntokError(
            f"{path}, row {back[0] + 3}: frame {numbers[back[0] + 1]:g} follows frame {numbers[back[0]]:g}. "
            "Give each clip a table of its own, with one row for each frame, in their order."
        )
    if (numbers != numbers.round()).any():
        return np.arange(len(values))
    indices = frame_indices(list(map(int, numbers)))
    check_counts(path, indices[-1] + 1)
    return np.array(indices)
