"""Finding people and palms in a whole picture."""

from functools import cache

import numpy as np

from signtok.tracking.networks import network
from signtok.tracking.regions import UP, Region, angle_to, sigmoid

MAX_DETECTIONS = 4
SAME_OBJECT_OVERLAP = 0.3  # Intersection over union, for weighted non-maximum suppression.


def detect_people(image: np.ndarray, view: Region | None = None) -> list[tuple[np.ndarray, Region]]:
    """Each one's face (2,), and a region that holds the body. `view` is the area to search."""
    found = _detect("pose_detection", ((28, 2), (14, 2), (7, 6)), image, view or Region.whole(image))
    return [(points[0], Region.aligned(points[1], points[2]).scaled(1.25)) for _, points in found]


def detect_palms(image: np.ndarray, view: Region | None = None) -> list[Region]:
    """Regions that hold the whole hand, most certain first. `view` is the area to search."""
    regions = []
    for size, points in _detect(
        "palm_detection_lite", ((24, 2), (12, 6)), image, view or Region.whole(image)
    ):
        (x, y), angle = points[0].tolist(), angle_to(points[1], points[3], UP)
        regions.append(Region(x, y, 2.6 * float(size.max()), angle).lifted(size[1] / 2))
    return regions


@cache
def _anchors(grids: tuple[tuple[int, int], ...]) -> np.ndarray:
    """(anchors, 2): centres from 0 to 1, for grids given as (cells a side, anchors a cell)."""
    cells = [(np.mgrid[:side, :side][::-1].reshape(2, -1).T + 0.5) / side for side, _ in grids]
    return np.concatenate([grid.repeat(count, axis=0) for grid, (_, count) in zip(cells, grids, strict=True)])


def _detect(
    name: str, grids: tuple[tuple[int, int], ...], image: np.ndarray, region: Region
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each object's box size (2,) and its points (count, 2): the box's centre, then the keypoints."""
    detector = network(name)
    boxes, logits = detector(region.crop(image, detector.size, pad=True))
    likely = np.flatnonzero(logits[:, 0] >= 0)
    scores, rows = sigmoid(logits[likely, 0]), boxes[likely].reshape(-1, boxes.shape[1] // 2, 2)
    sizes, points = rows[:, 1], np.delete(rows, 1, axis=1) + _anchors(grids)[likely, None] * detector.size
    low, high, areas = points[:, 0] - sizes / 2, points[:, 0] + sizes / 2, sizes.prod(axis=1)
    found: list[tuple[np.ndarray, np.ndarray]] = []
    while scores.any() and len(found) < MAX_DETECTIONS:
        best = scores.argmax()
        shared = (np.minimum(high, high[best]) - np.maximum(low, low[best])).clip(0).prod(axis=1)
        same = shared > SAME_OBJECT_OVERLAP * (areas + areas[best] - shared)
        same[best] = True
        size, mean = (np.average(values, axis=0, weights=scores * same) for values in (sizes, points))
        found.append((size * region.side / detector.size, region.project(mean, detector.size)))
        scores[same] = 0
    return found
