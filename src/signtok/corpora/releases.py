"""The PHOENIX-2014T, How2Sign and CSL-Daily releases, as they are downloaded."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from signtok.core import Problems, SigntokError
from signtok.core.timing import parse_range
from signtok.corpora.header import Columns
from signtok.corpora.pickles import read_entries
from signtok.corpora.signing import ClipRef, make_clip
from signtok.corpora.splits import split_in_name, split_name, split_order
from signtok.corpora.table import Row, read_table


@dataclass(frozen=True)
class Release:
    table_name: str  # A pattern.
    read: Callable[[Path, str | None, Problems], Iterator[ClipRef]]
    rate: float | None  # Of its folders of frames or keypoints.
    table_folders: tuple[str, ...]  # Those between the signing's folder and a table.

    def tables(self, files: Sequence[Path]) -> list[Path]:
        """Of several copies of one table, the first."""
        named = {one.name: one for one in reversed(files) if re.fullmatch(self.table_name, one.name, re.I)}
        return sorted(named.values(), key=split_order)

    def root(self, table: Path) -> Path:
        """The folder to search, where only a table was named."""
        above = table.absolute().parents
        usual = above[0].parts[-len(self.table_folders) :] == self.table_folders
        return above[len(self.table_folders)] if usual else table.parent


def _phoenix(table: Path, encoding: str | None, problems: Problems) -> Iterator[ClipRef]:
    split = split_in_name(table)
    columns = ["name", "speaker", "orth", "translation"]
    for row in read_table(table, Columns(columns), problems, encoding=encoding, quoted=False):
        name, speaker, gloss, text = (row.cells[key] for key in columns)
        # The table's own 'video' column names a folder that the release does not have.
        clip = make_clip(row.origin, split, id=name, text=text, signer=speaker, gloss=gloss)
        yield ClipRef(clip, f"fullFrame-210x260px/{split}/{name}")


def _how2sign(table: Path, encoding: str | None, problems: Problems) -> Iterator[ClipRef]:
    split = split_in_name(table)
    columns = ["video_name", "sentence_name", "start_realigned", "end_realigned", "sentence"]
    for row in read_table(table, Columns(columns), problems, encoding=encoding):
        recording, name, start, end, text = (row.cells[key] for key in columns)
        with problems.at(row.origin):
            clip = make_clip(row.origin, split, *parse_range(start, end, ordered=False), id=name, text=text)
            yield ClipRef(clip, f"raw_videos/{name}", f"raw_videos/{recording}")


def _csl_daily(table: Path, encoding: str | None, problems: Problems) -> Iterator[ClipRef]:
    rows = read_table(table, Columns(["name", "split"]), problems, encoding=encoding, quoted=False)
    labels = {row.cells["name"]: row for row in _csl_labels(table.parent, encoding, problems)}
    splits = {row.cells["name"]: split_name(row.cells["split"]) for row in rows}
    for names, what in (splits.keys() - labels.keys(), "sentence"), (labels.keys() - splits.keys(), "split"):
        if names:
            problems.warn(
                str(table), f"{len(names)} clips have no {what} and are left out, such as {min(names)}."
            )
    for name, row in labels.items():
        if name in splits:
            signer = name.partition("_")[2].partition("_")[0]
            text, gloss = "".join(row.cells["char"].split()), row.cells["gloss"]
            clip = make_clip(row.origin, splits[name] or None, id=name, text=text, signer=signer, gloss=gloss)
            yield ClipRef(clip, f"frames_512x512/{name}")


def _csl_labels(folder: Path, encoding: str | None, problems: Problems) -> list[Row]:
    """With the columns name, char and gloss."""
    if (folder / "video_map.txt").is_file():
        columns = Columns(["name", "char", "gloss"])
        return read_table(folder / "video_map.txt", columns, problems, encoding=encoding, quoted=False)
    if (pickled := folder / "csl2020ct_v2.pkl").is_file():
        keys = {"name": "name", "char": "label_char", "gloss": "label_gloss"}
        return [
            Row(f"{pickled}, entry {number}", {name: entry.fields.get(key, "") for name, key in keys.items()})
            for number, entry in enumerate(read_entries(pickled), 1)
        ]
    raise SigntokError(f"{folder} has neither video_map.txt nor csl2020ct_v2.pkl. Copy one from the release.")


RELEASES = (
    Release(r"PHOENIX-2014-T\.(train|dev|test)\.corpus\.csv", _phoenix, None, ("annotations", "manual")),
    Release(
        r"how2sign_realigned_(train|val|test)\.csv", _how2sign, 24.0, ("text", "en", "raw_text", "re_aligned")
    ),
    Release(r"split_1\.txt", _csl_daily, 30.0, ("sentence_label",)),
)
