"""The pictures that image networks see. Photos for training and frames of video are framed alike here."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from signtok.core.pose import FOUND
from signtok.core.records import Clip
from signtok.core.tokens import hand_activity
from signtok.media import read_frames
from signtok.tracking.hand import LEFT, region_around
from signtok.tracking.regions import Region
from signtok.tracking.tracks import Track

RECIPE = 1  # Raise it with any change to the pictures, and keep the old one for saved models.
TIGHTER = 0.85  # Than the tracker's own crops, which leave room for the hand to move.


class Framing(NamedTuple):
    """An unturned square: which way a hand points is part of its sign. Side 0 means no hand."""

    x: float
    y: float
    side: float
    mirrored: float = 0.0  # 1 for a left hand.

    @classmethod
    def of_hand(cls, region: Region, side: int) -> "Framing":
        return cls(region.x, region.y, TIGHTER * region.side, float(side == LEFT))

    def cut(self, image: np.ndarray, size: int, warp: np.ndarray | None = None) -> np.ndarray:
        """(size, size, 3). `warp` (2, 3) moves the square about its centre, in units of its side."""
        if not self.side:
            return np.zeros((size, size, 3), np.uint8)
        # Sampling a large hand straight down to size would alias.
        drawn = size * int(np.clip(round(self.side / size), 1, 4))
        matrix = (np.eye(2, 3) if warp is None else warp) * self.side
        matrix[0] *= -1 if self.mirrored else 1
        matrix[:, :2] /= drawn
        matrix[:, 2] += (self.x, self.y) - matrix[:, :2].sum(axis=1) * (drawn - 1) / 2
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return shrink(cv2.warpAffine(image, matrix, (drawn, drawn), None, flags, cv2.BORDER_REPLICATE), size)


def shrink(image: np.ndarray, size: int) -> np.ndarray:
    """To a square, whatever its shape."""
    while min(image.shape[:2]) >= 2 * size:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return image if image.shape[:2] == (size, size) else cv2.resize(image, (size, size))


def hand_framings(track: Track, guesses: bool = True) -> np.ndarray:
    """(frames, 2, 4), float32: a `Framing` of the dominant hand, then of the other."""
    records, pose = np.asarray(track.records), track.pose(guesses=False)
    framings = np.zeros((len(records), 2, 4), np.float32)
    for frame, side in np.argwhere(records["presence"] > (0 if guesses else FOUND)).tolist():
        record = records[frame]
        found = record["presence"][side] > FOUND
        region = region_around(record["hands"][side]) if found else Region(*record["regions"][side])
        framings[frame, side] = Framing.of_hand(region, side)
    left_handed = hand_activity(pose.left_hand) > hand_activity(pose.right_hand)
    return framings if left_handed else framings[:, ::-1]


def region_pictures(
    clip: Clip, fps: float, region: str, size: int, framings: np.ndarray | None
) -> Iterator[np.ndarray]:
    """A picture (size, size, 3) for each frame: all of it, the dominant hand, or both hands side by side."""
    if framings is None or region == "full":
        return (shrink(image, size) for image in read_frames(clip, fps))
    return (
        shrink(np.hstack(list(hands)), size) for hands in hand_pictures(clip, fps, region, size, framings)
    )


def hand_pictures(
    clip: Clip, fps: float, region: str, size: int, framings: np.ndarray
) -> Iterator[np.ndarray]:
    """(hands, size, size, 3) for each frame: the dominant hand and, for `both`, the other."""
    for image, pair in zip(read_frames(clip, fps), framings[:, : 2 if region == "both" else 1], strict=True):
        yield np.stack([Framing(*framing).cut(image, size) for framing in pair.tolist()])
