"""An xlsx workbook's cells, as the text that was typed."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from signtok.core import SigntokError, limits

MAX_EXCEL_ROWS = 2**20
AS_CSV = "Save the corpus's sheet as CSV."
# Listed, since glosses such as #WHAT? look alike. A CSV file has them in the language of its spreadsheet.
_ERROR_CELLS = """
#N/A #REF! #VALUE! #NAME? #DIV/0! #NUM! #NULL! #SPILL! #CALC! #FIELD! #BLOCKED! #CONNECT! #BUSY! #UNKNOWN!
#GETTING_DATA #ERROR! #NV #BEZUG! #WERT! #ZAHL! #VALEUR! #NOM? #NOMBRE! #N/D #¡REF! #¡VALOR! #¿NOMBRE?
#¡DIV/0! #¡NUM! #VALOR! #NOME? #NÚM! #RIF! #VALORE! #N/B #VERW! #WAARDE! #NAAM? #DEEL/0! #YOK #BAŞV! #DEĞER!
#AD? #SAYI/0! #Н/Д #ССЫЛКА! #ЗНАЧ! #ИМЯ? #ДЕЛ/0! #ЧИСЛО!
"""
ERROR_CELLS = {*_ERROR_CELLS.split(), *(f"Err:{number}" for number in range(501, 541))}


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"\xd0\xcf\x11\xe0" or path.suffix.lower() == ".ods":
        raise SigntokError(f"{path} is an xls or ods workbook, or has a password. Save it as xlsx or CSV.")
    return start == b"PK\x03\x04"


@contextmanager
def open_sheets(path: Path) -> Iterator[dict[str, Iterator[tuple[int, list[str]]]]]:
    """For each visible sheet, its rows that are not empty, with their numbers."""
    import openpyxl  # Slow to import.

    with ExitStack() as stack:
        # openpyxl warns of each style or extension that it drops, and none matters here.
        stack.enter_context(warnings.catch_warnings(action="ignore", category=UserWarning))
        file = stack.enter_context(path.open("rb"))
        with _reading(path):
            with zipfile.ZipFile(file) as archive:
                _check_unpacked_size(path, archive)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            visible = (one for one in book.worksheets if one.sheet_state == "visible")
            sheets = {one.title: _records(path, one) for one in visible}
            if not sheets:
                raise ValueError("no sheet")
        yield sheets


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except SigntokError:
        raise
    except Exception as error:  # openpyxl passes on the errors of zip, XML and its own model.
        raise SigntokError(
            f"{path} is not a readable xlsx workbook ({error}). Save it as xlsx or CSV."
        ) from error


def _check_unpacked_size(path: Path, archive: zipfile.ZipFile) -> None:
    """zipfile never unpacks more than the stated sizes. Pictures are not unpacked at all."""
    sizes = {part.filename: part.file_size for part in archive.infolist() if "/media/" not in part.filename}
    limits.check_bytes(path, limits.MAX_WORKBOOK_BYTES, AS_CSV, sum(sizes.values()))
    # Cells are streamed, but the rest, such as styles, takes many times its size in memory.
    rest = sum(
        size for name, size in sizes.items() if not re.search("/worksheets/[^/]+$|/sharedStrings", name)
    )
    limits.check_bytes(path, limits.MAX_WORKBOOK_BYTES // 8, AS_CSV, rest)


def _records(path: Path, sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would hide rows.
    count = 0
    with _reading(path):
        for number, cells in enumerate(sheet.iter_rows(), 1):
            count += len(cells)
            if number > MAX_EXCEL_ROWS or count > limits.MAX_CELLS:
                raise ValueError(f"past the limit of {limits.MAX_CELLS:,} cells")
            if any(cell.value is not None for cell in cells):
                yield number, [_text(cell) for cell in cells]


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds():.15g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, int | float):
        width = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0  # 7 shown as 007.
        return (str(value) if isinstance(value, int) else f"{value:.15g}").zfill(width)
    # Excel writes a carriage return in a cell as this escape.
    return "" if value is None else str(value).replace("_x000D_", "")
