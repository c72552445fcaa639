"""A decoded frame as a player shows it: upright, with square pixels, and always of one size."""

from dataclasses import dataclass

import av
import cv2
import numpy as np


@dataclass(frozen=True)
class Display:
    coded: tuple[int, int]  # The first frame's width and height.
    width: int  # With square pixels, before any turn.
    transposed: bool = False
    flips: tuple[int, ...] = ()  # Axes that are reversed after that.

    @classmethod
    def of(cls, first: av.VideoFrame, stream: av.VideoStream) -> Display:
        coded = first.width, first.height
        width = max(1, round(first.width * (stream.sample_aspect_ratio or 1)))
        matrix = first.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls(coded, width)
        # It takes (x, y) to (a x + c y, b x + d y). The nearest quarter turn is used.
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        transposed = abs(b) > abs(a)
        signs = (b, c) if transposed else (d, a)
        return cls(coded, width, transposed, tuple(axis for axis in (0, 1) if signs[axis] < 0))

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return (self.coded[1], self.width) if self.transposed else (self.width, self.coded[1])

    @property
    def is_mirrored(self) -> bool:
        return (self.transposed + len(self.flips)) % 2 == 1

    def show(self, image: np.ndarray, is_interlaced: bool, pixel_aspect: float) -> np.ndarray:
        """image: (height, width, 3). `pixel_aspect` counts only where the frames' size has changed."""
        height, width = image.shape[:2]
        canvas = size = self.width, self.coded[1]
        if (width, height) != self.coded:
            scale = min(canvas[0] / (width * pixel_aspect), canvas[1] / height)
            size = max(1, round(width * pixel_aspect * scale)), max(1, round(height * scale))
        if is_interlaced:
            image = image[::2]  # One field: both together would comb a moving hand.
        if image.shape[1::-1] != size:
            shrinks = size[1] < len(image)
            image = cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
        if size != canvas:  # Black bars, so that hands keep their shape.
            across, down = canvas[0] - size[0], canvas[1] - size[1]
            bars = down // 2, down - down // 2, across // 2, across - across // 2
            image = cv2.copyMakeBorder(image, *bars, cv2.BORDER_CONSTANT)
        if self.transposed:
            image = cv2.transpose(image)
        return cv2.flip(image, -1 if self.flips[1:] else self.flips[0]) if self.flips else image
