"""What lies in a folder, and which kind of signing a file holds."""

import itertools
import os
import re
import unicodedata
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from signtok.core import Clip, SigntokError
from signtok.core.files import PICTURES
from signtok.corpora.arrays import is_hrnet, shape_of
from signtok.corpora.keypoints.npy import is_frame
from signtok.subtitles.read import SUBTITLES

if TYPE_CHECKING:
    from signtok.media import VideoInfo

Kind = Literal["video", "pose", "features"]

KINDS: tuple[Kind, ...] = ("video", "pose", "features")
VIDEOS = {
    *(".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".gif", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts"),
    *(".flv", ".wmv", ".ogv", ".mxf", ".dv", ".3gp"),
}
SIGNING = {*VIDEOS, ".pose", ".npy"}
_DELIMITED = (".csv", ".tsv")
CORPUS_TABLES = (*_DELIMITED, ".xlsx")
TABLES = (*_DELIMITED, ".txt")  # Of keypoints, with a row for each frame.
PICKLES = (".pkl", ".pickle")
OPENPOSE_ENDING = "_keypoints.json"
MAX_DEPTH = 8  # Folders below the one that the user names.
MAX_SAMPLED_ENTRIES = 32  # Entries that tell a clip's folder from others; a release has a million frames.


def kind_of(path: Path) -> Kind:
    suffix = path.suffix.lower()
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        return _clip_folder_kind(path) or "video"
    if suffix == ".npy":
        return "pose" if is_hrnet(shape_of(path)) else "features"
    return "pose" if suffix in (".pose", *TABLES, *PICKLES) else "video"


def is_signing(path: Path) -> bool:
    """Of what `walk` found. Pickles hold many things, and one of keypoints says so in its first keys."""
    if path.suffix.lower() in PICKLES and os.access(path, os.R_OK) and path.is_file():
        with path.open("rb") as file:
            return bool(re.search(rb"keypoints|scores", file.read(1000)))
    return path.suffix.lower() in SIGNING or path.is_dir()


def holds_frame_arrays(folder: Path) -> bool:
    """Whether it has one .npy file for each frame of a clip, and not one for each clip."""
    names = [entry.name for entry in _first_entries(folder) if entry.name.endswith(".npy")]
    shapes = [shape for name in names[:3] if (shape := shape_of(folder / name))]
    return bool(shapes) and all(map(is_frame, shapes)) and all(re.search(r"\d", name) for name in names)


def video_info(path: Path) -> VideoInfo | None:
    """None for an unreadable file. The error is reported, with its row, when the video is read."""
    from signtok.media import probe  # Slow to import.

    try:
        return probe(Clip(id=str(path), video=path))
    except SigntokError:
        return None


def walk(root: Path, max_depth: int = MAX_DEPTH) -> list[Path]:
    """Files, and folders that are one clip each, nearest first. Links are followed; hidden files are not."""
    found, seen, queue = [], set(), deque([(root, 0)] if root.is_dir() else [])
    while queue:
        folder, depth = queue.popleft()
        status = folder.stat()
        identity = (status.st_dev, status.st_ino or folder)
        if identity in seen or not os.access(folder, os.R_OK | os.X_OK):
            continue
        seen.add(identity)
        if depth and _clip_folder_kind(folder):
            found.append(folder)
            continue
        with os.scandir(folder) as entries:
            for entry in sorted(filter(_is_visible, entries), key=lambda entry: entry.name):
                if not os.path.isdir(entry):  # noqa: PTH112 (false for a link in a circle)
                    found.append(folder / entry.name)
                elif depth < max_depth:
                    queue.append((folder / entry.name, depth + 1))
    return found


def locate(folder: Path, name: str) -> Path:
    """macOS and Windows spell accented file names differently; take the spelling that is on disk."""
    name = name.replace("\\", "/")
    if name.isascii():
        return folder / name
    spellings = [folder / name, *(folder / unicodedata.normalize(form, name) for form in ("NFC", "NFD"))]
    return next(filter(os.path.exists, spellings), spellings[0])


def _is_visible(entry: os.DirEntry[str]) -> bool:
    return not entry.name.startswith((".", "__MACOSX", "~$"))


def _first_entries(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return list(itertools.islice(filter(_is_visible, entries), MAX_SAMPLED_ENTRIES))


def _clip_folder_kind(folder: Path) -> Kind | None:
    some = _first_entries(folder)
    suffixes = {"." + entry.name.rpartition(".")[2].lower() for entry in some}
    has_folders = any(entry.is_dir(follow_symlinks=False) for entry in some)
    if has_folders or (suffixes - {".npy"}) & {*SIGNING, *SUBTITLES, ".csv"}:
        return None
    if ".npy" in suffixes:
        return "pose" if holds_frame_arrays(folder) else None
    if any(entry.name.endswith(OPENPOSE_ENDING) for entry in some):
        return "pose"
    return "video" if suffixes & PICTURES else None
