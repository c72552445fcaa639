"""The pictures that image networks see. Photos for training and frames of video are framed alike here."""

from typing import NamedTuple

import cv2
import numpy as np

from signtok.tracking.hand import LEFT
from signtok.tracking.regions import Region, affine_crop

VERSION = 1  # Raise it with any change to the pictures, and keep the old one for saved models.
CROP_SCALE = 0.85  # Of the tracker's own crops, which leave room for the hand to move.


class Framing(NamedTuple):
    """An axis-aligned square: which way a hand points is part of its sign. Side 0 means no hand."""

    x: float
    y: float
    side: float
    mirrored: float = 0.0  # 1 for a left hand.

    @classmethod
    def of_hand(cls, region: Region, side: int) -> Framing:
        return cls(region.x, region.y, CROP_SCALE * region.side, float(side == LEFT))

    def cut(self, image: np.ndarray, size: int, warp: np.ndarray | None = None) -> np.ndarray:
        """(size, size, 3). `warp` (2, 3) moves the square about its centre, in units of its side."""
        if not self.side:
            return np.zeros((size, size, 3), np.uint8)
        # Sampling a large hand straight down to size would alias.
        sampled = size * int(np.clip(round(self.side / size), 1, 4))
        matrix = (np.eye(2, 3) if warp is None else warp) * self.side
        matrix[0] *= -1 if self.mirrored else 1
        matrix[:, :2] /= sampled
        matrix[:, 2] += (self.x, self.y) - matrix[:, :2].sum(axis=1) * (sampled - 1) / 2
        return shrink(affine_crop(image, matrix, sampled), size)


def shrink(image: np.ndarray, size: int) -> np.ndarray:
    """To a square, whatever its shape."""
    while min(image.shape[:2]) >= 2 * size:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return image if image.shape[:2] == (size, size) else cv2.resize(image, (size, size))
