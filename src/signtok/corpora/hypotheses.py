"""A system's output: a table with ids, or one sentence a line."""

import re
from collections.abc import Sequence
from pathlib import Path

from signtok.core import Clip, SigntokError, limits, raise_all
from signtok.core.text_files import noting_guesses
from signtok.corpora.delimited import first_cells
from signtok.corpora.header import Columns, column_name, tidy
from signtok.corpora.json_records import JSON
from signtok.corpora.table import find_header, read_table, text_lines
from signtok.corpora.workbook import is_workbook

COLUMNS = Columns(["id", "hypothesis"])
MAX_LINES_BYTES = 64_000_000


def read_hypotheses(
    path: Path,
    clips: Sequence[Clip],
    split: str,
    orders: Sequence[Sequence[Clip]] = (),
    encoding: str | None = None,
) -> list[str]:
    """One for each clip. `orders` are the lists that a file without ids may follow, shortest first."""
    with noting_guesses():
        lines = _plain_lines(path, encoding)
        if lines is None:
            return _by_id(path, clips, split, encoding)
    orders = orders or [clips]
    _refuse_ids(path, lines, orders[-1])
    filled = max((number for number, line in enumerate(lines, 1) if line), default=0)
    # Empty lines past the last clip are an editor's.
    fitting = [order for order in orders if filled <= len(order) <= len(lines)]
    if not fitting:
        counts = " or ".join(dict.fromkeys(str(len(order)) for order in orders))
        raise SigntokError(
            f"{path} has {len(lines)} lines for the {counts} clips of split '{split}'. Write one line for "
            "each clip in the corpus's order (it may be empty), or a table with the columns id and "
            "hypothesis, or name another --split."
        )
    given = {(clip.origin, clip.id): line for clip, line in zip(fitting[-1], lines, strict=False)}
    return [given[clip.origin, clip.id] for clip in clips]


def _plain_lines(path: Path, encoding: str | None) -> list[str] | None:
    """None for a table."""
    if not path.is_file() or path.suffix.lower() in (".csv", *JSON) or is_workbook(path):
        return None
    limits.check_bytes(path, MAX_LINES_BYTES, "Score one split at a time, or save it as a CSV table.")
    lines = text_lines(path, encoding)
    if lines:
        at, delimiter = find_header(lines, COLUMNS)
        header = first_cells(lines[at], delimiter)
        if COLUMNS.match_count(header) > 1 or column_name(lines[0]) == "hypothesis":
            return None
    return list(map(tidy, lines))


def _refuse_ids(path: Path, lines: Sequence[str], clips: Sequence[Clip]) -> None:
    """Otherwise a table without its header would be scored with the ids as words."""
    ids, sample = {clip.id for clip in clips}, [line[:300] for line in lines[:100]]
    with_id = sum(any(line[: end.start()] in ids for end in re.finditer("[ ,;|]", line)) for line in sample)
    if with_id > len(sample) / 2:
        raise SigntokError(
            f"{path} has no header, and its lines start with the clips' ids. "
            "Add a first row that names the columns id and hypothesis, or remove the ids."
        )


def _by_id(path: Path, clips: Sequence[Clip], split: str, encoding: str | None) -> list[str]:
    given: dict[str, str] = {}
    problems = []
    for row in read_table(path, COLUMNS, encoding=encoding):
        name = tidy(row.cells["id"])
        if name in given:
            problems.append(f"{row.origin}: a second hypothesis for '{name}'. Keep one.")
        given[name] = tidy(row.cells["hypothesis"])
    if missing := [clip.id for clip in clips if clip.id not in given]:
        problems.append(
            f"{path} has no hypothesis for {len(missing)} of the {len(clips)} clips of split '{split}', "
            f"such as '{missing[0]}'. Add their rows (a hypothesis may be empty), or name another --split."
        )
    raise_all(problems)
    return [given[clip.id] for clip in clips]
