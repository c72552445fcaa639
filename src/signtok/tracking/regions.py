"""Square, rotated regions of a picture, and the crops that they give. Pixels, with y down."""

import math
from typing import NamedTuple

import cv2
import numpy as np

UP = math.pi / 2


class Region(NamedTuple):
    x: float
    y: float
    side: float
    angle: float = 0.0

    @classmethod
    def whole(cls, image: np.ndarray) -> Region:
        height, width = image.shape[:2]
        return cls(width / 2, height / 2, max(width, height))

    @classmethod
    def aligned(cls, centre: np.ndarray, edge: np.ndarray, direction: float = UP) -> Region:
        """Around `centre`, reaching `edge`, and rotated so that `edge` lies in `direction`."""
        side = 2 * math.dist(centre[:2], edge[:2])
        return cls(float(centre[0]), float(centre[1]), side, angle_to(centre, edge, direction))

    @classmethod
    def enclosing(cls, points: np.ndarray, angle: float, lift: float = 0.0) -> Region:
        """Around the points' rotated bounding box, moved up by `lift` of that box's height."""
        axes = rotation(angle)
        rotated = points[:, :2] @ axes
        low, high = rotated.min(axis=0), rotated.max(axis=0)
        x, y = axes @ ((low + high) / 2)
        return cls(float(x), float(y), float((high - low).max()), angle).lifted(lift * (high - low)[1])

    def lifted(self, distance: float) -> Region:
        x, y = self.x + distance * math.sin(self.angle), self.y - distance * math.cos(self.angle)
        return self._replace(x=float(x), y=float(y))

    def scaled(self, factor: float) -> Region:
        return self._replace(side=self.side * factor)

    def distance(self, other: Region) -> float:
        """Between the centres, in sides of the larger."""
        return math.dist(self[:2], other[:2]) / max(self.side, other.side, 1e-6)

    def matrix(self, size: int, flip: bool = False) -> np.ndarray:
        """(2, 3): from the pixels of a crop of this size to those of the picture."""
        cos, sin = self.side * math.cos(self.angle), self.side * math.sin(self.angle)
        across_x, across_y = (-cos, -sin) if flip else (cos, sin)
        to_x = [across_x / size, -sin / size, self.x - (across_x - sin) / 2]
        to_y = [across_y / size, cos / size, self.y - (across_y + cos) / 2]
        return np.array([to_x, to_y])

    def crop(self, image: np.ndarray, size: int, flip: bool = False, pad: bool = False) -> np.ndarray:
        return affine_crop(image, self.matrix(size, flip), size, pad)

    def project(self, points: np.ndarray, size: int, flip: bool = False) -> np.ndarray:
        """Points (count, 2 or 3) of a crop, as points of the picture."""
        matrix = self.matrix(size, flip)
        projected = points * np.float32(self.side / size)
        projected[:, :2] = points[:, :2] @ matrix[:, :2].T + matrix[:, 2]
        return projected


def affine_crop(image: np.ndarray, matrix: np.ndarray, size: int, pad: bool = False) -> np.ndarray:
    """`matrix` (2, 3) maps the crop to the picture. Outside it, edge pixels repeat, or are black if `pad`."""
    border = cv2.BORDER_CONSTANT if pad else cv2.BORDER_REPLICATE
    return cv2.warpAffine(image, matrix, (size, size), None, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, border)


def angle_to(start: np.ndarray, end: np.ndarray, direction: float) -> float:
    """The angle of a region in which the line from `start` to `end` points in `direction`."""
    return math.remainder(direction - math.atan2(start[1] - end[1], end[0] - start[0]), math.tau)


def rotation(angle: float) -> np.ndarray:
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


def inside(point: np.ndarray, image: np.ndarray, margin: float = 0.0) -> bool:
    return -margin <= point[0] < image.shape[1] + margin and -margin <= point[1] < image.shape[0] + margin


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(logits, -50, 50)))
