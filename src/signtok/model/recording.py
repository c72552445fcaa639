"""A recording as sentences: where to cut it, and each piece's tokens."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from signtok.core.ahead import ahead
from signtok.core.pose import FOUND, SIDES
from signtok.core.records import Clip
from signtok.core.settings import TokenizerSettings
from signtok.core.tokens import Tokens
from signtok.corpora.poses import read_pose
from signtok.media import probe, read_frames
from signtok.store import Store
from signtok.store.memory import MemoryStore
from signtok.tokenizers import Tokenizer
from signtok.tracking.body import WRIST
from signtok.tracking.pauses import Cutter, Stretch, cutter_records, usual_pause
from signtok.tracking.stillness import Stillness
from signtok.tracking.tracker import Tracker
from signtok.tracking.tracks import track_clip, tracker_fingerprint

ONE_SENTENCE = 1.5  # Times the longest training clip.
LONG_PAUSE = 1.5  # Seconds. Only this cuts what is short enough to be one sentence.
WORTH_A_THREAD = 20.0  # Seconds of video. A new thread must load the tracker's networks.

Watcher = Callable[[np.ndarray], None]


class Segment(NamedTuple):
    clip: Clip
    tokens: Tokens
    forced: bool = False  # Whether it was cut where there was no pause.


@dataclass(frozen=True)
class Recording:
    clip: Clip
    seconds: float
    tokenizer: Tokenizer
    settings: TokenizerSettings
    longest: float  # The longest training clip, in seconds.

    @classmethod
    def open(
        cls, clip: Clip, tokenizer: Tokenizer, settings: TokenizerSettings, longest: float
    ) -> "Recording":
        """Quickly raise whatever is wrong with the input, however long it is."""
        tokenizer.check(replace(clip, end=(clip.start or 0) + 0.01))
        seconds = (
            probe(clip).seconds if clip.video else len(read_pose(clip, settings.fps, True)) / settings.fps
        )
        return cls(clip, seconds, tokenizer, settings, longest)

    @property
    def is_short(self) -> bool:
        return self.seconds <= ONE_SENTENCE * self.longest

    def segments(
        self, store: Store, pause: float | None = None, watch: Watcher | None = None
    ) -> Iterator[Segment]:
        """A short recording of one stretch stays whole, and so gets the tokens that a corpus would give it.

        Only a short one uses `store`. `watch` is shown each block of a video's track.
        """
        clip, fps = self.clip, self.settings.fps
        cutter = Cutter(
            fps, self.longest, pause or (LONG_PAUSE if self.is_short else usual_pause(self.longest))
        )
        stretches: Iterable[Stretch] = cutter.stretches(
            self._tracked(store, watch) if clip.video else self._posed()
        )
        if self.is_short and len(stretches := list(stretches)) < 2:
            yield Segment(clip, self.tokenizer.tokenize(clip, store))
            return
        frames, position = read_frames(clip, fps), 0
        for start, stop, records, forced in stretches:
            piece = replace(clip, start=(clip.start or 0) + start / fps, end=(clip.start or 0) + stop / fps)
            held = MemoryStore()
            if clip.video:
                blocks: Iterable[np.ndarray] = [records["track"]]
                if start and not _sides_are_known(records["track"]):
                    # A lone hand keeps its first side, right or wrong. Training clips had a fresh start.
                    own = itertools.islice(frames, start - position, stop - position)
                    blocks, position = Tracker(self.settings.tracker, fps).track(own), stop
                key = piece.key(
                    held.content_hash(clip.video), tracker_fingerprint(self.settings.tracker, fps)
                )
                held.put("tracks", key, blocks, {})
            yield Segment(piece, self.tokenizer.tokenize(piece, held), forced)

    def _tracked(self, store: Store, watch: Watcher | None) -> Iterator[np.ndarray]:
        tracker, fps = self.settings.tracker, self.settings.fps
        blocks: Iterator[tuple[np.ndarray, np.ndarray]]
        if self.is_short:
            blocks = (
                (one, one["hands"]) for one in track_clip(self.clip, tracker, fps, store).records.blocks()
            )
        else:
            cv2.setNumThreads(1)
            blocks = Stillness().track(Tracker(tracker, fps), read_frames(self.clip, fps))
            if self.seconds > WORTH_A_THREAD:
                blocks = ahead(blocks, 1)  # Tracking goes on while the last sentences are translated.
        for block, places in blocks:
            if watch:
                watch(block)
            yield cutter_records(places, block["presence"], block)

    def _posed(self) -> Iterator[np.ndarray]:
        pose = read_pose(self.clip, self.settings.fps, any_length=True)
        hands = np.stack([pose.hand(side) for side in SIDES], axis=1)
        yield cutter_records(hands, hands[..., 3].max(axis=2) * hands[..., 3].all(axis=2))


def _sides_are_known(records: np.ndarray) -> bool:
    """Whether nearly all hands are at the body's wrist of their side."""
    hands, wrists = records["hands"][..., :2], records["body"][:, WRIST : WRIST + 2]
    near = np.linalg.norm(hands[:, :, 0] - wrists[..., :2], axis=2) < np.ptp(hands, axis=2).max(axis=2) / 2
    return bool((near & (wrists[..., 3] > FOUND))[records["presence"] > FOUND].mean() > 0.8)
