"""Tables as spreadsheets save them. Every cell stays text."""

import csv
import io
import itertools
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from signtok.core.errors import SigntokError, raise_all
from signtok.core.files import read_text

DELIMITERS = ",\t;|"
HEADER_WITHIN = 30  # Lines.


@dataclass(frozen=True)
class Row:
    origin: str  # Such as "corpus.csv, row 3". Rows count as a spreadsheet shows them.
    cells: dict[str, str]


def read_table(path: Path, required: Sequence[str], known: Sequence[str] = ()) -> list[Row]:
    """The header is the line that names most of the required and known columns."""
    text = _read_text(path)
    skipped, delimiter = _find_header(text, {*required, *known})
    records = _records(path, text, delimiter, skipped)
    header = [_column_name(cell) for cell in next(records, (0, []))[1]]
    if missing := [name for name in required if name not in header]:
        found = ", ".join(filter(None, header))[:200] or "none"
        raise SigntokError(f"{path} has no '{missing[0]}' column (its columns: {found}). Add or rename one.")
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise SigntokError(f"{path} has two columns named '{repeated[0]}'. Rename or remove one.")

    rows, problems = [], []
    for number, cells in records:
        origin = f"{path}, row {number}"
        if any(cell.strip() for cell in cells[len(header) :]):
            problems.append(
                f"{origin} has {len(cells)} cells for {len(header)} columns. "
                f"Put quotes around any cell that holds {delimiter!r}."
            )
        elif any(cell.strip() for cell in cells) and list(map(_column_name, cells)) != header:
            named = itertools.zip_longest(header, cells[: len(header)], fillvalue="")
            rows.append(Row(origin, {name: cell.strip() for name, cell in named if name}))
    raise_all(problems)
    if not rows:
        raise SigntokError(f"{path} has a header but no rows. Add one row for each clip.")
    return rows


def tidy(text: str) -> str:
    """One spelling for text that looks the same: NFC, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _read_text(path: Path) -> str:
    if not path.is_file():
        raise SigntokError(f"There is no table at {path}. Give the path of a CSV or TSV file.")
    text = read_text(path)
    if "\0" in text:
        raise SigntokError(f"{path} is not a text table. Save it as CSV (UTF-8).")
    return text


def _column_name(cell: str) -> str:
    return tidy(cell).lower()


def _find_header(text: str, names: set[str]) -> tuple[int, str]:
    """How many lines stand above the header, and its delimiter."""
    lines = list(itertools.islice(io.StringIO(text, newline=""), HEADER_WITHIN)) or [""]

    def merit(choice: tuple[int, str]) -> int:
        cells = next(csv.reader([lines[choice[0]][:10_000]], delimiter=choice[1], skipinitialspace=True), [])
        return len(names.intersection(map(_column_name, cells)))

    return max(itertools.product(range(len(lines)), DELIMITERS), key=merit)


def _records(path: Path, text: str, delimiter: str, skipped: int) -> Iterator[tuple[int, list[str]]]:
    lines = itertools.islice(io.StringIO(text, newline=""), skipped, None)
    number = skipped
    try:
        for number, cells in enumerate(
            csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), skipped + 1
        ):
            yield number, cells
    except csv.Error as error:
        raise SigntokError(
            f"{path}, row {number + 1}: cannot split it into cells ({error}). "
            "Put a cell that holds quotes in quotes, and double those inside."
        ) from error
