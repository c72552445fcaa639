"""Evenly spaced pictures as a video: the files of a folder, or arrays in memory."""

import re
from collections.abc import Callable, Generator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from signtok.core import SigntokError
from signtok.core.files import PICTURES
from signtok.core.limits import DEFAULT_FPS
from signtok.core.stamps import change_stamp
from signtok.media.photo import read_photo


class FrameList:
    def __init__(self, items: Sequence[Any], read: Callable[[Any], np.ndarray], rate: float | None) -> None:
        self.items, self.read, self.fps = items, read, rate or DEFAULT_FPS
        self.seconds = len(items) / self.fps

    def size(self) -> tuple[int, int]:
        height, width = self.read(self.items[0]).shape[:2]
        return width, height

    def frames(self, start: float) -> Generator[tuple[float, Callable[[], np.ndarray]]]:
        """Each frame's decoder, with the time until which it is the nearest frame."""
        for number in range(max(int(start * self.fps), 1), len(self.items) + 1):
            until = self.seconds if number == len(self.items) else (number - 0.5) / self.fps
            yield until, partial(self.read, self.items[number - 1])


def open_folder(path: Path, rate: float | None) -> FrameList:
    if not (files := _pictures(path, change_stamp(path))):
        raise SigntokError(f"{path} holds no pictures. Name a video file, or a folder of PNG or JPEG frames.")
    return FrameList(files, read_photo, rate)


@lru_cache(maxsize=16)  # A recording has many cues.
def _pictures(folder: Path, _stamp: str) -> list[Path]:
    files = [file for file in folder.iterdir() if file.suffix.lower() in PICTURES and file.name[0] != "."]
    # Padding the numbers puts frame2 before frame10.
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda run: run[0].zfill(20), file.name))
