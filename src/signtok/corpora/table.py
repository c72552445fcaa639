"""Tables as spreadsheets and scripts save them. Every cell stays text."""

import io
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from signtok.core import Problems, SigntokError, limits
from signtok.core.text_files import read_text
from signtok.corpora.delimited import DELIMITERS, Records, first_cells, split_rows
from signtok.corpora.header import Columns, column_name
from signtok.corpora.json_records import JSON, read_records
from signtok.corpora.splits import SPLITS, split_name
from signtok.corpora.workbook import ERROR_CELLS, is_workbook, open_sheets

MAX_HEADER_LINE = 30  # Lines.
SMALLER = "Split the corpus, or remove columns that signtok does not read."
QUOTES = (
    "cannot split it into cells, since a quote does not end with its cell. "
    "Put a cell that holds quotes in quotes, and double those inside."
)


@dataclass(frozen=True)
class Row:
    origin: str  # Such as "corpus.csv, row 3". Rows count as a spreadsheet shows them.
    cells: dict[str, str]


def read_table(
    path: Path,
    columns: Columns,
    problems: Problems | None = None,
    *,
    encoding: str | None = None,
    quoted: bool = True,
) -> list[Row]:
    """The header is the line that names most of the `columns`.

    Invalid rows are recorded in `problems`, or else raised together.
    Unless `quoted`, or the header is in quotes, a quote is an ordinary character.
    """
    if not path.is_file():
        raise SigntokError(f"There is no table at {path}. Give the path of a CSV, TSV, xlsx or JSON file.")
    limits.check_bytes(path, limits.MAX_TABLE_BYTES, SMALLER)
    noted = Problems() if problems is None else problems
    before = len(noted)
    if is_workbook(path):
        rows = _workbook_rows(path, columns, noted)
    elif path.suffix.lower() in JSON:
        rows = _json_rows(path, columns, encoding)
    else:
        rows = _rows(str(path), _text_records(path, columns, encoding, quoted), columns, noted)
    rows = list(_without_error_cells(rows, columns, noted))
    if problems is None:
        noted.report()
    if not rows and len(noted) == before:
        raise SigntokError(f"{path} has a header but no rows. Add one row for each clip.")
    return rows


def text_lines(path: Path, encoding: str | None) -> list[str]:
    """With their ends."""
    text = read_text(path, encoding)
    if "\0" in text:
        raise SigntokError(f"{path} holds NUL bytes, so it is not text. Save it as CSV (UTF-8) or xlsx.")
    _check_size(path, max(text.count("\n"), text.count("\r")) - MAX_HEADER_LINE, 1)
    return io.StringIO(text, newline="").readlines()


def find_header(lines: Sequence[str], columns: Columns) -> tuple[int, str]:
    """Its line and the separator. Without a known name, the table starts at its first line."""
    top = lines[:MAX_HEADER_LINE]
    choices = itertools.product(range(len(top)), reversed(DELIMITERS))
    scores = {(at, one): columns.match_count(first_cells(top[at], one)) for at, one in choices}
    if any(scores.values()) and not columns.are_numbered:
        return max(scores, key=scores.__getitem__)
    first = next((at for at, line in enumerate(top) if line.strip()), 0)
    splitting = [one for one in DELIMITERS if len(first_cells(top[first], one)) > 1] or [","]
    return first, max(splitting, key=lambda one: sum(one in line for line in top))


def _text_records(path: Path, columns: Columns, encoding: str | None, quoted: bool) -> Records:
    lines = text_lines(path, encoding) or [""]
    first, delimiter = find_header(lines, columns)
    _check_size(path, len(lines) - MAX_HEADER_LINE, sum(map(bool, first_cells(lines[first], delimiter))))
    return split_rows(lines, first, delimiter, quoted or lines[first].startswith('"'))


