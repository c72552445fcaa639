"""A video file's frames, each at the time when a player shows it."""

import bisect
import itertools
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from signtok.core import SigntokError
from signtok.media.clock import Clock
from signtok.media.container import decoded, format_of, is_broadcast, open_video, reopen_video, unreadable
from signtok.media.timeline import Keyframe, read_timeline

# These have no index, and would seek by bisection or from the start.
SEEK_BY_BYTES = ("mpegts", "mpeg", "flv", "h264", "hevc", "m4v", "mpegvideo")
MAX_SEEK_TRIES = 3
MAX_EARLY = 0.05  # Seconds. A picture that is held does not give way to the next sooner than this.

Decoder = Callable[[], np.ndarray]


class VideoFile:
    def __init__(self, path: Path, rate: float | None = None) -> None:
        """With a `rate`, frames are taken to be evenly spaced, whatever their timestamps say."""
        if not path.is_file():
            raise SigntokError(f"There is no video at {path}. Correct the path.")
        self.path, self.rate, self.reformatter = path, rate, VideoReformatter()
        self.timeline = read_timeline(path, rate)
        self.fps, self.seconds = self.timeline.fps, self.timeline.seconds

    def size(self) -> tuple[int, int]:
        return self.timeline.display.size

    def frames(self, start: float) -> Generator[tuple[float, Decoder]]:
        """Each frame's decoder, with the time until which it is taken. Some may lie before `start`."""
        after = bisect.bisect_right(self.timeline.keyframes, start, key=lambda keyframe: keyframe.time)
        for number in [*range(after - 1, 0, -1)[:MAX_SEEK_TRIES], 0]:
            with closing(self._frames_from(number)) as frames:
                first = next(frames, None)
                # Frames may be shown before the keyframe that they follow, and then need the one before.
                if first and (first[0] <= start or not number):
                    yield from self._with_ends(itertools.chain([first], frames))
                    return

    def _with_ends(self, frames: Iterator[tuple[float, float, Decoder]]) -> Iterator[tuple[float, Decoder]]:
        time, duration, decode = next(frames)
        for following in frames:
            # The next frame is taken from half a frame before its time. A hold is longer than a frame.
            gap, next_duration = following[0] - time, following[1]
            frame = next_duration if gap > 2 * next_duration > MAX_EARLY / 2 else min(gap, 1 / self.fps)
            yield following[0] - min(frame / 2, MAX_EARLY), decode
            time, duration, decode = following
        # Rounded timestamps must not make the last frame show twice.
        yield time + max(min(duration, self.seconds), 1 / self.fps) - 0.1 / self.fps, decode

    def _frames_from(self, number: int) -> Generator[tuple[float, float, Decoder]]:
        """Time, duration and decoder; nothing if the seek fails. Keyframe 0 is the file's start."""
        with (reopen_video if number else open_video)(self.path) as stream:
            keyframes = self.timeline.keyframes[number - 1 : number + 1]
            packets, offset = _seek(stream, *keyframes) if number else (stream.container.demux(stream), 0)
            clock, time, duration = Clock(stream, self.rate, offset), None, 0.0
            damaged = deque[bool](maxlen=stream.codec_context.reorder_depth + 1)
            try:
                for frame in decoded(map(clock.stamp, packets)):
                    stamp = frame.dts if clock.by_decoding else frame.best_effort_timestamp
                    before = time
                    if stamp is not None and (time is None or not clock.counts):
                        time = stamp * clock.tick - self.timeline.origin
                    elif time is None and number:
                        return
                    else:
                        time = 0.0 if time is None else time + (duration or 1 / self.fps)
                    if time > self.seconds + 60:  # One frame would be shown for ever.
                        raise unreadable(self.path, f"a frame at {time:.0f} s of {self.seconds:.1f} s")
                    duration = (frame.duration or 0) * clock.tick
                    # AVI fills longer frames up with empty ones.
                    if clock.by_decoding and before is not None:
                        duration = max(duration, min(time - before, 2 * MAX_EARLY))
                    damaged.append(bool(frame.decode_error_flags))
                    aspect = float(stream.codec_context.sample_aspect_ratio or 1)
                    yield time, duration, partial(self._to_rgb, frame, aspect)
            except av.FFmpegError as error:
                raise unreadable(self.path, f"damaged at {time or 0:.1f} s") from error
            if any(damaged) and not is_broadcast(stream):
                raise unreadable(self.path, "it is cut short")

    def _to_rgb(self, frame: av.VideoFrame, pixel_aspect: float) -> np.ndarray:
        try:
            image = self.reformatter.reformat(frame, format="rgb24").to_ndarray()
        except av.FFmpegError as error:
            raise unreadable(self.path, f"its colours cannot be converted: {error.strerror}") from error
        return self.timeline.display.show(image, frame.interlaced_frame, pixel_aspect)


def _seek(stream: Any, before: Keyframe, wanted: Keyframe) -> tuple[Iterator[av.Packet], int]:
    """The packets from `wanted` on, or none, and their clock's offset.

    It aims at the keyframe before, since a seek may land late, or within a packet.
    """
    by_bytes = format_of(stream) in SEEK_BY_BYTES
    with suppress(av.FFmpegError):
        target = before.position if by_bytes else before.stamp
        stream.container.seek(target, stream=stream, unsupported_byte_offset=by_bytes)
        packets = stream.container.demux(stream)
        for packet in packets:
            if packet.is_keyframe and packet.pos == wanted.position:
                return itertools.chain([packet], packets), wanted.offset
            if (packet.pos or 0) > wanted.position:
                break
    return iter(()), 0
