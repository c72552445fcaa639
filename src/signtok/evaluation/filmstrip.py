"""A few frames of a clip, as one small picture."""

import itertools

import cv2
import numpy as np

from signtok.core import Clip
from signtok.core.pose import BODY_POINTS
from signtok.corpora.poses import read_pose
from signtok.media import probe, read_frames
from signtok.tracking.export import BODY_COLOUR, HAND_COLOURS, HAND_LIMBS, draw_limbs

FRAMES, HEIGHT = 8, 150
ARM_POINTS = ("left_wrist", "left_elbow", "left_shoulder", "right_shoulder", "right_elbow", "right_wrist")
ARMS = list(itertools.pairwise(map(BODY_POINTS.index, ARM_POINTS)))
STYLES = (ARMS, BODY_COLOUR), (HAND_LIMBS, HAND_COLOURS[0]), (HAND_LIMBS, HAND_COLOURS[1])


def filmstrip(clip: Clip) -> bytes:
    """A JPEG of a video's frames, or of a pose's skeletons."""
    strip = np.hstack(_frames(clip) if clip.video else _skeletons(clip))
    return cv2.imencode(".jpg", strip[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


def _frames(clip: Clip) -> list[np.ndarray]:
    # Every other frame, from the second on, is the middle of an eighth.
    middles = itertools.islice(read_frames(clip, 2 * FRAMES / probe(clip).seconds), 1, 2 * FRAMES, 2)
    sized = ((frame, max(1, HEIGHT * frame.shape[1] // len(frame))) for frame in middles)
    return [cv2.resize(frame, (width, HEIGHT), interpolation=cv2.INTER_AREA) for frame, width in sized]


def _skeletons(clip: Clip) -> list[np.ndarray]:
    pose = read_pose(clip, 25)
    parts = pose.body, pose.left_hand, pose.right_hand
    seen = np.concatenate([part[part[..., 3] > 0][:, :2] for part in parts])
    low, high = (seen.min(axis=0), seen.max(axis=0)) if len(seen) else (np.zeros(2), np.ones(2))
    scale = 0.9 * HEIGHT / max((high - low).max(), 1e-6)
    images = [np.full((HEIGHT, HEIGHT, 3), 24, np.uint8) for _ in range(FRAMES)]
    for part, (limbs, colour) in zip(parts, STYLES, strict=True):
        for number, image in enumerate(images):
            points = part[int((number + 0.5) * len(pose) / FRAMES)].copy()
            points[:, :2] = (points[:, :2] - (low + high) / 2) * scale + HEIGHT / 2
            points[:, 3] = points[:, 3] > 0  # Other trackers give real points a low confidence.
            draw_limbs(image, points, limbs, colour, 1)
    return images
