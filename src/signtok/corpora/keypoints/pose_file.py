""".pose files. pose-format reads the header; the points are read here, a block at a time."""

import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from signtok.core import SigntokError, limits
from signtok.core.pose import BODY_POINTS, HAND_POINT_COUNT, SIDES
from signtok.corpora.keypoints.source import (
    BODY_135_INDICES,
    Source,
    block_slices,
    check_counts,
    cleaned,
    depth_in_widths,
    with_body_wrists,
)

MAX_HEADER_BYTES = 1_000_000
MAX_POINTS = 2000
# The components of Holistic, OpenPose, COCO-WholeBody and AlphaPose.
_BODY = ("POSE_LANDMARKS", "pose_keypoints_2d", "BODY", "BODY_133", "BODY_136")
_HANDS = {
    side: (
        f"hand_{side}_keypoints_2d",
        *(f"{side.upper()}_HAND{end}" for end in ("_LANDMARKS", "", "_133", "_136")),
    )
    for side in SIDES
}


class _Body(NamedTuple):
    fps: float
    frames: int
    people: int
    # Of some frames: coordinates (frames, people, points, 2 to 4), and confidences (frames, people, points).
    read: Callable[[slice], tuple[np.ndarray, np.ndarray]]


def read_pose_file(path: Path) -> Source:
    limits.check_bytes(path, limits.MAX_POSE_BYTES, "Split it.")
    try:
        header, body = _open(path)
    except SigntokError, OSError:
        raise
    except Exception as error:  # pose-format has no error type of its own.
        raise SigntokError(f"{path} is not a readable .pose file ({error}). Export it again.") from error
    check_counts(path, body.frames, body.people)
    is_body_135 = [len(component.points) for component in header.components] == [135]
    indices = np.array(BODY_135_INDICES if is_body_135 else _point_indices(header, path))

    def unscaled() -> Iterator[np.ndarray]:
        for frames in block_slices(body.frames, body.people):
            coordinates, confidence = body.read(frames)
            confidence = np.where(indices < 0, 0, confidence[:, :, indices])
            # A fourth coordinate, as AUTSL has, is the depth that a Kinect measured.
            points = cleaned(np.concatenate([coordinates[:, :, indices, :3], confidence[..., None]], axis=3))
            yield with_body_wrists(points) if is_body_135 else points

    def blocks() -> Iterator[np.ndarray]:
        in_widths = all(map(depth_in_widths, unscaled()))
        for points in unscaled():
            points[..., 2] *= header.dimensions.width if in_widths else 1
            yield points

    return Source(body.frames, blocks(), float(body.fps))


def _open(path: Path) -> tuple[Any, _Body]:
    import pose_format  # Slow to import, and most corpora have no poses.
    from pose_format.utils.reader import BufferReader

    with path.open("rb") as file:
        reader = BufferReader(file.read(MAX_HEADER_BYTES))
    header = pose_format.PoseHeader.read(reader)
    version, points, axes = round(header.version, 3), header.total_points(), header.num_dims()
    if version not in (0, 0.1, 0.2) or axes not in (2, 3, 4) or points > MAX_POINTS:
        raise ValueError(
            f"it has version {version:g} and {points:,} points of {axes} coordinates; "
            f"the limits are 0.2, {MAX_POINTS:,} and 4"
        )
    if version == 0:  # Its frames differ in size, so none can be found without reading all.
        old = pose_format.Pose.read(path.read_bytes()).body
        values = np.ma.getdata(old.data), np.ma.getdata(old.confidence)
        return header, _Body(old.fps, len(old.data), 1, lambda frames: (values[0][frames], values[1][frames]))

    fps, count, people = reader.unpack(struct.Struct("<HHH" if version == 0.1 else "<fIH"))
    start, size = reader.read_offset, 4 * people * points  # Bytes for one value of each point of a frame.
    stored = (path.stat().st_size - start) // (size * (axes + 1)) if size else 0
    count = stored if version == 0.1 else count  # Version 0.1's own count overflows.
    if not 0 < count <= stored:
        raise ValueError("it has no points, or is cut short")

    def values_of(frames: slice, first: int, channels: int) -> np.ndarray:
        length, offset = frames.stop - frames.start, first + frames.start * size * channels
        flat = np.fromfile(path, "<f4", length * people * points * channels, offset=offset)
        return flat.reshape(length, people, points, channels)

    def read(frames: slice) -> tuple[np.ndarray, np.ndarray]:
        return values_of(frames, start, axes), values_of(frames, start + count * size * axes, 1)[..., 0]

    return header, _Body(fps, count, people, read)


def _point_indices(header: Any, path: Path) -> list[int]:
    """Where the file has each of our points; -1 for those that it lacks."""
    components, start = {}, 0
    for component in header.components:
        components[component.name] = {_plain(name): start + at for at, name in enumerate(component.points)}
        start += len(component.points)

    def part(names: tuple[str, ...]) -> dict[str, int]:
        return next((components[name] for name in names if name in components), {})

    hands = [list(part(_HANDS[side]).values()) for side in SIDES]
    if not any(hands) or any(hand and len(hand) != HAND_POINT_COUNT for hand in hands):
        raise SigntokError(
            f"{path} has no 21-point hands (its components: {', '.join(components)}). "
            "Make it with 'signtok track', Holistic or OpenPose."
        )
    body = [part(_BODY).get(_plain(name), -1) for name in BODY_POINTS]
    return body + [index for hand in hands for index in hand or [-1] * HAND_POINT_COUNT]


def _plain(name: str) -> str:
    """LEFT_WRIST, left_wrist and LWrist are one point."""
    return name.lower().replace("left_", "l").replace("right_", "r")
