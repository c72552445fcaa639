"""A track as a .pose file with Holistic's components, and as an overlay video."""

import itertools
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from pose_format.pose_header import PoseHeader, PoseHeaderComponent, PoseHeaderDimensions

from signtok.core import Clip, atomic_write
from signtok.core.pose import FACE_POINTS, FOUND, HOLISTIC_BODY
from signtok.media import VideoInfo, read_frames, write_video
from signtok.media.frames import box_pixels
from signtok.tracking.face import FACE_POINT_COUNT
from signtok.tracking.regions import Region
from signtok.tracking.tracks import Track, points_of

Limbs = list[tuple[int, int]]
Colour = tuple[int, int, int]

_FINGERS = ("INDEX_FINGER", "MIDDLE_FINGER", "RING_FINGER", "PINKY")
HAND_NAMES = ["WRIST", *(f"THUMB_{joint}" for joint in ("CMC", "MCP", "IP", "TIP"))] + [
    f"{finger}_{joint}" for finger in _FINGERS for joint in ("MCP", "PIP", "DIP", "TIP")
]
HAND_LIMBS = [(0 if point % 4 == 1 else point - 1, point) for point in range(1, 21)]
BODY_LIMBS = [(11, 12), (11, 13), (13, 15), (12, 14), (14, 16), (11, 23), (12, 24), (23, 24)]
# Blue and orange stay apart for colour-blind eyes.
BODY_COLOUR, FACE_COLOUR, HAND_COLOURS = (200, 200, 200), (240, 228, 66), ((86, 180, 233), (255, 130, 0))


def write_pose(track: Track, clip: Clip, info: VideoInfo, path: Path, overwrite: bool) -> None:
    parts = [
        ("POSE_LANDMARKS", [name.upper() for name in HOLISTIC_BODY], BODY_LIMBS, [BODY_COLOUR]),
        ("FACE_LANDMARKS", [str(point) for point in range(FACE_POINT_COUNT)], [], [FACE_COLOUR]),
        ("LEFT_HAND_LANDMARKS", HAND_NAMES, HAND_LIMBS, [HAND_COLOURS[0]]),
        ("RIGHT_HAND_LANDMARKS", HAND_NAMES, HAND_LIMBS, [HAND_COLOURS[1]]),
    ]
    dimensions = PoseHeaderDimensions(info.width, info.height, info.width)
    header = PoseHeader(0.2, dimensions, [PoseHeaderComponent(*part, "XYZC") for part in parts])
    # pose-format writes a body only from one array in memory: a gigabyte for an hour of video.
    with atomic_write(path, overwrite=overwrite) as scratch, scratch.open("wb") as file:
        header.write(file)
        file.write(struct.pack("<fIH", track.fps, len(track), 1))
        for channels in (slice(0, 3), 3):
            for points in _holistic_points(track, clip, info):
                file.write(points[..., channels].astype("<f4").tobytes())


def _holistic_points(track: Track, clip: Clip, info: VideoInfo) -> Iterator[np.ndarray]:
    """Blocks (frames, 543, 4), with z in picture widths, as Holistic has it."""
    left, top, _, _ = box_pixels(clip.box, info.width, info.height)
    for block in track.blocks():
        points = np.concatenate(points_of(block), axis=1)
        points[..., :2] += (left, top)
        points[..., 2] /= info.width
        yield points * (points[..., 3:] > 0)


def write_overlay(track: Track, clip: Clip, path: Path, overwrite: bool) -> None:
    write_video(path, _draw(read_frames(clip, track.fps), track), track.fps, overwrite=overwrite)


def _draw(frames: Iterable[np.ndarray], track: Track) -> Iterator[np.ndarray]:
    """Found hands get their skeleton; a crop that was only guessed gets its outline."""
    for frame, record in zip(frames, itertools.chain.from_iterable(track.blocks()), strict=True):
        image, thickness = frame.copy(), max(1, min(frame.shape[:2]) // 240)
        body, face, *hands = (part[0] for part in points_of(record[None], FACE_POINTS, guesses=True))
        draw_limbs(image, body, BODY_LIMBS, BODY_COLOUR, thickness)
        draw_limbs(image, face, [(point, point) for point in range(len(face))], FACE_COLOUR, thickness + 1)
        for hand, region, colour in zip(hands, record["regions"], HAND_COLOURS, strict=True):
            draw_limbs(image, hand, HAND_LIMBS, colour, thickness)
            if 0 < hand[0, 3] <= FOUND:
                corners = Region(*region).project(np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32), 1)
                cv2.polylines(image, [corners.round().astype(np.int32)], True, colour, 1, cv2.LINE_AA)
        yield image


def draw_limbs(image: np.ndarray, points: np.ndarray, limbs: Limbs, colour: Colour, thickness: int) -> None:
    """points: (count, 4). A limb is drawn if both its ends were found."""
    lines = points[np.array(limbs)]
    seen = lines[(lines[..., 3] > FOUND).all(axis=1), :, :2].round().astype(np.int32)
    cv2.polylines(image, list(seen), False, colour, thickness, cv2.LINE_AA)
