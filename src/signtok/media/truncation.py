"""Whether a video file is cut short.

FFmpeg plays what is there without an error, and stated durations are too rough for a short clip.
But each container is a row of chunks that state their sizes, and the last must fit into the file.
"""

import mmap
from collections.abc import Callable
from pathlib import Path

HEAD = 300  # Bytes that hold any chunk's header. Ogg's is the longest.


def is_cut_short(path: Path, format: str) -> bool:
    """`format` is FFmpeg's name. False for a container whose structure does not tell."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if format in _ENDS_WELL:
            return not _ENDS_WELL[format](data)
        if format not in _CHUNK_SIZE:
            return False
        at = max(data.rfind(_MARKERS[format]), 0) if format in _MARKERS else 0
        while at < len(data) and (size := _CHUNK_SIZE[format](data[at : at + HEAD].ljust(HEAD, b"\0"))):
            at += size
        return at > len(data) + 8 * (format == "avi")  # Some programs count AVI's header twice.


# Each gives the size of the chunk with this head; or 0 for padding, and for a size that was never filled in.


def _mp4_box(head: bytes) -> int:
    size = int.from_bytes(head[:4])
    return (int.from_bytes(head[8:16]) if size == 1 else size) if head[4:8].isalnum() else 0


def _riff_chunk(head: bytes) -> int:
    size = int.from_bytes(head[4:8], "little", signed=True)
    return 8 + size % 2**32 if head[:4] == b"RIFF" and size not in (0, -1) else 0


def _ebml_element(head: bytes) -> int:
    name = 9 - head[0].bit_length()  # A number's leading zeros tell its length.
    width = 9 - head[name].bit_length()
    if name > 4 or width > 8 or (name < 4 and head[0] not in b"\xa0\xa3\xe7\xec"):
        return 0
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(head[name : name + width]) & unknown
    return name + width + (0 if size == unknown else size)  # A live recording: go on with what is inside.


def _asf_object(head: bytes) -> int:
    return int.from_bytes(head[16:24], "little") if head[1:8] == bytes.fromhex("26b2758e66cf11") else 0


def _flv_tag(head: bytes) -> int:
    return 13 if head[:3] == b"FLV" else 15 + int.from_bytes(head[1:4]) if head[0] in (8, 9, 18) else 0


def _ogg_page(head: bytes) -> int:
    return 27 + head[26] + sum(head[27 : 27 + head[26]]) if head[:4] == b"OggS" else 0


def _mxf_klv(head: bytes) -> int:
    width = head[16] - 128 if head[16] > 127 else 0
    size = int.from_bytes(head[17 : 17 + width]) if width else head[16]
    return 17 + width + size if head[:4] == b"\x06\x0e\x2b\x34" else 0


def _ivf_frame(head: bytes) -> int:
    return 32 if head[:4] == b"DKIF" else 12 + int.from_bytes(head[:4], "little")


def _mpeg_packet(head: bytes) -> int:
    if head[:4] == _MARKERS["mpeg"]:
        return 14 + head[13] % 8 if head[4] >> 6 == 1 else 12  # MPEG-2, or MPEG-1.
    return 6 + int.from_bytes(head[4:6]) if head[:3] == b"\0\0\1" and head[3] > 0xBA else 0


def _ts_ends_well(data: mmap.mmap) -> bool:
    """Packets start with a G. Camcorders put four bytes before each, and tuners sixteen after."""
    layouts = (188, 188), (188, 192), (204, 204)
    return any(data[-last - size : -last + 1 : size] == b"GG" for last, size in layouts)


def _y4m_ends_well(data: mmap.mmap) -> bool:
    first = data.find(b"FRAME")
    second = data.find(b"FRAME", first + 1)
    return second < 0 or (len(data) - first) % (second - first) == 0


_MARKERS = {"mpeg": b"\0\0\1\xba", "ogg": b"OggS"}  # Their chunks are many, so only the last are read.
_CHUNK_SIZE: dict[str, Callable[[bytes], int]] = {
    "mov": _mp4_box,
    "avi": _riff_chunk,
    "matroska": _ebml_element,
    "asf": _asf_object,
    "flv": _flv_tag,
    "ogg": _ogg_page,
    "mxf": _mxf_klv,
    "ivf": _ivf_frame,
    "mpeg": _mpeg_packet,
}
_ENDS_WELL: dict[str, Callable[[mmap.mmap], bool]] = {
    "mpegts": _ts_ends_well,
    "yuv4mpegpipe": _y4m_ends_well,
    "gif": lambda data: data[-HEAD:].rstrip(b"\0\r\n ").endswith(b";"),
    "apng": lambda data: b"IEND" in data[-HEAD:],
    "dv": lambda data: len(data) % 120_000 == 0 or len(data) % 144_000 == 0,  # Frames of NTSC, or of PAL.
}
