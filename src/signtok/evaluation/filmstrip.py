"""A few frames of a clip, as one small picture."""

import itertools

import cv2
import numpy as np

from signtok.core.pose import BODY_POINTS, SIDES
from signtok.core.records import Clip
from signtok.corpora.poses import read_pose
from signtok.media import probe, read_frames
from signtok.tracking.export import BODY_COLOUR, HAND_COLOURS, HAND_LIMBS

FRAMES, HEIGHT = 8, 150
ARMS = [
    (BODY_POINTS.index(one), BODY_POINTS.index(other))
    for one, other in itertools.pairwise(
        ("left_wrist", "left_elbow", "left_shoulder", "right_shoulder", "right_elbow", "right_wrist")
    )
]


def filmstrip(clip: Clip) -> bytes:
    """A JPEG of a video's frames, or of a pose's skeletons."""
    strip = np.hstack(_frames(clip) if clip.video else _skeletons(clip))
    return cv2.imencode(".jpg", strip[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


def _frames(clip: Clip) -> list[np.ndarray]:
    # Every other tick, from the second on, is the middle of an eighth.
    middles = itertools.islice(read_frames(clip, 2 * FRAMES / probe(clip).seconds), 1, 2 * FRAMES, 2)
    return [
        cv2.resize(
            frame, (max(1, HEIGHT * frame.shape[1] // len(frame)), HEIGHT), interpolation=cv2.INTER_AREA
        )
        for frame in middles
    ]


def _skeletons(clip: Clip) -> list[np.ndarray]:
    pose = read_pose(clip, 25)
    parts = [(pose.body, ARMS, BODY_COLOUR)]
    parts += [(pose.hand(side), HAND_LIMBS, colour) for side, colour in zip(SIDES, HAND_COLOURS, strict=True)]
    seen = np.concatenate([points[points[..., 3] > 0][:, :2] for points, _, _ in parts])
    low, high = (seen.min(axis=0), seen.max(axis=0)) if len(seen) else (np.zeros(2), np.ones(2))
    scale = 0.9 * HEIGHT / max((high - low).max(), 1e-6)
    images = [np.full((HEIGHT, HEIGHT, 3), 24, np.uint8) for _ in range(FRAMES)]
    for number, image in enumerate(images):
        for points, limbs, colour in parts:
            lines = points[int((number + 0.5) * len(pose) / FRAMES)][np.array(limbs)]
            placed = (lines[(lines[..., 3] > 0).all(axis=1), :, :2] - (low + high) / 2) * scale + HEIGHT / 2
            cv2.polylines(image, list(placed.astype(np.int32)), False, colour, 1, cv2.LINE_AA)
    return images
