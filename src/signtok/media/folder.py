"""A folder of pictures as a video."""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from signtok.core.errors import SigntokError
from signtok.core.files import PICTURES
from signtok.core.limits import UNSTATED_FPS, check_pixels, too_many_pixels


class FrameFolder:
    def __init__(self, path: Path, rate: float | None = None) -> None:
        self.path, self.fps = path, rate or UNSTATED_FPS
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
    data = path.read_bytes()
    try:
        # OpenCV cannot tell a picture's size without decoding it.
        with Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "BMP", "WEBP", "TIFF"]) as header:
            check_pixels(path, *header.size)
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    except Image.DecompressionBombError as error:
        raise too_many_pixels(path) from error
    except (OSError, ValueError, cv2.error):
        image = None
    if image is None:
        raise SigntokError(f"{path} is not a readable picture. Replace it or remove it.")
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
