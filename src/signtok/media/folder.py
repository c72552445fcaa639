"""A folder of pictures as a video."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from signtok.core.errors import SigntokError

PICTURES = {".png", ".jpg", ".jpeg", ".bmp", ".webp", ".tif", ".tiff"}


class FrameFolder:
    fps = 25.0  # A folder records no rate.

    def __init__(self, path: Path) -> None:
        self.path = path
        files = [file for file in path.iterdir() if file.suffix.lower() in PICTURES and file.name[0] != "."]
        # Padding the numbers puts frame2 before frame10.
        self.files = sorted(files, key=lambda file: re.sub(r"\d+", lambda run: run[0].zfill(20), file.name))
        if not files:
            raise SigntokError(
                f"{path} holds no pictures. Name a video file, or a folder of PNG or JPEG frames."
            )
        self.seconds = len(files) / self.fps

    def frames(self, start: float) -> Iterator[tuple[float, Callable[[], np.ndarray]]]:
        """Each frame's decoder, with the time until which it is the nearest frame."""
        for number, file in enumerate(self.files, 1):
            until = self.seconds if number == len(self.files) else (number - 0.5) / self.fps
            yield until, partial(read_picture, file)

    def close(self) -> None:
        """Nothing stays open."""


def read_picture(path: Path) -> np.ndarray:
    data = np.fromfile(path, np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_COLOR) if len(data) else None
    if image is None:
        raise SigntokError(f"{path} is not a readable picture. Replace it or remove it.")
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
