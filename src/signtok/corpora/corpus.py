"""A corpus table as clips, and a table of hypotheses for them."""

import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from signtok.core.errors import SigntokError, raise_all
from signtok.core.files import digest
from signtok.core.records import Box, Clip
from signtok.core.timing import parse_time
from signtok.corpora.splits import split_name
from signtok.corpora.table import Row, read_table, tidy

SOURCES = ("video", "pose", "features")
COLUMNS = (*SOURCES, "text", "id", "split", "signer", "gloss", "start", "end", "box")


def read_corpus(path: Path, text_column: str | None = "text") -> list[Clip]:
    """Every row needs a sentence in `text_column`, unless that is None. Only the table is opened."""
    if (path / "corpus.csv").is_file():
        path = path / "corpus.csv"
    rows = read_table(path, [text_column] if text_column else [], COLUMNS)
    has_splits = any(row.cells.get("split") for row in rows)
    clips: dict[str, Clip] = {}
    problems = []
    repeats = Counter[str]()
    for row in rows:
        try:
            clip = _clip(row, repeats, path.parent, text_column)
            if text_column and not clip.text:
                raise SigntokError(f"'{text_column}' is empty. Write the sentence, or remove the row.")
            if has_splits and not clip.split:
                raise SigntokError("'split' is empty. Write train, dev or test, or remove the column.")
            if clip.id in clips:
                first = clips[clip.id].origin.rpartition(", ")[2]
                raise SigntokError(
                    f"'{clip.id}' is already in {first}. Remove one, or give each its own 'id'."
                )
            clips[clip.id] = clip
        except SigntokError as error:
            problems.append(f"{row.origin}: {error}")
    raise_all(problems)
    return list(clips.values())


def read_hypotheses(path: Path, clips: Sequence[Clip], split: str) -> list[str]:
    """One for each clip, joined by id, so that the order of rows does not matter."""
    given: dict[str, str] = {}
    problems = []
    for row in read_table(path, ["id", "hypothesis"]):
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


def _clip(row: Row, repeats: Counter[str], folder: Path, text_column: str | None) -> Clip:
    cells = {name: tidy(cell) for name, cell in row.cells.items()}
    start, end = (parse_time(cells[name]) if cells.get(name) else None for name in ("start", "end"))
    if end is not None and end <= (start or 0):
        raise SigntokError(f"'end' ({end:g}) is not after 'start' ({start or 0:g}). Correct the times.")
    box = Box.parse(cells["box"]) if cells.get("box") else None
    files = {name: row.cells[name].replace("\\", "/") for name in SOURCES if row.cells.get(name)}
    video, pose, features = (_locate(folder, files[name]) if name in files else None for name in SOURCES)
    # Without an id, a clip is known by what it shows, so that sorting the table changes nothing.
    name = tidy(next(iter(files.values()), ""))
    if not name and not cells.get("id"):
        name = digest(sorted(filter(None, cells.values())))[:12]
        repeats[name] += 1
        name += f"-{repeats[name]}"
    if start or end:
        name += f"@{start or 0:.10g}-{'' if end is None else format(end, '.10g')}"
    if box:
        name += f"#{cells['box']}"
    return Clip(
        id=cells.get("id") or name,
        text=cells.get(text_column or "text", ""),
        video=video,
        pose=pose,
        features=features,
        split=split_name(cells["split"]) if cells.get("split") else None,
        signer=cells.get("signer") or None,
        start=start,
        end=end,
        box=box,
        columns=cells,
        origin=row.origin,
    )


def _locate(folder: Path, name: str) -> Path:
    """macOS and Windows spell accented file names differently; take the spelling that is on disk."""
    spellings = [folder / name, *(folder / unicodedata.normalize(form, name) for form in ("NFC", "NFD"))]
    return next(filter(os.path.exists, spellings), spellings[0])
