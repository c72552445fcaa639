"""Opening a video file with PyAV."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import av
from av.container import Flags, InputContainer

from signtok.core import SigntokError
from signtok.core.limits import MAX_FRAME_PIXELS, check_pixels
from signtok.core.stamps import change_stamp

# No playlists and no network protocols: a file must not make the decoder open anything else.
OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": "mov,matroska,avi,gif,apng,mpeg,mpegts,mpegvideo,flv,asf,ogg,mxf,dv,nut,rm,ivf,"
    "h264,hevc,m4v,yuv4mpegpipe",
}
# Some files show their size only to the decoder.
DECODER_OPTIONS = {"max_pixels": str(MAX_FRAME_PIXELS)}
MAX_IDLE = 2  # Each holds a decoder's frames.

_idle: dict[tuple[Path, str], Any] = {}  # Streams by path and stamp, oldest first.
_idle_lock = threading.Lock()


@contextmanager
def open_video(path: Path) -> Iterator[Any]:
    """The `av.VideoStream` that a player shows, which need not be the first."""
    with _wrap_errors(path), _open(path.absolute()) as container:
        yield _video_stream(container, path)


@contextmanager
def reopen_video(path: Path) -> Iterator[Any]:
    """The same, at any position. It is kept for the next cue: opening can take as long as the video is."""
    key = path.absolute(), change_stamp(path)
    with _idle_lock:
        stream = _idle.pop(key, None)
    with _wrap_errors(path):
        stream = stream or _video_stream(_open(_ClosedFile(key[0])), path)
        with suppress(GeneratorExit):  # The reader stopped early.
            yield stream
    with _idle_lock:
        _idle[key] = stream
        if len(_idle) > MAX_IDLE:
            del _idle[next(iter(_idle))]


class _ClosedFile:
    """Open only while it is read, since Windows cannot move or delete an open file."""

    def __init__(self, path: Path) -> None:
        self.name, self._position = str(path), 0

    def read(self, size: int) -> bytes:
        with Path(self.name).open("rb") as file:
            end = file.seek(0, os.SEEK_END)
            file.seek(self._position if 0 <= self._position < end else end)  # A damaged index leads anywhere.
            data = file.read(size)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int) -> int:
        self._position = offset + (0, self._position, Path(self.name).stat().st_size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position


def _open(file: Any) -> InputContainer:
    container = av.open(file, "r", container_options=OPTIONS, options=DECODER_OPTIONS)
    container.flags &= ~Flags.gen_pts.value  # Its guesses put B-frames out of order.
    return container


def _video_stream(container: InputContainer, path: Path) -> Any:
    stream: Any = container.streams.best("video")
    if stream is None or stream.codec_context is None:
        raise unreadable(path, "it holds no pictures")
    stream.codec_context.thread_count = 1  # There is one worker a core already.
    stream.codec_context.options = dict(DECODER_OPTIONS)
    check_pixels(path, stream.codec_context.width, stream.codec_context.height)
    return stream


@contextmanager
def _wrap_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise unreadable(path, error.strerror) from error


def format_of(stream: av.VideoStream) -> str:
    """FFmpeg's name of the container, such as mov for MP4."""
    return stream.container.format.name.partition(",")[0]


def is_broadcast(stream: av.VideoStream) -> bool:
    """A recording of one may end within a frame, with nothing lost."""
    return format_of(stream) == "mpegts"


def decoded(packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame]:
    """A broadcast may be recorded from any moment, so what lies before the first keyframe may fail."""
    has_begun = False
    for packet in packets:
        has_begun |= packet.is_keyframe
        try:
            yield from cast(list[av.VideoFrame], packet.decode())
        except av.InvalidDataError:
            if has_begun:
                raise


def unreadable(path: Path, reason: object) -> SigntokError:
    return SigntokError(f"{path} is not a readable video ({reason}). Copy it again, or export it as MP4.")
