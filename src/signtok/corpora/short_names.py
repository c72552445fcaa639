"""Files that a table names without their folder or suffix."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from signtok.core import Clip, SigntokError
from signtok.corpora.disk import KINDS, SIGNING, Kind, walk
from signtok.corpora.signing import FileIndex, single_match


def resolve_short_names(clips: Sequence[Clip], folder: Path, place: Path) -> list[Clip]:
    """The clips' paths start from `folder`. Those that lead nowhere are looked for in `place`."""
    clips, index = list(clips), None
    columns = [kind for kind in KINDS if any(getattr(clip, kind) for clip in clips)]
    for column in columns:
        if names := _short_names(clips, column, folder):
            index = index or FileIndex(walk(place))
            found = {at: _find(index, clips[at], name) for at, name in names.items()}
            # As in a release, a lone column gets the kind of signing that most clips have.
            counts = Counter(kind for files, _ in found.values() for kind in files)
            is_free = len(columns) == 1 and len(names) == len(clips)
            kind = max((column, *KINDS), key=counts.__getitem__) if is_free else column
            for at, (files, clip) in found.items():
                if kind in files:
                    clips[at] = _with_file(clip, column, kind, files[kind])
    return clips


def _short_names(clips: Sequence[Clip], column: Kind, folder: Path) -> dict[int, str]:
    """Where some paths are whole, another with a suffix is missing, and is not looked for elsewhere."""
    paths = {at: path for at, clip in enumerate(clips) if (path := getattr(clip, column))}
    absent = {at: path for at, path in paths.items() if not os.path.exists(path)}  # noqa: PTH110
    return {
        at: path.relative_to(folder).as_posix()
        for at, path in absent.items()
        if path.is_relative_to(folder) and (len(absent) == len(paths) or path.suffix.lower() not in SIGNING)
    }


def _find(index: FileIndex, clip: Clip, name: str) -> tuple[dict[Kind, list[Path]], Clip]:
    """Every folder in the name must match. Without the recording, a file named by the id is the cut clip."""
    suffix = Path(name).suffix.lower()
    files = index.find(name, name.count("/") + 1)
    if not files and suffix not in SIGNING and clip.end and (files := index.find(clip.id)):
        return files, replace(clip, start=None, end=None, box=None)
    alike = {kind: [one for one in some if one.suffix.lower() == suffix] for kind, some in files.items()}
    return {kind: alike[kind] or files[kind] for kind in files}, clip


def _with_file(clip: Clip, column: Kind, kind: Kind, files: Sequence[Path]) -> Clip:
    try:
        return replace(clip, **{column: None, kind: single_match(files)})  # type: ignore[arg-type]
    except SigntokError as error:  # Scoring needs no file.
        return replace(clip, missing=str(error))
