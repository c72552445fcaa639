"""Tracking one signer's body."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from signtok.core.pose import FOUND
from signtok.tracking.detection import detect_palms, detect_people
from signtok.tracking.face import has_face
from signtok.tracking.networks import network
from signtok.tracking.regions import Region, inside, sigmoid

BODY_POINT_COUNT = 33
NOSE, SHOULDER, ELBOW, WRIST, PINKY, INDEX = 0, 11, 13, 15, 17, 19  # The left; the right is one more.
DETECT_EVERY = 6  # Frames between searches while nobody is found.
WAIT_FOR_SIGNER = 50  # Frames during which a lost signer is not replaced by a bystander.
_WINDOW = np.arange(-4, 5)


class Body(NamedTuple):
    points: np.ndarray  # (33, 4): x, y, z, visibility.
    region: Region  # For the next frame's crop.
    is_whole: bool  # With head and shoulders in the picture. Otherwise its arms are mostly guessed.

    @property
    def width(self) -> float:
        return math.dist(self.points[SHOULDER, :2], self.points[SHOULDER + 1, :2])

    @property
    def neck(self) -> np.ndarray:
        return self.points[SHOULDER : SHOULDER + 2, :2].mean(axis=0)

    def is_at(self, other: Body) -> bool:
        return math.dist(self.neck, other.neck) < min(self.width, other.width)


class BodyTracker:
    def __init__(self, signer: Body | None = None) -> None:
        """With a `signer`, nobody in another place is followed."""
        self.body: Body | None = None
        self.has_bystanders = signer is not None
        self.signer = signer
        self._others: list[Body] = []
        self._last_seen: tuple[int, Body] | None = None
        self._next_search = 0

    def update(self, image: np.ndarray, frame: int) -> None:
        before, self.body = self.body, read_body(image, self.body.region) if self.body else None
        if self.signer and before and self.body and not self.body.is_at(before):
            self.body = None  # The network has drifted to a neighbour.
        if self.body is None and frame >= self._next_search:
            self.body = self._search(image, frame)
            just_lost = self._last_seen and frame - self._last_seen[0] < DETECT_EVERY
            self._next_search = frame + (1 if self.body or just_lost else DETECT_EVERY)
        if self.body:
            self._last_seen = frame, self.body

    def take_others(self) -> list[Body]:
        """Those whom the last search found and passed over, once."""
        others, self._others = self._others, []
        return others

    def _search(self, image: np.ndarray, frame: int) -> Body | None:
        if self.signer:
            anchors = [self.signer, *([self._last_seen[1]] if self._last_seen else [])]
            found = (read_body(image, anchor.region) for anchor in reversed(anchors))
            return next((body for body in found if body and any(map(body.is_at, anchors))), None)
        people = near = find_people(image)
        apart = (math.dist(body.neck, people[0].neck) > body.width / 2 for body in people[1:])
        self.has_bystanders |= any(apart)
        if self._last_seen and self.has_bystanders and frame - self._last_seen[0] < WAIT_FOR_SIGNER:
            last = self._last_seen[1]
            near = [body for body in people if math.dist(body.neck, last.neck) < last.width]
        chosen = max(near, key=lambda body: _prominence(body, image), default=None)
        self._others = [body for body in people if body is not chosen]
        return chosen


def find_people(image: np.ndarray, view: Region | None = None, known: Sequence[Body] = ()) -> list[Body]:
    """Without those who are `known`. `view` is the area to search."""
    regions = [
        region
        for face, region in detect_people(image, view)
        if all(math.dist(face, body.points[NOSE, :2]) > body.width / 2 for body in known)
    ]
    return [body for region in regions if (body := read_body(image, region)) and _is_person(image, body)]


def _is_person(image: np.ndarray, body: Body) -> bool:
    """The detector often takes a fist for a head, and the body network then invents the rest."""
    if has_face(image, body.points):
        return True
    # A real face may be too small or blurred for the face network.
    nose = body.points[NOSE, :2]
    return body.is_whole and all(math.dist(palm[:2], nose) > palm.side / 2 for palm in detect_palms(image))


def _prominence(body: Body, image: np.ndarray) -> float:
    """The signer is the one who is large, central, and above all has hands up."""
    wrists, elbows = body.points[WRIST : WRIST + 2], body.points[ELBOW : ELBOW + 2]
    raised = (wrists[:, 3] * (wrists[:, 1] < elbows[:, 1] + 0.2 * body.width)).sum()
    return body.width * (1 + 2 * raised) * (1 - abs(body.neck[0] / image.shape[1] - 0.5))


def read_body(image: np.ndarray, region: Region) -> Body | None:
    model = network("pose_landmark_full")
    rows, presence, heat = model(region.crop(image, model.size))
    if presence[0] <= FOUND:
        return None
    rows = rows.reshape(-1, 5)[: BODY_POINT_COUNT + 2]
    points = region.project(_refine(rows[:, :3], heat, model.size), model.size)
    following = Region.aligned(points[-2], points[-1]).scaled(1.25)
    body = np.column_stack([points, sigmoid(rows[:, 3])])[:BODY_POINT_COUNT]
    is_whole = all(inside(body[point], image) for point in (NOSE, SHOULDER, SHOULDER + 1))
    return Body(body, following, is_whole)


def _refine(points: np.ndarray, heat: np.ndarray, size: int) -> np.ndarray:
    """Move each point (count, 3) to the centre of mass of its heat map (cells, cells, channels) nearby."""
    cells = len(heat)
    near = (points[:, :2, None] * (cells / size)).astype(int) + _WINDOW  # (count, 2, window)
    valid, (columns, rows) = (near >= 0) & (near < cells), near.clip(0, cells - 1).transpose(1, 0, 2)
    weights = sigmoid(heat[rows[:, :, None], columns[:, None], np.arange(len(points))[:, None, None]])
    weights *= valid[:, 1, :, None] & valid[:, 0, None]
    confident = (weights.max(axis=(1, 2)) >= 0.5) & valid[:, :, len(_WINDOW) // 2].all(axis=1)
    along = np.stack([weights.sum(axis=1), weights.sum(axis=2)], axis=1)[confident]
    refined = points.copy()
    refined[confident, :2] = (along * near[confident]).sum(axis=2) / along.sum(axis=2) * (size / cells)
    return refined
