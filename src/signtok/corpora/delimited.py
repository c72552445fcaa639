"""Text with separators, as rows of cells."""

import csv
import re
from collections.abc import Iterator, Sequence

DELIMITERS = "\t|;,"  # The rarest in sentences first.
MAX_ROW_LINES = 200  # The most lines that one row may run over.

Records = Iterator[tuple[int, list[str] | None]]  # Each row's number and cells; None if they cannot be told.


def first_cells(line: str, delimiter: str) -> list[str]:
    """The cells at the start of one line, however it is quoted."""
    return next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])


def split_rows(lines: Sequence[str], first: int, delimiter: str, quoted: bool) -> Records:
    """From the line `first` on. Unless `quoted`, a quote is an ordinary character."""
    width = len(first_cells(lines[first], delimiter))
    at = number = first
    while at < len(lines):
        plain = lines[at].rstrip("\r\n").split(delimiter)
        cells: list[str] | None = plain
        used = 1
        if quoted and (quotes := lines[at].count('"')):
            cells, used = _quoted_row(lines[at : at + MAX_ROW_LINES], delimiter)
            # Tab-separated files are often written without any quoting.
            if cells is None and (delimiter == "\t" or (quotes % 2 == 0 and len(plain) == width)):
                cells = plain
        at, number = at + used, number + 1
        yield number, cells


def _quoted_row(lines: Sequence[str], delimiter: str) -> tuple[list[str] | None, int]:
    """The first row, and how many lines it takes."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        return None, 1
    # A quotation that ends in a later row takes a whole row's separators into its cell.
    # In a sentence, a space follows each comma, but so it does in some tables.
    is_spaced = delimiter == "\t" or lines[0].partition('"')[0].endswith(f"{delimiter} ")
    for cell in cells if reader.line_num > 1 else ():
        holds_a_row = re.search("[\r\n]", cell) and cell.count(delimiter) >= max(len(cells) - 1, 1)
        if holds_a_row and (is_spaced or re.search(rf"{re.escape(delimiter)}\S", cell)):
            return None, 1
    return cells, reader.line_num
