"""Limits that several readers share; a format's own are in its reader. All are checked before reading."""

from pathlib import Path

from signtok.core.errors import SigntokError

MIN_FPS, MAX_FPS = 1, 240
DEFAULT_FPS = 25.0  # Folders and arrays record no frame rate.
MAX_FRAME_PIXELS = 8192 * 4352  # 8K, with the rows that codecs pad it by.
MAX_CLIP_SECONDS = 300.0
MAX_ROWS = 1_000_000
MAX_COLUMNS = 1000
MAX_CELLS = 20_000_000
MAX_TABLE_BYTES = 256_000_000
MAX_WORKBOOK_BYTES = 128_000_000  # Unpacked.
MAX_ANNOTATION_BYTES = 64_000_000  # One ELAN or subtitle file.
MAX_POSE_BYTES = 2_000_000_000
MAX_POSE_FRAMES = 500_000
MAX_PICKLE_BYTES = 32_000_000_000  # Unpacked. Its arrays go to disk.
MAX_PICKLE_MEMORY = 1_000_000_000  # For all but the arrays.
MAX_ARRAY_BYTES = 256_000_000  # One clip's.


def check_bytes(path: Path, max_bytes: int, remedy: str, size: int | None = None) -> None:
    """`size` is the unpacked one, where the file is packed."""
    verb, size = ("has", path.stat().st_size) if size is None else ("unpacks to", size)
    if size > max_bytes:
        raise SigntokError(
            f"{path} {verb} {size / 1e6:,.0f} MB, and the limit is {max_bytes / 1e6:,.0f} MB. {remedy}"
        )


def exceeded(place: object, limit: str, remedy: str) -> SigntokError:
    return SigntokError(f"{place} is past the limit of {limit}. {remedy}")


def check_pixels(path: Path, width: int, height: int) -> None:
    if width * height > MAX_FRAME_PIXELS:
        raise too_many_pixels(path)


def too_many_pixels(path: Path) -> SigntokError:
    return SigntokError(f"{path} is larger than the limit of 8K (8192x4320). Scale it down.")
