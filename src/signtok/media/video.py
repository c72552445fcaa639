"""A video file, decoded by PyAV."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from signtok.core.errors import SigntokError
from signtok.core.limits import FRAME_PIXELS, PLAUSIBLE_FPS, check_pixels
from signtok.core.timing import parse_time

# No playlists and no network protocols: a file must not make the decoder open anything else.
OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": "mov,matroska,avi,gif,apng,mpeg,mpegts,mpegvideo,flv,asf,ogg,mxf,dv,nut,rm,ivf,"
    "h264,hevc,m4v,yuv4mpegpipe",
}
# Some files show their size only to the decoder.
DECODER_OPTIONS = {"max_pixels": str(FRAME_PIXELS)}
TURNS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}


class VideoFile:
    def __init__(self, path: Path, rate: float | None = None) -> None:
        """With a `rate`, frames are taken to be evenly spaced, whatever their timestamps say."""
        self.path, self.rate, self.reformatter = path, rate, VideoReformatter()
        if not path.is_file():
            raise SigntokError(f"There is no video at {path}. Correct the path.")
        try:
            self.container = self._open()
            if not self.container.streams.video or self.container.streams.video[0].codec_context is None:
                self.close()
                raise self._unreadable("it holds no pictures")
            self.stream = self.container.streams.video[0]
            self.stream.codec_context.thread_count = 1  # There is one worker a core already.
            self.stream.codec_context.options = dict(DECODER_OPTIONS)
            check_pixels(path, self.stream.codec_context.width, self.stream.codec_context.height)
            self.tick = float(self.stream.time_base or 1)
            self.fps, self.seconds = self._rate_and_length()
        except av.FFmpegError as error:
            raise self._unreadable(error.strerror) from error

    def frames(self, start: float) -> Iterator[tuple[float, Callable[[], np.ndarray]]]:
        """Each frame's decoder, with the time until which it is the nearest frame."""
        previous, time = None, 0.0
        try:
            origin = self.stream.start_time or 0
            for frame in self._decode_from(
                origin + int(start / self.tick) if start and not self.rate else None
            ):
                earlier = time
                if frame.pts is not None and not self.rate:
                    time = (frame.pts - origin) * self.tick
                elif previous is not None:
                    time += 1 / self.fps
                if time > 2 * self.seconds + 60:  # One frame would be shown for ever.
                    raise self._unreadable(f"a frame at {time:.0f} s of {self.seconds:.1f} s")
                if previous is not None:
                    yield (earlier + time) / 2, partial(self._to_rgb, previous)
                previous = frame
        except av.FFmpegError as error:
            raise self._unreadable(f"damaged at {time:.1f} s") from error
        if previous is not None:
            shown = 0 if self.rate else min((previous.duration or 0) * self.tick, self.seconds)
            until = time + max(shown, 1 / self.fps)
            if not self.rate and until < 0.9 * self._stated_seconds() - 1:
                raise self._unreadable(f"it stops at {until:.1f} s of {self.seconds:.1f} s")
            # Rounded timestamps must not earn the last frame a second showing.
            yield until - 0.1 / self.fps, partial(self._to_rgb, previous)

    def close(self) -> None:
        self.container.close()

    def _open(self) -> av.container.InputContainer:
        return av.open(self.path.absolute(), container_options=OPTIONS, options=DECODER_OPTIONS)

    def _decode_from(self, timestamp: int | None) -> Iterator[av.VideoFrame]:
        # Containers without an index seek by guesswork, and may land after the keyframe that is needed.
        if timestamp is not None and self.container.format.name.startswith(("mov", "matroska", "avi")):
            self.container.seek(timestamp, stream=self.stream)
        return self.container.decode(self.stream)

    def _stated_seconds(self) -> float:
        """The length of the pictures, if the file states it. The sound may run longer."""
        with suppress(SigntokError):  # Matroska states it in a tag, whose value is free text.
            return (self.stream.duration or 0) * self.tick or parse_time(
                self.stream.metadata.get("DURATION", "0")
            )
        return 0.0

    def _rate_and_length(self) -> tuple[float, float]:
        fps = float(self.stream.average_rate or 0)
        seconds = self._stated_seconds() or (self.container.duration or 0) / av.time_base
        if PLAUSIBLE_FPS[0] <= fps <= PLAUSIBLE_FPS[1] and seconds > 0 and not self.rate:
            return fps, seconds
        # Browsers record WebM with no length, and with the clock's 1000 ticks a second as its rate.
        with self._open() as container:
            stamps = [packet.pts for packet in container.demux(video=0) if packet.size]
        if self.rate:
            return self.rate, len(stamps) / self.rate
        known = [stamp for stamp in stamps if stamp is not None]
        span = (max(known) - min(known)) * self.tick if known else 0
        fps = (len(known) - 1) / span if span else fps or 25.0
        return float(np.clip(fps, *PLAUSIBLE_FPS)), len(stamps) / fps

    def _to_rgb(self, frame: av.VideoFrame) -> np.ndarray:
        try:
            image: np.ndarray = self.reformatter.reformat(frame, format="rgb24").to_ndarray()
        except av.FFmpegError as error:
            raise self._unreadable(f"its colours cannot be converted: {error.strerror}") from error
        size = max(1, round(frame.width * (self.stream.sample_aspect_ratio or 1))), frame.height
        check_pixels(self.path, *size)
        if frame.interlaced_frame:
            image = image[::2]  # One field: both together would comb a moving hand.
        if image.shape[1::-1] != size:
            image = cv2.resize(image, size)
        turn = TURNS.get(round(frame.rotation / 90) * 90 % 360)
        return image if turn is None else cv2.rotate(image, turn)

    def _unreadable(self, reason: object) -> SigntokError:
        return SigntokError(
            f"{self.path} is not a readable video ({reason}). Copy it again, or export it as MP4."
        )
