"""A folder for each sign, perhaps below train, dev and test."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from signtok.core import Clip, Problems
from signtok.core.problems import some_of
from signtok.corpora.disk import is_signing, kind_of
from signtok.corpora.header import tidy
from signtok.corpora.splits import SPLITS, split_name

# Folders with only such names are a corpus that has lost its table.
NO_SIGN = re.compile(r"(raw_)?videos?|clips|frames|poses?|keypoints|features|train|dev|test")
SYSTEM_FILES = {"thumbs.db", "desktop.ini", "icon\r"}
MARK = "sign folder"  # A column of each such clip. It says that the text names one sign.


def sign_folder_clips(root: Path, files: Sequence[Path], problems: Problems) -> list[Clip]:
    """`files` are what `walk` found below `root`. Nothing, if they are not sorted into signs."""
    places = {file: file.relative_to(root).parts for file in files if _is_clip(file, root)}
    folders = {file: _below_split(parts)[:-1] for file, parts in places.items()}
    if all(NO_SIGN.fullmatch(split_name(names[0])) for names in folders.values() if len(names) == 1):
        return []
    takes = defaultdict[Path, dict[str, Path]](dict)
    for file, names in folders.items():
        if len(names) != 1:
            problems.error(str(file), "this clip is not directly in a sign's folder. Move it into one.")
        elif re.search("[\ud800-\udfff]", "".join(places[file])):
            problems.error(repr(str(file)), "its name or its folder's is not Unicode. Rename it.")
        else:
            # A video and its keypoints under one name are one clip.
            take, kind = takes[file.with_suffix("")], kind_of(file)
            (takes[file] if kind in take else take)[kind] = file
    _report_unused(root, files, places, problems)
    clips = [_clip(root, own) for own in takes.values()]
    if any(clip.split for clip in clips):
        clips = [replace(clip, split=clip.split or "train") for clip in clips]
    return clips


def _is_clip(file: Path, root: Path) -> bool:
    return is_signing(file) or (file.suffix.lower() in (".csv", ".tsv") and file.parent != root)


def _below_split(parts: tuple[str, ...]) -> tuple[str, ...]:
    """A folder named 'train' that holds clips itself is the sign for a train."""
    return parts[1:] if len(parts) > 2 and split_name(parts[0]) in SPLITS else parts


def _clip(root: Path, files: dict[str, Path]) -> Clip:
    first = files.get("video") or next(iter(files.values()))
    parts, text = first.relative_to(root).parts, tidy(first.parent.name)
    split = split_name(parts[0]) if len(parts) > 2 else None
    columns = {"text": text, MARK: text}
    clip = Clip(id=tidy("/".join(parts)), text=text, split=split, columns=columns, origin=str(first))
    for kind, file in files.items():
        clip = clip.with_file(kind, file)
    return clip


def _report_unused(
    root: Path, files: Sequence[Path], clips: dict[Path, tuple[str, ...]], problems: Problems
) -> None:
    others = [file for file in files if file not in clips and file.parent != root]
    if names := [str(file.relative_to(root)) for file in others if file.name.lower() not in SYSTEM_FILES]:
        problems.warn(
            str(root), f"{len(names)} files are no videos or keypoints, and are not read: {some_of(names)}."
        )
    signs = {file.parent for file in clips} - {root}
    above = {folder.parent for folder in signs}
    beside = {entry for folder in above for entry in folder.iterdir()} - signs - above - clips.keys()
    visible = (entry for entry in beside if not entry.name.startswith((".", "__")))
    if empty := sorted(str(entry.relative_to(root)) for entry in visible if entry.is_dir()):
        problems.warn(str(root), f"{len(empty)} folders hold no clip, and teach no sign: {some_of(empty)}.")
