"""A clip's frames as a stream: upright, at a fixed rate, within its time range and box."""

import math
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from signtok.core import Box, Clip, SigntokError
from signtok.core.timing import check_range
from signtok.media.frame_list import FrameList, open_folder
from signtok.media.video import VideoFile


@dataclass(frozen=True)
class VideoInfo:
    """The size is that of the upright picture, without any box. `seconds` covers the clip's range."""

    width: int
    height: int
    fps: float
    seconds: float


def probe(clip: Clip) -> VideoInfo:
    """So that a bad file or range is known before long work starts."""
    source = _open(clip)
    check_range(clip, clip.video or Path(clip.id), source.seconds)
    width, height = source.size()
    box_pixels(clip.box, width, height)
    return VideoInfo(width, height, source.fps, min(clip.end or math.inf, source.seconds) - (clip.start or 0))


def read_frames(clip: Clip, fps: float) -> Generator[np.ndarray]:
    """RGB frames (height, width, 3), uint8. A frame that is shown twice is the same object twice."""
    start, end, count = clip.start or 0.0, clip.end or math.inf, 0
    with closing(_open(clip).frames(start)) as frames:
        for until, decode in frames:
            image = None
            while start + count / fps < min(until, end) - 1e-6:
                if image is None:
                    image = decode()
                    left, top, right, bottom = box_pixels(clip.box, image.shape[1], image.shape[0])
                    image = np.ascontiguousarray(image[top:bottom, left:right])
                count += 1
                yield image
            if until >= end:
                break
    if not count:
        raise SigntokError(
            f"{clip.video or clip.id} has no frames from {start:g} s on. Check the file and the times."
        )


def box_pixels(box: Box | None, width: int, height: int) -> tuple[int, int, int, int]:
    if box is None:
        return 0, 0, width, height
    scale = (width, height) * 2 if max(box) <= 1 else 1
    left, top, right, bottom = np.minimum(np.multiply(box, scale).round(), (width, height) * 2).astype(int)
    if min(right - left, bottom - top) < 8:
        raise SigntokError(
            f"The box {','.join(f'{value:g}' for value in box)} leaves nothing of the "
            f"{width}x{height} picture. Give left,top,right,bottom inside it."
        )
    return int(left), int(top), int(right), int(bottom)


def _open(clip: Clip) -> VideoFile | FrameList:
    if clip.frames is not None:
        return FrameList(clip.frames, np.asarray, clip.rate)
    clip.require_signing()
    assert clip.video is not None
    return (open_folder if clip.video.is_dir() else VideoFile)(clip.video, clip.rate)
