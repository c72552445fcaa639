"""Every person's skeleton in a recording, stored so that a segment costs only its own length."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from signtok.core import SigntokError, digest
from signtok.corpora.disk import TABLES, holds_frame_arrays
from signtok.corpora.keypoints.layout import Layout
from signtok.corpora.keypoints.npy import read_npy, read_npy_folder
from signtok.corpora.keypoints.openpose import read_openpose
from signtok.corpora.keypoints.pickled import read_pickled
from signtok.corpora.keypoints.pose_file import read_pose_file
from signtok.corpora.keypoints.source import POINT_COUNT, Source, depth_in_widths, in_fractions
from signtok.corpora.keypoints.wide import read_wide
from signtok.corpora.unpickle import is_pickle
from signtok.store import Store, StoredArray

VERSION = 1  # Raise it with any change to what a reader gives.
SKELETON = np.dtype([("frame", "<i4"), ("points", "<f4", (POINT_COUNT, 4))])  # One person in one frame.


@dataclass(frozen=True)
class Skeletons:
    frames: int
    fps: float
    records: StoredArray | Iterator[np.ndarray]  # Of SKELETON, by frame. The file's own can be read once.

    def people(self, start: int, stop: int) -> list[np.ndarray]:
        """For each of these frames, (people, POINT_COUNT, 4). An empty frame has one person of zeros."""
        whole = self.records
        records = np.asarray(whole) if isinstance(whole, StoredArray) else np.concatenate(list(whole))
        # NumPy's own search would copy the column.
        records = records[bisect_left(records["frame"], start) : bisect_left(records["frame"], stop)]
        return np.split(records["points"].copy(), np.flatnonzero(np.diff(records["frame"])) + 1)


def read_skeletons(path: Path, layout: str | None) -> Skeletons:
    """For a file that is one clip."""
    parsed = Layout.parse(layout)
    source = _open(path, parsed)
    return Skeletons(source.frames, source.fps, _records(source, parsed))


def stored_skeletons(path: Path, layout: str | None) -> Skeletons:
    """For a recording with many clips, which is copied to the store once."""
    store = Store()
    key = digest("figures", VERSION, store.content_hash(path), layout)
    if isinstance(found := _stored(store, key, path, layout), str):
        raise SigntokError(found)
    if not found.path.exists():  # The store was cleared.
        _stored.cache_clear()
        return stored_skeletons(path, layout)
    return Skeletons(found.facts["frames"], found.facts["fps"], found)


@lru_cache(maxsize=100_000)
def _stored(store: Store, key: str, path: Path, layout: str | None) -> StoredArray | str:
    """Or the error message. Finding either reads the whole recording, so both are cached."""
    if stored := store.get("unpacked", key):
        return stored
    try:
        source = _open(path, parsed := Layout.parse(layout))
        facts = {"frames": source.frames, "fps": source.fps}
        return store.put("unpacked", key, _records(source, parsed), facts)
    except SigntokError as error:
        return str(error)


def _open(path: Path, layout: Layout) -> Source:
    suffix = path.suffix.lower()
    if path.is_dir():
        return read_npy_folder(path, layout) if holds_frame_arrays(path) else read_openpose(path)
    if suffix == ".npy":
        return read_npy(path, layout)
    if suffix in TABLES:
        return read_wide(path, layout)
    return read_pickled(path, layout) if suffix != ".pose" and is_pickle(path) else read_pose_file(path)


def _records(source: Source, layout: Layout) -> Iterator[np.ndarray]:
    first = 0
    for block in source.blocks:
        frames, people = len(block), max(block.shape[1], 1)
        records = np.zeros(frames * people, SKELETON)
        records["frame"] = np.arange(first, first + frames).repeat(people)
        if block.size:
            records["points"] = block.reshape(-1, POINT_COUNT, 4)
        if layout.size:
            _to_pixels(records["points"], *layout.size)
        first += frames
        yield records


def _to_pixels(points: np.ndarray, width: int, height: int) -> None:
    if in_fractions(points):
        points[..., :3] *= (width, height, width)
    elif depth_in_widths(points):  # Some programs scale only x and y.
        points[..., 2] *= width
