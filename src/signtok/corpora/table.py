"""Tables as spreadsheets save them. Every cell stays text."""

import csv
import io
import itertools
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from signtok.core import limits
from signtok.core.errors import SigntokError
from signtok.core.files import read_text
from signtok.core.problems import Problems
from signtok.corpora.splits import SPLITS, split_name
from signtok.corpora.workbook import is_workbook, open_sheets

DELIMITERS = ",\t;|"
HEADER_WITHIN = 30  # Lines.
SMALLER = "Split the corpus, or remove columns that signtok does not read."

Records = Iterator[tuple[int, list[str]]]  # Each row's number and cells, from the header on.


@dataclass(frozen=True)
class Row:
    origin: str  # Such as "corpus.csv, row 3". Rows count as a spreadsheet shows them.
    cells: dict[str, str]


def read_table(
    path: Path,
    required: Sequence[str],
    known: Sequence[str] = (),
    problems: Problems | None = None,
    quoted: bool = True,
) -> list[Row]:
    """The header is the line that names most of the required and known columns.

    Faulty rows are noted in `problems`, or else raised together.
    Unless `quoted`, or the header is in quotes, a quote is an ordinary character.
    """
    if not path.is_file():
        raise SigntokError(f"There is no table at {path}. Give the path of a CSV, TSV or xlsx file.")
    limits.check_bytes(path, limits.TABLE_BYTES, SMALLER)
    names, faults = {*required, *known}, Problems() if problems is None else problems
    before = len(faults)
    if is_workbook(path):
        rows = _workbook_rows(path, names, required, faults)
    else:
        rows = _rows(str(path), _text_records(path, names, quoted), required, faults)
    if problems is None:
        faults.report()
    if not rows and len(faults) == before:
        raise SigntokError(f"{path} has a header but no rows. Add one row for each clip.")
    return rows


def require_columns(place: object, header: Sequence[str], required: Sequence[str]) -> None:
    if missing := [name for name in required if name not in header]:
        found = ", ".join(filter(None, header))[:200] or "none"
        raise SigntokError(f"{place} has no '{missing[0]}' column (its columns: {found}). Add or rename one.")


def tidy(text: str) -> str:
    """One spelling for text that looks the same: NFC, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _rows(place: str, records: Records, required: Sequence[str], problems: Problems) -> list[Row]:
    header = [_column_name(cell) for cell in next(records, (0, []))[1]]
    named = [(at, name) for at, name in enumerate(header) if name]
    require_columns(place, header, required)
    if not named:
        raise SigntokError(f"{place} is empty. Write a header, such as video,text, and a row for each clip.")
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise SigntokError(f"{place} has two columns named '{repeated[0]}'. Rename or remove one.")

    rows: list[Row] = []
    for number, cells in records:
        origin, cells = f"{place}, row {number}", [cell.strip() for cell in cells]
        if any(cells[len(header) :]):
            problems.error(
                "",
                f"{origin} has {len(cells)} cells for {len(header)} columns. "
                "Put quotes around any cell that holds the separator.",
            )
        elif any(cells):
            row = {name: cells[at] if at < len(cells) else "" for at, name in named}
            if not all(_column_name(cell) == name for name, cell in row.items()):  # Joined tables repeat it.
                rows.append(Row(origin, row))
        _check_size(place, len(rows), len(named))
    return rows


def _check_size(place: object, rows: int, columns: int) -> None:
    if rows > limits.ROWS or columns > limits.COLUMNS or rows * columns > limits.CELLS:
        raise SigntokError(
            f"{place} is past the limit of {limits.ROWS:,} rows, {limits.COLUMNS:,} columns "
            f"or {limits.CELLS:,} cells. {SMALLER}"
        )


def _column_name(cell: str) -> str:
    return tidy(cell).lower()


def _merit(cells: Sequence[str], names: set[str]) -> int:
    return len(names.intersection(map(_column_name, cells)))


def _text_records(path: Path, names: set[str], quoted: bool) -> Records:
    text = read_text(path)
    if "\0" in text:
        raise SigntokError(f"{path} is not a text table. Save it as CSV (UTF-8) or xlsx.")
    line_count = max(text.count("\n"), text.count("\r")) - HEADER_WITHIN
    _check_size(path, line_count, 1)
    lines = io.StringIO(text, newline="")
    top = list(itertools.islice(lines, HEADER_WITHIN)) or [""]

    def cells_of(choice: tuple[int, str]) -> list[str]:
        return next(csv.reader([top[choice[0]][:10_000]], delimiter=choice[1], skipinitialspace=True), [])

    choice = max(itertools.product(range(len(top)), DELIMITERS), key=lambda one: _merit(cells_of(one), names))
    _check_size(path, line_count, sum(map(bool, cells_of(choice))))
    number, delimiter = choice
    reader = csv.reader(
        itertools.chain(top[number:], lines),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quoted or top[number].startswith('"') else csv.QUOTE_NONE,
    )
    try:
        for cells in reader:
            number += 1
            yield number, cells
    except csv.Error as error:
        raise SigntokError(
            f"{path}, row {number + 1}: cannot split it into cells ({error}). "
            "Put a cell that holds quotes in quotes, and double those inside."
        ) from error


def _workbook_rows(path: Path, names: set[str], required: Sequence[str], problems: Problems) -> list[Row]:
    """Every sheet that names two columns is read. One named after a split holds that split."""
    rows = []
    with open_sheets(path) as sheets:
        merits, headed = {}, {}
        for title, records in sheets.items():
            merits[title], headed[title] = _from_header(records, names)
        titles = [title for title in merits if merits[title] > 1] or [max(merits, key=merits.__getitem__)]
        for title in titles:
            place = f"{path}, sheet '{title}'" if len(titles) > 1 else str(path)
            split = {"split": title} if len(titles) > 1 and split_name(title) in SPLITS else {}
            rows += [
                Row(row.origin, split | row.cells) for row in _rows(place, headed[title], required, problems)
            ]
            _check_size(path, len(rows), 1)
    return rows


def _from_header(records: Records, names: set[str]) -> tuple[int, Records]:
    """How many names a sheet's header has, and the rows from it on, without any notes to their right."""
    top = list(itertools.islice(records, HEADER_WITHIN)) or [(0, [])]
    best = max(range(len(top)), key=lambda at: _merit(top[at][1], names))
    header = top[best][1]
    rows = ((number, cells[: len(header)]) for number, cells in itertools.chain(top[best:], records))
    return _merit(header, names), rows
