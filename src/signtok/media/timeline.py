"""What must be known of a video file before any part of it can be read."""

import array
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np

from signtok.core import SigntokError
from signtok.core.limits import DEFAULT_FPS, MAX_FPS, MIN_FPS, check_pixels
from signtok.core.stamps import change_stamp
from signtok.core.timing import parse_time
from signtok.media.clock import Clock
from signtok.media.container import decoded, format_of, is_broadcast, open_video, unreadable
from signtok.media.display import Display
from signtok.media.truncation import is_cut_short

KEYFRAME_SPACING = 0.9  # Seconds. Closer ones are not worth their memory.
DELTA_FORMATS = ("gif", "apng")  # Each frame may need all before it.


class Keyframe(NamedTuple):
    time: float  # When it is decoded, on the player's clock.
    stamp: int  # Its own timestamp, in the file.
    position: int  # In bytes.
    offset: int  # The `Clock`'s, before it.


@dataclass(frozen=True)
class Timeline:
    """A player's clock starts with the first picture or sound, whichever comes first."""

    origin: float  # A frame's time on the `Clock`, at the player's zero.
    seconds: float  # When the last picture ends.
    fps: float
    keyframes: tuple[Keyframe, ...]
    display: Display
    is_plain: bool = False  # An indexed MP4 of one track, at a constant rate from its start, not mirrored.


def read_timeline(path: Path, rate: float | None) -> Timeline:
    return _timeline(path, rate, change_stamp(path))


@lru_cache(maxsize=1024)  # A recording has many cues, and they come in any order.
def _timeline(path: Path, rate: float | None, _stamp: str) -> Timeline:
    with open_video(path) as stream:
        if is_cut_short(path, format_of(stream)):
            raise unreadable(path, "it is cut short")
        container, clock = stream.container, Clock(stream, rate)
        first, delay = _first_frame(stream, clock)
        if first is None:
            raise unreadable(path, "it holds no pictures")
        display = Display.of(first, stream)
        check_pixels(path, *display.size)

        fps = 1 / clock.tick if clock.counts else float(stream.average_rate or 0)
        has_rate = MIN_FPS <= fps <= MAX_FPS
        zero = 0.0 if clock.counts else _zero(stream, fps if has_rate else DEFAULT_FPS)
        if format_of(stream) == "mov" and stream.frames and stream.duration and has_rate and not rate:
            # Its index says enough, so a large file need not be read.
            seconds = ((stream.start_time or 0) + stream.duration) * clock.tick - zero
            keys = (entry for entry in stream.index_entries if entry.is_keyframe)
            found = [Keyframe(key.timestamp * clock.tick - zero, key.timestamp, key.pos, 0) for key in keys]
            is_steady = math.isclose(seconds * float(stream.guessed_rate or 0), stream.frames, abs_tol=0.5)
            is_plain = is_steady and len(container.streams.video) == 1 and not display.is_mirrored
            return Timeline(zero, seconds, fps, _spaced(found), display, is_plain)
        is_stated = container.duration and container.duration_estimation_method == "stream" and not rate
        stated = container.duration / av.time_base if is_stated else math.inf
        expected = 0.0 if clock.counts else _stated_end(stream) - zero

    found, times, end = _scan(path, rate, zero)
    if not has_rate:  # Browsers record WebM with the clock's 1000 ticks a second as its rate.
        span = np.ptp(times)
        fps = float(np.clip((len(times) - 1) / span if span else DEFAULT_FPS, MIN_FPS, MAX_FPS))
    if end < 0.9 * expected - 0.2:  # A download may have its full size, and still end in zeros.
        raise unreadable(path, f"it stops at {end:.1f} s of {expected:.1f} s")
    if end > 2 * stated + 60:  # One frame would be shown for ever.
        raise unreadable(path, f"a frame at {end:.0f} s of {stated:.1f} s")
    seconds = end if end - max(times) > 0.002 else max(times) + 1 / fps  # A packet may have no duration.
    return Timeline(zero + delay * clock.tick, seconds, fps, _spaced(found), display)


def _zero(stream: Any, fps: float) -> float:
    """When a player starts: a whole number of frames before the pictures, so that none is shown twice."""
    first = (stream.container.start_time or 0) / av.time_base
    pictures = first if stream.start_time is None else float(stream.start_time * stream.time_base)
    return pictures - max(round((pictures - first) * fps), 0) / fps


def _stated_end(stream: Any) -> float:
    """Of the pictures, where the file states it. The sound may run longer."""
    if format_of(stream) == "avi":
        return float(stream.frames * stream.time_base)
    with suppress(SigntokError):  # Matroska states it in a tag, whose value is free text.
        return parse_time(stream.metadata.get("DURATION", "0")) if format_of(stream) == "matroska" else 0.0
    return 0.0


def _first_frame(stream: Any, clock: Clock) -> tuple[av.VideoFrame | None, int]:
    """With the ticks by which the decoder holds frames back to sort them, if the clock cannot show that."""
    key_stamps = []

    def packets() -> Iterator[av.Packet]:
        for packet in map(clock.stamp, stream.container.demux(stream)):
            if packet.is_keyframe and packet.dts is not None:
                key_stamps.append(packet.dts)
            yield packet

    first = next(decoded(packets()), None)
    if first is None or first.dts is None or not (clock.by_decoding and key_stamps):
        return first, 0
    return first, max(first.dts - key_stamps[0], 0)


def _scan(path: Path, rate: float | None, zero: float) -> tuple[list[Keyframe], array.array, float]:
    """The keyframes, each frame's time, and the end of the last. Nothing is decoded."""
    keyframes, times, is_whole = [], array.array("d"), True
    with open_video(path) as stream:
        clock = Clock(stream, rate)
        for packet in stream.container.demux(stream):
            if not packet.size:
                continue
            own_stamp, is_whole = _stamp_of(packet), not packet.is_corrupt
            if (stamp := _stamp_of(clock.stamp(packet))) is None:
                continue
            times.append(stamp * clock.tick - zero)
            if packet.is_keyframe and packet.pos is not None and format_of(stream) not in DELTA_FORMATS:
                offset = stamp if clock.counts else clock.offset
                keyframes.append(Keyframe(times[-1], own_stamp or 0, packet.pos, offset))
        if not times or not (is_whole or is_broadcast(stream)):
            raise unreadable(path, "it is cut short")
    return keyframes, times, clock.end * clock.tick - zero


def _stamp_of(packet: av.Packet) -> int | None:
    return packet.pts if packet.dts is None else packet.dts


def _spaced(keyframes: Iterable[Keyframe]) -> tuple[Keyframe, ...]:
    kept: list[Keyframe] = []
    for one in keyframes:
        if not kept or (one.time > kept[-1].time + KEYFRAME_SPACING and one.position > kept[-1].position):
            kept.append(one)
    return tuple(kept)
