"""Cutting a recording into segments of signing. A pause is a time when the hands are still, or gone."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from signtok.core.limits import MAX_CLIP_SECONDS
from signtok.core.pose import FOUND

MIN_PAUSE_RANGE = (0.5, 0.6)  # Seconds, as are the next four.
MOTION_WINDOW = 0.2  # Motion is measured over this long, so that slow signs count.
MAX_FINAL_HOLD = 0.24  # This much of a still period may belong to the sign beside it.
MIN_SEGMENT = 0.2  # Less is a twitch, or a tracking error.
MAX_HOLD = 10.0
MIN_MOTION = 0.1  # In hand sizes, as are the next two.
MAX_DRIFT = 0.02  # A frame.
MAX_JITTER = 0.005


def longest_sentence(seconds: Sequence[float]) -> float:
    """The longest of these training clips that is no outlier, such as a recording that was never cut."""
    limit = 2 * np.quantile(seconds, 0.9, method="lower")
    # A piece may last twice this, and must still be a clip.
    return min(max(one for one in seconds if one <= limit), MAX_CLIP_SECONDS / 2)


def usual_pause(longest: float) -> float:
    """The shortest pause that cuts. Long sentences have holds within them that single words lack."""
    return float(np.clip(longest / 12, *MIN_PAUSE_RANGE))


def segmenter_records(
    places: np.ndarray, presence: np.ndarray, track: np.ndarray | None = None
) -> np.ndarray:
    """What a `Segmenter` reads. places: (frames, 2, points, 2 or more). presence: (frames, 2).

    Each frame's record in `track` is passed through to the segments.
    """
    fields = [("places", "f4", (*places.shape[1:3], 2)), ("presence", "f4", (2,))]
    records = np.zeros(len(places), fields if track is None else [*fields, ("track", track.dtype)])
    records["places"], records["presence"] = places[..., :2], presence
    if track is not None:
        records["track"] = track
    return records


class Segment(NamedTuple):
    start: int  # Frames, from the recording's first.
    stop: int
    records: np.ndarray
    forced: bool  # Whether one of its cuts had to be made without a pause.
    is_held: bool = False  # Whether the hands stay up in the pause after it.


@dataclass(frozen=True)
class Segmenter:
    fps: float
    longest: float  # Seconds. Signing that goes on for twice this is cut at its stillest moment.
    pause: float

    def segments(self, blocks: Iterable[np.ndarray]) -> Iterator[Segment]:
        """From `segmenter_records`, each as soon as its pause has come. Only the frames since are kept."""
        buffer, offset, forced = None, 0, False
        for block in itertools.chain(blocks, [None]):
            if block is not None:
                buffer = block if buffer is None else np.concatenate([buffer, block])
            if buffer is None:
                return
            used = max(0, len(buffer) - 2 * self._frames(self.pause + MAX_FINAL_HOLD))
            for start, stop in self._between_pauses(buffer):
                while stop - start > 2 * self._frames(self.longest):
                    cut = start + self._stillest(buffer[start:stop])
                    yield Segment(offset + start, offset + cut, buffer[start:cut], True)
                    start, forced = cut, True
                if stop == len(buffer) and block is not None:
                    used = start  # Its end is still to come.
                    break
                if (buffer["presence"][start:stop] > FOUND).any(axis=1).sum() >= self._frames(MIN_SEGMENT):
                    is_held = _stay_up(buffer[start:stop], buffer[stop : stop + self._frames(self.pause)])
                    yield Segment(offset + start, offset + stop, buffer[start:stop], forced, is_held)
                used, forced = max(used, stop), False
            buffer, offset = buffer[used:], offset + used

    def _frames(self, seconds: float) -> int:
        return max(1, round(seconds * self.fps))

    def _between_pauses(self, records: np.ndarray) -> list[tuple[int, int]]:
        window = self._frames(min(MOTION_WINDOW, self.pause / 2))
        moving = np.max([displacement(records, lag) for lag in range(1, window + 1)], axis=0) > MIN_MOTION
        speeds, seen = displacement(records, 1, as_a_whole=True), records["presence"].max(axis=1) > FOUND
        speeds[1:][seen[1:] != seen[:-1]] = np.inf
        edges = [0]
        still_runs = np.flatnonzero(np.diff(moving, prepend=True, append=True)).reshape(-1, 2)
        for still_from, stop in still_runs.tolist():
            start = max(still_from - window, edges[-1])
            inner = speeds[start + 1 : stop]
            first = start and start + self._moving_frames(inner)
            last = stop - (stop < len(records)) * self._moving_frames(inner[::-1])
            # Signs that look alike can pass for a short pause, but the hand goes on drifting.
            drifts = len(inner) and np.median(inner) > MAX_DRIFT
            if last - first >= self._frames(self.pause) * (2 if drifts else 1):
                edges += [first, last]
        edges.append(len(records))
        return [(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True) if start < stop]

    def _moving_frames(self, speeds: np.ndarray) -> int:
        """How many frames at a pause's near end move more than the pause itself does."""
        span = min(self._frames(MAX_FINAL_HOLD), len(speeds) // 2)
        if not span:
            return 0
        if len(gone := np.flatnonzero(np.isinf(speeds[: min(2 * span, len(speeds) // 2)]))):
            return int(gone[0]) + 1  # The hands came or went.
        noise = np.median(speeds[span : 2 * span].clip(max=MIN_MOTION))
        moving = np.flatnonzero(speeds[:span] > max(3 * noise, MAX_JITTER))
        count = int(moving[-1]) + 1 if len(moving) else 0
        return count if count > 1 else 0  # After any jump, the tracker takes a frame to converge.

    def _stillest(self, records: np.ndarray) -> int:
        """Where to cut, so that the first piece is no longer than a training clip."""
        longest, window = self._frames(self.longest), self._frames(MOTION_WINDOW)
        motion = np.convolve(displacement(records, 1), np.ones(window), "same")
        first = max(1, longest // 2)
        return first + int(motion[first : longest + 1].argmin())


def goes_on(before: Segment, after: Segment, fps: float) -> bool:
    """Whether the hands start again from where they were held."""
    edges = np.stack([before.records[-1], after.records[0]])
    is_seen = (edges["presence"] > FOUND).any(axis=1).all()
    is_soon = 0 < after.start - before.stop <= MAX_HOLD * fps
    return bool(is_seen and is_soon and displacement(edges, 1)[1] < 0.5)


def _stay_up(signing: np.ndarray, pause: np.ndarray) -> bool:
    """As against leaving the picture, or coming down to rest at the lowest point of their path."""

    def heights(records: np.ndarray) -> np.ndarray:
        """Of the higher hand, in the frames that have one. y runs downward."""
        each = np.where(records["presence"] > FOUND, records["places"][..., 1].mean(axis=2), np.inf)
        highest = each.min(axis=1)
        return highest[np.isfinite(highest)]

    path, still = heights(signing), heights(pause)
    if 2 * len(still) <= len(pause):
        return False
    size = np.median(np.ptp(signing["places"], axis=2).max(axis=2)[signing["presence"] > FOUND])
    return bool(np.median(still) < max(path.min() + size, path.max() - size / 2))


def displacement(records: np.ndarray, lag: int, as_a_whole: bool = False) -> np.ndarray:
    """(frames,): how far the busier hand has come since `lag` frames before, in its own sizes.

    `as_a_whole` leaves out what single fingers do, and with it most of the tracker's jitter.
    """
    points, found = records["places"], records["presence"] > FOUND
    # A lone hand is followed even if the tracker changes its mind about the side.
    lone = (found == (True, False)).all(axis=1)
    points = np.where(lone[:, None, None, None], points[:, ::-1], points)
    found = np.where(lone[:, None], found[:, ::-1], found)
    size = np.ptp(points, axis=2).max(axis=2).clip(1e-6)
    shifts = points[lag:] - points[:-lag]
    if as_a_whole:
        shifts = np.median(shifts, axis=2, keepdims=True)
    gaps = np.linalg.norm(shifts, axis=3).mean(axis=2) / size[lag:]
    # When one of two hands comes or goes, there is no telling which is which.
    alike = (found[lag:] == found[:-lag]).all(axis=1, keepdims=True)
    result = np.zeros(len(records))
    result[lag:] = (gaps * (found[lag:] & alike)).max(axis=1)
    return result
