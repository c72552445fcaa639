"""Following the signer's face."""

import math

import numpy as np

from signtok.tracking.body import NOSE, Body
from signtok.tracking.networks import network
from signtok.tracking.regions import Region, inside, turn

FACE_POINT_COUNT = 468
_BODY_FACE, _BODY_EYES, _MESH_EYES = slice(0, 11), (5, 2), (33, 263)


class FaceTracker:
    def __init__(self) -> None:
        self._region: Region | None = None

    def update(self, image: np.ndarray, body: Body | None) -> np.ndarray | None:
        """The mesh (468, 3) of this body's face, if it is seen."""
        region, self._region = self._region, None
        if body is None or not inside(body.points[NOSE], image):
            return None
        if region is None or math.dist(region[:2], body.points[NOSE, :2]) > region.side / 3:
            angle = turn(body.points[_BODY_EYES[0]], body.points[_BODY_EYES[1]], 0)
            region = Region.enclosing(body.points[_BODY_FACE], angle).scaled(2)
        model = network("face_landmark")
        rows, logit = model(region.crop(image, model.size))
        if logit.item() <= 0:
            return None
        mesh = region.project(rows.reshape(-1, 3), model.size)
        self._region = Region.enclosing(mesh, turn(mesh[_MESH_EYES[0]], mesh[_MESH_EYES[1]], 0)).scaled(1.5)
        return mesh
