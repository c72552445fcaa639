"""What a user names as an input, as a clip."""

import glob
import itertools
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np

from signtok.core import Box, Clip, SigntokError
from signtok.core.limits import MAX_CLIP_SECONDS
from signtok.core.timing import check_order, checked_rate, parse_time
from signtok.corpora.disk import kind_of
from signtok.corpora.keypoints.layout import Layout

InputLike = str | Path | np.ndarray | Iterable[np.ndarray]


class InputOptions(TypedDict, total=False):
    """Which part of an input to read, and what it does not say about itself."""

    start: float | str | None
    end: float | str | None
    box: str | Sequence[float] | None
    rate: float | None
    fps: float | None  # The rate of frames that are given as arrays.
    layout: str | None


def expanded(sources: str | Path | Iterable[str | Path]) -> list[str | Path]:
    """With the files that * and ? stand for, which Windows's shells leave to the program."""
    found: list[str | Path] = []
    for source in [sources] if isinstance(sources, str | Path) else sources:
        pattern = str(source).replace("[", "[[]")  # Brackets are common in the names of videos.
        found += [source] if os.path.lexists(source) else sorted(glob.glob(pattern)) or [source]  # noqa: PTH207
    return found


def clip_template(**options: Unpack[InputOptions]) -> Clip:
    """A clip that has the checked options, and no signing yet."""
    if unknown := options.keys() - InputOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    times, box = (options.get("start"), options.get("end")), options.get("box")
    start, end = (None if time is None else parse_time(str(time)) for time in times)
    check_order(start, end)
    box = None if box is None else Box.parse(box if isinstance(box, str) else ",".join(map(str, box)))
    rate = checked_rate(options.get("fps") if options.get("rate") is None else options["rate"])
    return Clip(id="", start=start, end=end, box=box, rate=rate, layout=options.get("layout"))


def clip_of(source: InputLike, template: Clip, wants_keypoints: bool = False) -> Clip:
    """Frames in memory, keypoints, a .npy array, or else a video or folder of frames.

    An array is keypoints too if it has HRNet's shape or a layout, or if those are wanted.
    """
    if not isinstance(source, str | os.PathLike):
        return _clip_of_frames(source, template)
    path = Path(source)
    features = path if path.suffix.lower() == ".npy" else None  # HRNet's points can also be features.
    kind = "pose" if features and (template.layout or wants_keypoints) else kind_of(path)
    clip = replace(template, id=str(source), features=features, layout=None)
    return with_layout(clip.with_file(kind, path), template.layout)


def _clip_of_frames(source: Any, template: Clip) -> Clip:
    if not template.rate:
        raise SigntokError("Frames in memory have no rate of their own. Give it, as in fps=25.")
    if isinstance(source, Iterator):  # A reader may fill one buffer again and again, and may never end.
        last = min(template.end or math.inf, (template.start or 0) + MAX_CLIP_SECONDS)
        source = map(np.array, itertools.islice(source, math.ceil((last + 1) * template.rate)))
    frames = list(map(np.asarray, source))
    if not frames:
        raise SigntokError("There are no frames. Give at least one.")
    for number, frame in enumerate(frames):
        if frame.dtype != np.uint8 or frame.shape != (*frames[0].shape[:2], 3) or not frame.size:
            raise SigntokError(
                f"Frame {number} is {frame.dtype} of shape {frame.shape}. "
                "Give RGB frames of one size, as uint8 of shape (height, width, 3)."
            )
    return replace(template, id="<frames>", frames=frames, layout=None)


def with_layout(clip: Clip, layout: str | None) -> Clip:
    """A layout says that an array holds keypoints, though it may have been found as features."""
    Layout.parse(layout)
    if not layout or not (clip.pose or clip.features):
        return clip
    if not clip.pose:
        clip = replace(clip, pose=clip.features, features=None)
    return replace(clip, layout=layout)
