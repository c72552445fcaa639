"""What tokenizing will cost, and the checks that come before it."""

from dataclasses import dataclass
from pathlib import Path

from signtok.config.settings import TrackerSettings
from signtok.core import Clip, SigntokError, log
from signtok.core.messages import duration_text, size_text
from signtok.core.timing import check_length
from signtok.corpora.poses import read_pose
from signtok.media.frames import probe
from signtok.parallel.cluster import current
from signtok.parallel.workers import core_count
from signtok.runtime.weights import fetch_weights
from signtok.store.store import Store
from signtok.tokenizers.base import Tokenizer
from signtok.tokenizers.caching import input_of
from signtok.tokenizers.clip_data import ClipData
from signtok.tracking.tracker import RECORD
from signtok.tracking.tracks import SECONDS_A_FRAME

GPU_SECONDS_A_FRAME = 1e-3


@dataclass(frozen=True)
class Work:
    seconds: float = 0.0  # On one core.
    size: float = 0.0  # Bytes in the store.
    needs_tracker: bool = False
    on_gpu: bool = False
    tracks: frozenset[tuple[TrackerSettings, float]] = frozenset()  # Those that a network on a GPU waits for.

    def __add__(self, other: Work) -> Work:
        flags = self.needs_tracker or other.needs_tracker, self.on_gpu or other.on_gpu
        return Work(self.seconds + other.seconds, self.size + other.size, *flags, self.tracks | other.tracks)


def tracking_work(frames: float) -> Work:
    return Work(frames * SECONDS_A_FRAME, frames * RECORD.itemsize, needs_tracker=True)


def check_clip(tokenizer: Tokenizer, clip: Clip) -> Work:
    """Quickly raise whatever is wrong with the clip."""
    if not tokenizer.is_stored:
        return sum((check_clip(part, clip) for part in tokenizer.parts), Work())
    path, settings = input_of(tokenizer, clip), tokenizer.settings
    column = next(filter(clip.has, tokenizer.columns))
    if column == "features":
        size = ClipData(clip, settings).features().size
        return Work(size * 1e-8, size * 2)
    seconds = probe(clip).seconds if column == "video" else len(read_pose(clip, settings.fps)) / settings.fps
    check_length(path or Path(clip.id), seconds)
    frames, cost, on_gpu = seconds * settings.fps, tokenizer.cost(settings), tokenizer.warm_up()
    tracks = frozenset([(settings.tracker, settings.fps)] if cost.uses_track and column == "video" else [])
    a_frame = GPU_SECONDS_A_FRAME if on_gpu else cost.seconds
    own = Work(frames * a_frame, frames * cost.size, on_gpu=on_gpu, tracks=tracks)
    return own + tracking_work(frames * len(tracks)) if column == "video" else own


def prepare(work: Work, count: int, store: Store, things: str = "clips") -> None:
    """Before long work: say what it will cost, and make sure of the disk and the weights."""
    workers = min(cluster.cores if (cluster := current.get()) else core_count(), count)
    if work.size > store.free_bytes():
        raise SigntokError(
            f"This needs {size_text(work.size)}, and {store.root} has {size_text(store.free_bytes())} "
            "free. Make room, or point SIGNTOK_CACHE at a larger disk."
        )
    if work.seconds > 10:
        time, size = duration_text(work.seconds / workers), size_text(work.size)
        log.info(f"{count} {things} to read, {workers} at a time: about {time}, and {size} in {store.root}")
    if work.needs_tracker:
        fetch_weights()