def _rows(place: str, records: Records, columns: Columns, problems: Problems) -> list[Row]:
    number, first = next(records)
    if first is None:
        raise SigntokError(f"{place}, row {number}: {QUOTES}")
    _check_size(place, 0, sum(map(bool, first)))
    positions, header = columns.positions(place, first), list(map(column_name, first))
    if columns.are_numbered:
        records, header = itertools.chain([(number, first)], records), []
    named = [(at, name) for at, name in enumerate(header) if name]

    rows: list[Row] = []
    for number, cells in records:
        origin = f"{place}, row {number}"
        if cells is None:
            problems.error(origin, QUOTES)
            continue
        cells = [cell.strip() for cell in cells]
        filled = [cell for cell in cells if cell]
        # Joined tables repeat the header, and one that is copied from a chat ends with a code fence.
        is_header = named and all(at < len(cells) and column_name(cells[at]) == name for at, name in named)
        # Without a header, the first row itself may have a separator too many.
        if any(cells[len(first) :]) or (filled and not header and len(cells) < len(first)):
            problems.error(
                "",
                f"{origin} has {len(cells)} cells for {len(first)} columns. "
                "Put quotes around any cell that holds the separator.",
            )
        elif filled and filled != ["```"] and not is_header:
            there = {
                name: "" if at is None or at >= len(cells) else cells[at] for name, at in positions.items()
            }
            rows.append(Row(origin, there))
        _check_size(place, len(rows), len(positions))
    return rows


def _without_error_cells(rows: Sequence[Row], columns: Columns, problems: Problems) -> Iterator[Row]:
    read = {*columns.required, *columns.known}
    for row in rows:
        if broken := [name for name, cell in row.cells.items() if cell in ERROR_CELLS and name in read]:
            name, cell = broken[0], row.cells[broken[0]]
            problems.error(row.origin, f"'{name}' is {cell}, a spreadsheet's error. Mend the cell's formula.")
        else:
            yield row


def _check_size(place: object, rows: int, columns: int) -> None:
    if rows > limits.MAX_ROWS or columns > limits.MAX_COLUMNS or rows * columns > limits.MAX_CELLS:
        limit = f"{limits.MAX_ROWS:,} rows, {limits.MAX_COLUMNS:,} columns or {limits.MAX_CELLS:,} cells"
        raise limits.exceeded(place, limit, SMALLER)


def _json_rows(path: Path, columns: Columns, encoding: str | None) -> list[Row]:
    """Its columns are the keys of all its records."""
    records, every_key = [], dict[str, str]()
    for origin, cells in read_records(path, encoding):
        records.append((origin, cells))
        every_key |= cells
        _check_size(path, len(records), len(every_key))
    keys = list(every_key)
    chosen = {name: None if at is None else keys[at] for name, at in columns.positions(path, keys).items()}
    return [
        Row(origin, {name: cells.get(key, "").strip() if key else "" for name, key in chosen.items()})
        for origin, cells in records
    ]


def _workbook_rows(path: Path, columns: Columns, problems: Problems) -> list[Row]:
    """Every sheet that names two columns is read. One named after a split holds that split."""
    rows = []
    with open_sheets(path) as sheets:
        scores, headed = {}, {}
        for title, records in sheets.items():
            scores[title], headed[title] = _from_header(records, columns)
        titles = [title for title in scores if scores[title] > 1] or [max(scores, key=scores.__getitem__)]
        for title in titles:
            place = f"{path}, sheet '{title}'" if len(titles) > 1 else str(path)
            split = {"split": title} if len(titles) > 1 and split_name(title) in SPLITS else {}
            for row in _rows(place, headed[title], columns, problems):
                rows.append(Row(row.origin, split | row.cells))
            _check_size(path, len(rows), 1)
    return rows


def _from_header(records: Iterator[tuple[int, list[str]]], columns: Columns) -> tuple[int, Records]:
    """How many names a sheet's header has, and the rows from it on, without any notes to their right."""
    top = list(itertools.islice(records, MAX_HEADER_LINE)) or [(0, [])]
    # Without a header, a sheet counts by its width.
    match_count = (lambda cells: sum(map(bool, cells))) if columns.are_numbered else columns.match_count
    best = 0 if columns.are_numbered else max(range(len(top)), key=lambda at: match_count(top[at][1]))
    header = top[best][1]
    blanks = [""] * len(header)
    below = itertools.chain(top[best:], records)
    rows = ((number, (cells + blanks)[: len(header)]) for number, cells in below)
    return match_count(header), rows
