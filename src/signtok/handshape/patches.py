"""Hands, found once and kept in the store as small JPEGs, so that no set has to fit in memory."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from signtok.config.settings import TokenizerSettings
from signtok.core import Clip, SigntokError, digest, log, progress
from signtok.core.stamps import file_stamps
from signtok.core.timing import check_length
from signtok.corpora.images import HandImage, image_hashes
from signtok.media import probe, read_frames
from signtok.media.photo import read_photo
from signtok.parallel.workers import core_count, map_clips, run_jobs
from signtok.runtime.weights import NETWORKS
from signtok.store import Store, StoredArray
from signtok.tokenizers.work import Work, prepare, tracking_work
from signtok.tracking import crops, still
from signtok.tracking.crops import Framing
from signtok.tracking.entries import SIGNERS, checked_entry, ready_entry
from signtok.tracking.tracks import track_clip, tracker_fingerprint

NAMESPACE = "hands"
SHARD = 128  # Images in one entry of the store.
MAX_HAND_SIZE = 300  # Pixels.
MARGIN = 1.6  # Room for augmentation, in sides of the hand's square.
SECONDS_AN_IMAGE, BYTES_AN_IMAGE = 0.013, 12_000
VERSION = 1, still.VERSION, crops.VERSION, NETWORKS
VIDEO = TokenizerSettings()


@dataclass(frozen=True)
class Patches:
    """rows: (count, 8): each one's shard, first and last byte, whether a hand was found, and its framing."""

    shards: Sequence[tuple[Path, int]]  # Each one's file, and where its bytes begin.
    rows: np.ndarray
    content: str  # Changes with any byte of what they were cut from.

    @classmethod
    def join(cls, stored: Iterable[StoredArray]) -> Patches:
        shards, rows, contents = [], [], []
        for number, shard in enumerate(stored):
            shards.append((shard.path, shard.offset))
            contents.append(shard.facts.get("content", shard.path.name))
            rows.append(np.insert(np.reshape(shard.facts["rows"], (-1, 7)), 0, number, axis=1))
        return cls(shards, np.concatenate(rows), digest(contents))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, indices: Sequence[int] | np.ndarray) -> Patches:
        return Patches(self.shards, self.rows[indices], self.content)

    @property
    def identity(self) -> str:
        return digest([path.name for path, _ in self.shards], len(self))

    def pictures(self, indices: Iterable[int], size: int) -> np.ndarray:
        return np.stack([self.picture(index, size) for index in indices])

    def picture(self, index: int, size: int, warp: np.ndarray | None = None) -> np.ndarray:
        shard, first, last, _, *framing = self.rows[index].tolist()
        path, offset = self.shards[int(shard)]
        data = np.fromfile(path, np.uint8, int(last - first), offset=offset + int(first))
        patch = cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)
        assert patch is not None
        return Framing(*framing).cut(patch, size, warp)


def image_patches(images: Sequence[HandImage], hashes: Sequence[str] | None = None) -> Patches:
    """One for each image. Where no hand is found, the whole image stands for it."""
    store, hashes = Store(), hashes or image_hashes(images)
    shards = [images[start : start + SHARD] for start in range(0, len(images), SHARD)]
    keys = [digest(VERSION, [_stamp(image) for image in shard]) for shard in shards]
    contents = [digest(hashes[start : start + SHARD]) for start in range(0, len(images), SHARD)]
    todo = [job for job in zip(keys, shards, contents, strict=True) if not _is_stored(store, *job)]
    if todo:
        _check_readable([shard for _, shard, _ in todo])
        count = sum(len(shard) for _, shard, _ in todo)
        prepare(Work(count * SECONDS_AN_IMAGE, count * BYTES_AN_IMAGE, True), count, store, "images")
        with progress("Finding hands", len(todo)) as show:
            for done, _ in enumerate(run_jobs(partial(_frame_images, store), todo, core_count()), 1):
                show(done)
    patches = Patches.join(filter(None, (store.get(NAMESPACE, key) for key in keys)))
    if len(patches) != len(images):
        raise SigntokError(f"{store.root} was cleared while in use. Run the same command again.")
    if missed := len(patches) - int(patches.rows[:, 3].sum()):
        log.info("No hand was found in %d of %d images, so they are taken whole", missed, len(patches))
    return patches


def clip_patches(clips: Sequence[Clip]) -> tuple[Patches, np.ndarray]:
    """The dominant hand in each frame that shows it, and how many each clip has (clips,)."""
    store = Store()
    works = map_clips(partial(_clip_work, store), clips)
    prepare(sum(works, Work()), len(clips), store)
    costs = [work.seconds + 1e-3 for work in works]
    stored = map_clips(partial(_frame_clip, store), clips, costs, "Finding hands")
    return Patches.join(stored), np.array([len(one.facts["rows"]) for one in stored])


