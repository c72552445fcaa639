"""The landmarks of one hand in a region, and choosing that region."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from signtok.core.pose import FOUND
from signtok.tracking.body import INDEX, PINKY, WRIST, Body
from signtok.tracking.networks import network
from signtok.tracking.regions import UP, Region, angle_to

LEFT, RIGHT = 0, 1
_PALM_POINTS = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]
_DEPTH_SCALE = 0.4


@dataclass
class Hand:
    """A left hand's crop is flipped, so that both hands' features lie in one space."""

    side: int
    region: Region
    crop: np.ndarray  # (224, 224, 3), as the network saw it.
    points: np.ndarray  # (21, 3), in the picture.
    features: np.ndarray  # (1152,)
    presence: float
    side_score: float  # Handedness: the probability that this hand is of this side.
    at_wrist: bool = False  # Whether the body confirms the side.

    @property
    def found(self) -> bool:
        return self.presence > FOUND

    @cached_property
    def next_region(self) -> Region:
        return region_around(self.points)

    def as_other_side(self) -> Hand:
        return _read_crop(self.crop[:, ::-1], self.region, 1 - self.side)

    def is_same(self, other: Hand) -> bool:
        gap = np.linalg.norm(self.points[:, :2] - other.points[:, :2], axis=1).mean()
        # Read as the wrong side, one hand gives rather different points, but the network notices.
        limit = 0.25 if min(self.side_score, other.side_score) < 0.1 else 0.1
        return bool(gap < limit * max(self.next_region.side, other.next_region.side))


def region_around(points: np.ndarray) -> Region:
    """The upright region of a hand (21, 3). It follows the palm, so fingers do not change its size."""
    knuckles = (points[5] + 2 * points[9] + points[13]) / 4
    return Region.enclosing(points[_PALM_POINTS], angle_to(points[0], knuckles, UP), 0.1).scaled(2)


def read_hand(image: np.ndarray, region: Region, side: int) -> Hand:
    return _read_crop(region.crop(image, network("hand_landmark_full").size, side == LEFT), region, side)


def _read_crop(crop: np.ndarray, region: Region, side: int) -> Hand:
    rows, presence, rightness, features = network("hand_landmark_full")(crop)
    points = region.project(rows.reshape(-1, 3), len(crop), side == LEFT)
    points[:, 2] /= _DEPTH_SCALE
    return Hand(side, region, crop, points, features.copy(), presence.item(), rightness.item())


def rough_region(body: Body, side: int) -> Region:
    """A generous region from the body's wrist and knuckles."""
    knuckles = (2 * body.points[INDEX + side] + body.points[PINKY + side]) / 3
    region = Region.aligned(knuckles, body.points[WRIST + side], -UP)
    return region.lifted(0.1 * region.side).scaled(2.7)


def wrist_region(image: np.ndarray, body: Body, side: int) -> Region:
    model, rough = network("hand_recrop"), rough_region(body, side)
    centre, edge = rough.project(model(rough.crop(image, model.size))[0].reshape(2, 2), model.size)
    region = Region.aligned(centre, edge, -UP)
    return region.lifted(0.1 * region.side)
