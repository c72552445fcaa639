"""The label files of WLASL and MS-ASL, whose times and boxes refer to the videos as they were downloaded."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from signtok.core import Box, Clip, Problems, SigntokError
from signtok.core.timing import parse_range
from signtok.corpora.disk import KINDS, video_info
from signtok.corpora.rows import timed_name
from signtok.corpora.signing import ClipRef, FileIndex, attach_signing, make_clip
from signtok.corpora.splits import split_in_name, split_name
from signtok.corpora.table import Row

if TYPE_CHECKING:
    from signtok.media import VideoInfo

WLASL_FPS = 25.0


class Label(NamedTuple):
    clip: Clip
    cut_name: str | None  # That of the clip's own file, where the release has one.
    raw_names: list[str]  # Those that the download may have, the likeliest first.
    aspect: float | None = None  # The width over the height of the picture that the box is in.


def is_word_list(cells: Mapping[str, str]) -> bool:
    """Others have such keys too, but name their files as signtok's own tables do."""
    is_msasl = {"text", "start_time", "end_time", "signer_id"} <= cells.keys()
    names_no_file = cells.keys().isdisjoint(KINDS)
    return (is_msasl and "fps" in cells) or ((is_msasl or _is_wlasl(cells)) and names_no_file)


def word_clips(
    tables: Mapping[Path, Sequence[Row]], files: Sequence[Path], place: Path, problems: Problems
) -> list[Clip]:
    """`files` are those of `place`."""
    rows = [(row, split_in_name(table)) for table in tables for row in tables[table]]
    labels, addresses = [], defaultdict(set)
    for row, _ in rows:
        addresses[row.cells.get("file")].add(_youtube_id(row.cells))
    for row, split in rows:
        title_is_unique = len(addresses[row.cells.get("file")]) == 1
        with problems.at(row.origin):
            labels.append(_wlasl(row) if _is_wlasl(row.cells) else _msasl(row, split, title_is_unique))
    index, info_of = FileIndex(files), cache(video_info)
    names = [next(filter(index.find, filter(None, [one.cut_name, *one.raw_names])), "") for one in labels]
    wanted = [ClipRef(one.clip, name, name) for one, name in zip(labels, names, strict=True)]
    clips = attach_signing(wanted, files, place)
    return [
        _cut_once(clip, one, name == one.cut_name, info_of)
        for clip, one, name in zip(clips, labels, names, strict=True)
    ]


def _is_wlasl(cells: Mapping[str, str]) -> bool:
    return {"instances", "gloss", "video_id"} <= cells.keys()


def _wlasl(row: Row) -> Label:
    """Frames count from 1, and -1 is an open end. The box is in pixels of a size that is not stated."""
    cells = row.cells
    first, last = _number(cells, "frame_start", 1), _number(cells, "frame_end", -1)
    fps = _number(cells, "fps", WLASL_FPS)
    if fps <= 0:
        raise SigntokError(f"'fps' is {fps:g}. Write the frames a second.")
    start, end = max(first - 1, 0) / fps or None, last / fps if last > 0 else None
    split = split_name(cells.get("split", "")) or None
    name, signer = cells["video_id"], cells.get("signer_id", "")
    clip = make_clip(row.origin, split, start, end, id=name, text=cells["gloss"], signer=signer)
    return Label(clip, f"videos/{name}", [f"raw_videos_mp4/{one}" for one in [_youtube_id(cells)] if one])


def _msasl(row: Row, split: str | None, title_is_unique: bool) -> Label:
    """`file` is the download's title. The box is top, left, bottom and right, in fractions."""
    cells = row.cells
    start, end = parse_range(cells["start_time"], cells["end_time"])
    title = cells.get("file") if title_is_unique else None
    names = [one for one in (cells.get("video"), _youtube_id(cells), title) if one]
    name = timed_name(names[0], start, end) if names else ""
    clip = make_clip(row.origin, split, start, end, id=name, text=cells["text"], signer=cells["signer_id"])
    if cells.get("box"):
        # Detected boxes may reach past the picture.
        inside = re.sub(r"(?<!\S)-\S+", "0", cells["box"])
        top, left, bottom, right = (min(side, 1.0) for side in Box.parse(inside))
        clip = replace(clip, box=Box(left, top, right, bottom))
    width, height = _number(cells, "width", 0), _number(cells, "height", 0)
    return Label(clip, None, names, width / height if width and height else None)


def _cut_once(
    clip: Clip, label: Label, has_cut_name: bool, info_of: Callable[[Path], VideoInfo | None]
) -> Clip:
    """People keep these videos both whole and cut, under either name, so the length tells which."""
    if clip.missing or not (clip.start or clip.end or clip.box):
        return clip
    is_cut, is_cropped = has_cut_name, True
    if clip.video and (video := info_of(clip.video)):
        start, end = clip.start or 0.0, clip.end or math.inf
        if clip.end:
            is_cut = video.seconds < min(end - start / 2, 1.25 * (end - start) + 1)
        else:
            is_cut = has_cut_name and video.seconds <= start
        reshaped = label.aspect and not math.isclose(video.width / video.height, label.aspect, rel_tol=0.03)
        is_cropped = bool(reshaped) if label.aspect else is_cut
    clip = replace(clip, box=None) if is_cropped else clip
    return replace(clip, start=None, end=None) if is_cut else clip


def _youtube_id(cells: Mapping[str, str]) -> str | None:
    found = re.search(
        r"(?:youtu\.be/|youtube\.com/(?:embed/|.*?\bv=))([\w-]{11})", cells.get("url", "")[:500]
    )
    return found[1] if found else None


def _number(cells: Mapping[str, str], name: str, default: float) -> float:
    with suppress(ValueError):
        if abs(number := float(cells.get(name) or default)) < 1e9:
            return number
    raise SigntokError(f"'{name}' is '{cells[name]}'. Write a number.")
