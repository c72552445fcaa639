"""The pictures of a clip that image networks see: whole frames, or crops of the tracked hands."""

from collections.abc import Iterator

import numpy as np

from signtok.core.pose import FOUND
from signtok.core.records import Clip
from signtok.core.tokens import hand_activity
from signtok.media.frames import read_frames
from signtok.tracking.crops import Framing, shrink
from signtok.tracking.hand import region_around
from signtok.tracking.regions import Region
from signtok.tracking.tracks import Track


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
