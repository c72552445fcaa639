"""Tables with a path in each row: signtok's own, and those of multimodalhugs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from signtok.core import Box, Clip, CorpusSource, Problems, SigntokError, digest, suggest
from signtok.core.timing import parse_range
from signtok.corpora.disk import KINDS, SIGNING, kind_of, locate
from signtok.corpora.header import Columns, require_columns, tidy
from signtok.corpora.splits import split_in_name, split_name
from signtok.corpora.table import Row

COLUMNS = (*KINDS, "text", "id", "split", "signer", "gloss", "start", "end", "box")
MULTIMODALHUGS = ("signal", "output")


def table_columns(source: CorpusSource, text_column: str | None) -> Columns:
    known = [*COLUMNS, text_column or "text"]
    if unknown := next((name for name in source.columns or () if name not in known), None):
        raise SigntokError(
            f"--columns names '{unknown}', which is no column of signtok. {suggest(unknown, COLUMNS)}"
        )
    return Columns([], [*known, *MULTIMODALHUGS], source.columns or {})


def table_clips(
    path: Path,
    rows: Sequence[Row],
    folder: Path,
    text_column: str | None,
    problems: Problems,
    split: str | None,
) -> list[Clip]:
    """Paths are relative to `folder`. `split` is that of rows without one."""
    header = list(rows[0].cells) if rows else []
    is_foreign = "text" not in header and all(name in header for name in MULTIMODALHUGS)
    if is_foreign:
        split = split or split_in_name(path)
    elif rows and text_column:
        require_columns(path, header, [text_column], option=True)
    unread = [name for name in header if re.match(r"(start|begin|end)(\b|_|time)", name) and name != "end"]
    if unread and "start" not in header:
        problems.warn(
            str(path),
            f"'{unread[0]}' is ignored. To cut the clips, name the columns of seconds with "
            "--columns start=NAME --columns end=NAME.",
        )
    clips, repeats = [], Counter[str]()
    for row in rows:
        with problems.at(row.origin):
            own = _from_multimodalhugs(row, folder) if is_foreign else row
            clips.append(_clip(own, repeats, folder, split))
    return clips


def with_flags_as_splits(rows: list[Row], source: CorpusSource) -> list[Row]:
    """With --columns split=train, where that column says true or false, as in Slovo."""
    name = split_name(str((source.columns or {}).get("split")).removeprefix("is_"))
    if not (other := {"train": "test", "test": "train"}.get(name)):
        return rows
    splits = {"true": name, "1": name, "false": other, "0": other}
    return [
        Row(row.origin, row.cells | {"split": splits.get(row.cells["split"].lower(), row.cells["split"])})
        for row in rows
    ]


def _from_multimodalhugs(row: Row, folder: Path) -> Row:
    cells, signal = row.cells | {"text": row.cells["output"]}, row.cells["signal"]
    if Path(signal).suffix.lower() not in SIGNING:
        return Row(row.origin, cells | {"gloss": signal})  # The signal may be text.
    cells[kind_of(locate(folder, signal))] = signal
    for name in ("start", "end"):
        given = cells.get(f"signal_{name}") or cells.get(f"signal {name}") or "0"
        try:
            milliseconds = float(given)
        except ValueError:
            raise SigntokError(
                f"'signal_{name}' is '{given}'. Write milliseconds, or leave it empty."
            ) from None
        cells[name] = str(milliseconds / 1000) if milliseconds else ""
    return Row(row.origin, cells)


def _clip(row: Row, repeats: Counter[str], folder: Path, split: str | None) -> Clip:
    cells = {name: tidy(cell) for name, cell in row.cells.items()}
    first, last = (unicodedata.normalize("NFKC", cells.get(name, "")) for name in ("start", "end"))
    start, end = parse_range(first, last)
    box = Box.parse(cells["box"]) if cells.get("box") else None
    files = {name: row.cells[name].replace("\\", "/") for name in KINDS if row.cells.get(name)}
    video, pose, features = (locate(folder, files[name]) if name in files else None for name in KINDS)
    # Without an id, a clip is known by what it shows, so that sorting the table changes nothing.
    name = tidy(next(iter(files.values()), ""))
    if not name and not cells.get("id"):
        name = digest(sorted(filter(None, [*cells.values(), split])))[:12]
        repeats[name] += 1
        name += f"-{repeats[name]}"
    name = timed_name(name, start, end) + (f"#{cells['box']}" if box else "")
    return Clip(
        id=cells.get("id") or name,
        text=cells.get("text", ""),
        video=video,
        pose=pose,
        features=features,
        split=split_name(cells["split"]) if cells.get("split") else split,
        signer=cells.get("signer") or None,
        start=start,
        end=end,
        box=box,
        columns=cells,
        origin=row.origin,
    )


def timed_name(name: str, start: float | None, end: float | None) -> str:
    return f"{name}@{start or 0:.10g}-{'' if end is None else format(end, '.10g')}" if start or end else name
