"""Frame differencing: has the picture changed? Limits follow the contrast, so a dim video is not still."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from signtok.tracking.regions import Region

THUMBNAIL_SIZE = 24
CAMERA_NOISE = 8  # Grey levels.

Statistic = Callable[[np.ndarray], np.floating]


def is_unchanged(
    before: np.ndarray, now: np.ndarray, tolerance: float, change: Statistic, contrast: Statistic
) -> bool:
    """Whether the `change` of the absolute differences is below `tolerance` times the `contrast` before."""
    return bool(change(np.abs(np.subtract(now, before, dtype=np.float32))) < tolerance * contrast(before))


def changed_pixels(before: np.ndarray, now: np.ndarray, tolerance: float) -> np.ndarray:
    """(height, width), bool. `tolerance` is a share of the picture's standard deviation."""
    change = np.maximum.reduce(cv2.split(cv2.absdiff(now, before)))  # Skin may be as bright as a wall.
    return np.asarray(change > max(tolerance * cv2.meanStdDev(now)[1].mean(), CAMERA_NOISE))


class Thumbnail(NamedTuple):
    """A small copy of a region. Comparing it costs a fiftieth of running a network on the region again."""

    region: Region
    pixels: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray, region: Region) -> Thumbnail:
        crop = region.crop(image, 2 * THUMBNAIL_SIZE)
        return cls(region, cv2.resize(crop, (THUMBNAIL_SIZE, THUMBNAIL_SIZE), interpolation=cv2.INTER_AREA))

    def matches(self, image: np.ndarray, tolerance: float) -> bool:
        """One changed pixel is enough to differ, be it a finger or the lips."""
        return is_unchanged(self.pixels, Thumbnail.of(image, self.region).pixels, tolerance, np.max, np.ptp)
