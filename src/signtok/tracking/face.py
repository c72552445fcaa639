"""Tracking the signer's face."""

import math

import numpy as np

from signtok.tracking.motion import Thumbnail
from signtok.tracking.networks import network
from signtok.tracking.regions import Region, angle_to, inside

FACE_POINT_COUNT = 468
MAX_CHANGE = 0.15  # Of the contrast, for a face that keeps its last mesh.
_BODY_NOSE, _BODY_FACE, _BODY_EYES, _MESH_EYES = 0, slice(0, 11), [5, 2], [33, 263]


class FaceTracker:
    def __init__(self, thrifty: bool = False) -> None:
        self.thrifty = thrifty
        self._last: tuple[Thumbnail, np.ndarray] | None = None
        self._region: Region | None = None

    def update(self, image: np.ndarray, body: np.ndarray | None) -> np.ndarray | None:
        """The mesh (468, 3) of the face of this body (33, 4), if it is seen."""
        if body is not None and self._last and self._last[0].matches(image, MAX_CHANGE):
            return self._last[1]
        region, self._region, self._last = self._region, None, None
        if body is None or not inside(body[_BODY_NOSE], image):
            return None
        if region is None or math.dist(region[:2], body[_BODY_NOSE, :2]) > region.side / 3:
            region = _around(body[_BODY_FACE], body[_BODY_EYES]).scaled(2)
        model = network("face_landmark")
        rows, logit = model(region.crop(image, model.size))
        if logit.item() <= 0:
            return None
        mesh = region.project(rows.reshape(-1, 3), model.size)
        self._region = _around(mesh, mesh[_MESH_EYES]).scaled(1.5)
        if self.thrifty:
            self._last = Thumbnail.of(image, self._region.scaled(0.75)), mesh
        return mesh


def has_face(image: np.ndarray, body: np.ndarray) -> bool:
    return FaceTracker().update(image, body) is not None


def _around(points: np.ndarray, eyes: np.ndarray) -> Region:
    return Region.enclosing(points, angle_to(eyes[0], eyes[1], 0))