def _stamp(image: HandImage) -> object:
    path = Path(image.path)
    return str(path.absolute()), path.is_file() and [stamp[:4] for stamp in file_stamps(path)]


def _is_stored(store: Store, key: str, images: Sequence[HandImage], content: str) -> bool:
    if not (stored := store.get(NAMESPACE, key)):
        return False
    if "content" in stored.facts:
        return stored.facts["content"] == content
    # An entry that does not name its content holds only if no image has changed since it was written.
    written = stored.path.stat().st_mtime_ns
    return all(file_stamps(Path(image.path))[0].changed < written for image in images)


def _check_readable(shards: Sequence[Sequence[HandImage]]) -> None:
    def faults(shard: Sequence[HandImage]) -> list[str]:
        found = []
        for image in shard:
            try:
                read_photo(Path(image.path))
            except SigntokError as error:
                found.append(f"{image.origin}: {error}")
        return found

    by_shard = sorted(run_jobs(faults, shards, core_count(), "threads"))
    if lines := list(itertools.chain.from_iterable(found for _, found in by_shard)):
        raise SigntokError("\n  ".join([f"{len(lines)} of the images cannot be read:", *lines]))


def _frame_images(store: Store, job: tuple[str, Sequence[HandImage], str]) -> None:
    def framed(image: HandImage) -> tuple[np.ndarray, Framing, bool]:
        photo = read_photo(Path(image.path), longest=1024)
        if hand := still.find_hand(photo):
            return photo, Framing.of_hand(hand.next_region, hand.side), True
        return photo, Framing(photo.shape[1] / 2, photo.shape[0] / 2, max(photo.shape)), False

    _put(store, job[0], map(framed, job[1]), content=job[2])


def _clip_key(content: str, clip: Clip) -> str:
    return clip.key(content, digest(VERSION, tracker_fingerprint(VIDEO.tracker, VIDEO.fps)))


def _clip_work(store: Store, clip: Clip) -> Work:
    if clip.video is None:
        raise SigntokError(f"'{clip.id}' has no 'video', and hands are cut from videos. Supply it.")
    content = clip.video.exists() and store.remembered_hash(clip.video)
    if content and ready_entry(store, NAMESPACE, _clip_key(content, clip)):
        return Work()
    seconds = probe(clip).seconds
    check_length(clip.video, seconds)
    return tracking_work(seconds * VIDEO.fps) + Work(0, seconds * VIDEO.fps * BYTES_AN_IMAGE)


def _frame_clip(store: Store, clip: Clip) -> StoredArray:
    assert clip.video is not None
    key = _clip_key(store.content_hash(clip.video), clip)
    if stored := checked_entry(store, NAMESPACE, key, clip):
        return stored
    track = track_clip(clip, VIDEO.tracker, VIDEO.fps, store)
    framings = track.framings(may_mirror=True, guesses=False)[:, 0]
    frames = zip(read_frames(clip, VIDEO.fps), itertools.starmap(Framing, framings.tolist()), strict=True)
    hands = ((image, framing, True) for image, framing in frames if framing.side)
    return _put(store, key, hands, **{SIGNERS: track.signers})


def _put(
    store: Store, key: str, hands: Iterable[tuple[np.ndarray, Framing, bool]], **facts: object
) -> StoredArray:
    blocks, rows, end = [np.zeros(0, np.uint8)], [], 0
    for image, framing, found in hands:
        centre, limits = np.array(framing[:2]), np.array(image.shape[1::-1])
        low = np.clip(centre - MARGIN * framing.side / 2, 0, limits - 1).astype(int)
        high = np.clip(centre + MARGIN * framing.side / 2 + 1, low + 1, limits).astype(int)
        patch, scale = image[low[1] : high[1], low[0] : high[0], ::-1], min(1, MAX_HAND_SIZE / framing.side)
        if scale < 1:
            size = np.maximum((high - low) * scale, 1).round().astype(int).tolist()
            patch = cv2.resize(patch, size, interpolation=cv2.INTER_AREA)
        blocks.append(cv2.imencode(".jpg", patch, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].ravel())
        x, y = ((centre - low) * scale).tolist()
        rows.append([end, end := end + len(blocks[-1]), found, x, y, framing.side * scale, framing.mirrored])
    return store.put(NAMESPACE, key, [np.concatenate(blocks)], {"rows": rows, **facts})
