"""A recording as sentences: where to cut it, and each piece's tokens."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from signtok.config.settings import TokenizerSettings
from signtok.core import Box, Clip
from signtok.core.pose import FOUND, SIDES
from signtok.core.signers import several_signers
from signtok.core.tokens import Tokens
from signtok.corpora.poses import read_pose
from signtok.media import probe, read_frames
from signtok.model.model import Pipeline
from signtok.parallel.prefetch import prefetch
from signtok.segmentation.pauses import Segment, Segmenter, segmenter_records, usual_pause
from signtok.segmentation.turns import Turn, Turns
from signtok.store import Store
from signtok.tokenizers.base import Tokenizer
from signtok.tokenizers.caching import tokenize_clip
from signtok.tokenizers.clip_data import Tracks
from signtok.tokenizers.work import check_clip
from signtok.tracking.body import SHOULDER, WRIST
from signtok.tracking.tracker import Tracker
from signtok.tracking.tracks import Track, track_clip, visible_part

ONE_SENTENCE = 1.5  # Times a long training clip.
LONG_PAUSE = 1.5  # Seconds. Only this cuts what is short enough to be one sentence.
WORTH_A_THREAD = 20.0  # Seconds of video. A new thread must load the tracker's networks.

Watcher = Callable[[int, np.ndarray], None]


class Utterance(NamedTuple):
    clip: Clip
    tokens: Tokens
    forced: bool = False  # Whether it was cut where there was no pause.
    kept: np.ndarray | None = None  # (time,), bool, if the tokens of a hold were taken out.

    def over_time(self, values: np.ndarray) -> np.ndarray:
        """Values that are spread evenly over the tokens, spread evenly over the clip. A hold repeats one."""
        if self.kept is None:
            return values
        return values[(self.kept.cumsum() - 1).clip(0) * len(values) // len(self.tokens)]

    def with_holds(self, time: float) -> float:
        """A time that was read from the tokens, as it lies in the recording."""
        if self.kept is None:
            return time
        start, rate = self.clip.start or 0, self.tokens.rate
        places = np.flatnonzero(np.append(self.kept, True))
        return start + float(places[min(round((time - start) * rate), len(places) - 1)]) / rate


@dataclass
class Recording:
    clip: Clip
    seconds: float
    tokenizer: Tokenizer
    longest: float  # The longest sentence to expect, in seconds.
    store: Store | None  # Only a short one uses it.
    signers: tuple[Box, ...] = ()  # If several people sign. Known once it has been cut.
    _tracks: Tracks = field(default_factory=dict)  # A short one's.

    @classmethod
    def open(cls, clip: Clip, model: Pipeline, store: Store | None) -> Recording:
        """Quickly raise whatever is wrong with the input, however long it is."""
        check_clip(model.tokenizer, replace(clip, end=(clip.start or 0) + 0.01))
        fps = model.tokenizer.settings.fps
        seconds = probe(clip).seconds if clip.video else len(read_pose(clip, fps, True)) / fps
        return cls(clip, seconds, model.tokenizer, model.sentence_seconds, store)

    @property
    def settings(self) -> TokenizerSettings:
        return self.tokenizer.settings

    @property
    def is_short(self) -> bool:
        return self.seconds <= ONE_SENTENCE * self.longest

    @property
    def warning(self) -> str | None:
        """What must be said once it has been read."""
        in_turn = bool(self.clip.video) and not self.is_short
        return several_signers(self.clip, self.signers, in_turn) if self.signers else None

    def could_be_one(self, segments: Sequence[Segment]) -> bool:
        frames = sum(len(one.records) for one in segments)
        return frames <= ONE_SENTENCE * self.longest * self.settings.fps

    def segments(self, pause: float | None, watch: Watcher | None) -> Iterator[Segment]:
        """`watch` gets each block of a video's track, after its start."""
        clip, fps = self.clip, self.settings.fps
        pause = pause or (LONG_PAUSE if self.is_short else usual_pause(self.longest))
        segmenter = Segmenter(fps, self.longest, pause)
        if not clip.video:
            pose = read_pose(clip, fps, any_length=True)
            hands, self.signers = np.stack([pose.hand(side) for side in SIDES], axis=1), pose.signers
            presence = hands[..., 3].max(axis=2) * hands[..., 3].all(axis=2)
            yield from segmenter.segments([segmenter_records(hands, presence)])
            return
        for turn, blocks in itertools.groupby(self._tracked(), key=lambda one: one[0]):
            segments = segmenter.segments(_watched(blocks, turn.first, watch))
            if self.is_short and len(few := list(segments)) < 2:
                yield from few  # It will be translated whole.
            else:
                yield from self._with_known_sides(few if self.is_short else segments, turn)

    def whole(self) -> Utterance:
        return Utterance(self.clip, tokenize_clip(self.tokenizer, self.clip, self.store, self._tracks))

    def utterance(self, segments: Sequence[Segment]) -> Utterance:
        """Of one segment, or of several without the holds between them."""
        clip, fps, first, last = self.clip, self.settings.fps, segments[0].start, segments[-1].stop
        piece = replace(clip, start=(clip.start or 0) + first / fps, end=(clip.start or 0) + last / fps)
        frames = np.concatenate([np.arange(one.start, one.stop) for one in segments])
        tracks: Tracks = {}
        if clip.video:
            track = np.concatenate([one.records["track"] for one in segments])
            # A hold repeats its last record.
            latest = frames.searchsorted(np.arange(first, last), "right") - 1
            tracks[self.settings.tracker, fps] = Track(track[latest], fps)
        tokens = tokenize_clip(self.tokenizer, piece, None, tracks)
        forced = any(one.forced for one in segments)
        if len(frames) == last - first or tokens.spans[0].kind == "symbols":
            return Utterance(piece, tokens, forced)
        kept = np.isin(first + np.arange(len(tokens)) * (last - first) // len(tokens), frames)
        seconds = tokens.seconds and tokens.seconds * float(kept.mean())
        return Utterance(piece, replace(tokens, array=tokens.values[kept], seconds=seconds), forced, kept)

    def _tracked(self) -> Iterator[tuple[Turn, np.ndarray, np.ndarray]]:
        clip, tracker, fps = self.clip, self.settings.tracker, self.settings.fps
        if self.is_short:
            track = self._tracks[tracker, fps] = track_clip(clip, tracker, fps, self.store)
            self.signers = track.signers
            yield from ((Turn(0, 0, clip), block, block["hands"]) for block in track.blocks())
            return
        turns = Turns(clip, tracker, fps)
        # Tracking goes on while the last sentences are translated.
        yield from prefetch(turns.blocks(), 1) if self.seconds > WORTH_A_THREAD else turns.blocks()
        self.signers = turns.people.signers(visible_part(clip))

    def _with_known_sides(self, segments: Iterable[Segment], turn: Turn) -> Iterator[Segment]:
        """A lone hand keeps its first side, right or wrong. Training clips had a fresh start."""
        frames, position = read_frames(turn.clip, self.settings.fps), 0
        for one in segments:
            if one.start and not _sides_are_known(one.records["track"]):
                own = itertools.islice(frames, one.start - position, one.stop - position)
                fresh = np.concatenate(list(Tracker(self.settings.tracker, self.settings.fps).track(own)))
                position = one.stop
                if not _are_two_people(one.records["track"], fresh):
                    records = segmenter_records(one.records["places"], one.records["presence"], fresh)
                    one = one._replace(records=records)
            yield one._replace(start=turn.first + one.start, stop=turn.first + one.stop)


def _watched(
    blocks: Iterable[tuple[Turn, np.ndarray, np.ndarray]], first: int, watch: Watcher | None
) -> Iterator[np.ndarray]:
    for _, block, places in blocks:
        if watch:
            watch(first, block)
        first += len(block)
        yield segmenter_records(places, block["presence"], block)


def _sides_are_known(records: np.ndarray) -> bool:
    """Whether nearly all hands are at the body's wrist of their side."""
    hands, wrists = records["hands"][..., :2], records["body"][:, WRIST : WRIST + 2]
    near = np.linalg.norm(hands[:, :, 0] - wrists[..., :2], axis=2) < np.ptp(hands, axis=2).max(axis=2) / 2
    return bool((near & (wrists[..., 3] > FOUND))[records["presence"] > FOUND].mean() > 0.8)


def _are_two_people(track: np.ndarray, other: np.ndarray) -> bool:
    """Whether two tracks of the same frames mostly have bodies, and in different places."""
    ours, theirs = (one["body"][:, SHOULDER : SHOULDER + 2, :2] for one in (track, other))
    gaps, widths = np.linalg.norm([(ours - theirs).mean(axis=1), ours[:, 0] - ours[:, 1]], axis=2)
    return bool(((gaps > widths) & ours.any(axis=(1, 2)) & theirs.any(axis=(1, 2))).mean() > 0.5)
