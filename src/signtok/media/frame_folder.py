"""A folder of pictures as a video."""

import re
from collections.abc import Generator
from functools import lru_cache, partial
from pathlib import Path

from signtok.core.errors import SigntokError
from signtok.core.files import PICTURES
from signtok.core.limits import UNSTATED_FPS
from signtok.core.stamps import change_stamp
from signtok.media.photo import read_photo
from signtok.media.video import Decoder


class FrameFolder:
    def __init__(self, path: Path, rate: float | None = None) -> None:
        self.path, self.fps = path, rate or UNSTATED_FPS
        self.files = _pictures(path, change_stamp(path))
        if not self.files:
            raise SigntokError(
                f"{path} holds no pictures. Name a video file, or a folder of PNG or JPEG frames."
            )
        self.seconds = len(self.files) / self.fps

    def size(self) -> tuple[int, int]:
        height, width = read_photo(self.files[0]).shape[:2]
        return width, height

    def frames(self, start: float) -> Generator[tuple[float, Decoder], None, None]:
        """Each frame's decoder, with the time until which it is the nearest frame."""
        for number in range(max(int(start * self.fps), 1), len(self.files) + 1):
            until = self.seconds if number == len(self.files) else (number - 0.5) / self.fps
            yield until, partial(read_photo, self.files[number - 1])


@lru_cache(maxsize=16)  # A recording has many cues.
def _pictures(folder: Path, _stamp: str) -> list[Path]:
    files = [file for file in folder.iterdir() if file.suffix.lower() in PICTURES and file.name[0] != "."]
    # Padding the numbers puts frame2 before frame10.
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda run: run[0].zfill(20), file.name))
