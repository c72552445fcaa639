"""Sets of labelled hand images: a table, a folder for each class, or a One Million Hands index."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from signtok.core import Problems, SigntokError, file_digest, log, raise_all
from signtok.core.files import PICTURES
from signtok.core.text_files import noting_guesses, read_text
from signtok.corpora.copies import DIGITS
from signtok.corpora.disk import CORPUS_TABLES, locate, walk
from signtok.corpora.header import Columns, tidy
from signtok.corpora.releases import RELEASES
from signtok.corpora.splits import split_name
from signtok.corpora.table import read_table
from signtok.subtitles.read import SUBTITLES

JUNK = "junk"  # The class of frames that show none of the shapes.
_MILLION_HANDS = """
1 2 3 3_hook 4 5 6 7 8 a b b_nothumb b_thumb cbaby obaby by c d e f f_open fly fly_nothumb g h h_hook h_thumb
i jesus k l_hook middle m n o index index_flex index_hook pincet ital ital_thumb ital_nothumb ital_open r s
write spoon t v v_flex v_hook v_thumb w y ae ae_thumb pincet_double obaby_double m2 jesus_thumb
"""
MILLION_HANDS_CLASSES = (JUNK, *_MILLION_HANDS.split())
SOURCES = ("danish", "nz", "ph2014")
_TRAINING_ROOT = "danish_nz_ph2014/"


@dataclass(frozen=True, slots=True)
class HandImage:
    path: str  # A million Path objects would take half a gigabyte.
    label: str
    source: Path
    row: int = 0
    split: str | None = None

    @property
    def origin(self) -> str:
        return f"{self.source}, row {self.row}" if self.row else str(self.source)


def read_images(path: Path, sources: Sequence[str] | None = None, labelled: bool = True) -> list[HandImage]:
    """`sources` filters a One Million Hands index. Unless `labelled`, no label is read."""
    if path.is_dir() and (path / "labels.csv").is_file():
        path = path / "labels.csv"
    if path.is_dir():
        images = list(_from_folders(path, labelled))
    elif path.is_file() and _is_index(path):
        images = list(_from_index(path, sources, labelled))
    else:
        images = _from_table(path, labelled)
    if not images:
        raise SigntokError(
            f"{path} has no images{f' from {list(sources)}' if sources else ''}. Name a table with the "
            "columns 'image' and 'label', a folder with a folder for each class, "
            "or a One Million Hands index."
        )
    return images


def image_hashes(images: Sequence[HandImage]) -> list[str]:
    """What each is known by. It is empty for one that cannot be read, which is reported when it is needed."""
    paths = (Path(image.path) for image in images)
    return [file_digest(one)[:DIGITS] if one.is_file() and os.access(one, os.R_OK) else "" for one in paths]


def is_image_set(path: Path) -> bool:
    """Otherwise it is taken for a corpus of videos."""
    if path.is_dir():
        if (path / "labels.csv").is_file():
            return True
        files = walk(path)
        has_annotations = any(file.suffix.lower() in (*CORPUS_TABLES, *SUBTITLES) for file in files)
        return not (has_annotations or any(one.tables(files) for one in RELEASES)) and any(_pictures(path))
    with suppress(SigntokError), noting_guesses(lambda _: None):  # Both are reported when it is read.
        return path.is_file() and (_is_index(path) or bool(read_table(path, Columns(["image"]), Problems())))
    return False


def _from_table(path: Path, labelled: bool) -> list[HandImage]:
    required = ["image", "label"] if labelled else ["image"]
    rows = read_table(path, Columns(required, ["signer", "split"]))
    empty = [(row, name) for row in rows for name in required if not row.cells[name]]
    raise_all([f"{row.origin}: '{name}' is empty. Fill it in, or remove the row." for row, name in empty])
    spellings: dict[str, str] = {}
    for label in dict.fromkeys(tidy(row.cells["label"]) for row in rows if labelled):
        first = spellings.setdefault(unicodedata.normalize("NFKC", label).lower().rstrip("."), label)
        if first != label:  # Some notations do tell shapes apart by case.
            message = f"'{first}' and '{label}' count as two classes. If they are one, spell them alike."
            log.warning("%s: %s", path, message)
    return [
        HandImage(
            str(locate(path.parent, row.cells["image"])),
            tidy(row.cells["label"]) if labelled else "",
            path,
            int(row.origin.rpartition(" ")[2]),
            split_name(row.cells["split"]) if row.cells.get("split") else None,
        )
        for row in rows
    ]


def _pictures(folder: Path) -> Iterator[Path]:
    for file in sorted(folder.rglob("*")):
        hidden = any(part[0] == "." for part in file.relative_to(folder).parts)
        if file.suffix.lower() in PICTURES and not hidden:
            yield file


def _from_folders(folder: Path, labelled: bool) -> Iterator[HandImage]:
    for file in _pictures(folder):
        label, *inside = file.relative_to(folder).parts
        if labelled and not inside:
            raise SigntokError(f"{file} is in no class's folder. Move it into one, or out of the set.")
        yield HandImage(str(file), tidy(label) if labelled else "", folder)


def _is_index(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(re.match(rb"\s*[^,;\t\n]+\.png[^\s,;]*\s\w+\s*$", file.readline(1000)))


def _from_index(path: Path, sources: Sequence[str] | None, labelled: bool) -> Iterator[HandImage]:
    if unknown := set(sources or ()) - set(SOURCES):
        raise SigntokError(f"'{min(unknown)}' is no source of {path}. Choose from: {', '.join(SOURCES)}.")
    lines = [line.strip().rpartition(" ") for line in read_text(path).splitlines()]
    # Some names are numbers too, so only the whole file can tell which it holds.
    numbered = "annotations" not in path.name and all(label.isdecimal() for _, _, label in lines if label)
    # The training index lies beside or inside the folder that its paths pass through.
    root = next((one for one in path.resolve().parents if (one / _TRAINING_ROOT).is_dir()), path.parent)
    for row, (name, _, label) in enumerate(lines, 1):
        _, found, rest = name.partition(_TRAINING_ROOT)
        if not label or (sources and _source(rest or name) not in sources):
            continue
        if not name or (numbered and int(label) >= len(MILLION_HANDS_CLASSES)):
            raise SigntokError(
                f"{path}, row {row}: expected a path and a class from 0 to 60. Correct the row."
            )
        file = f"{root}/{found}{rest}" if found else f"{path.parent}/{name}"
        if "*" in file and not os.path.exists(file):  # noqa: PTH110
            file = file.replace("*", "_")  # As Windows unpacks it.
        label = MILLION_HANDS_CLASSES[int(label)] if numbered else label
        yield HandImage(file, label if labelled else "", path, row)


def _source(name: str) -> str:
    if re.search("phoenix|ph2014", name, re.IGNORECASE):
        return "ph2014"
    return "danish" if "danish" in name.lower() else "nz"
