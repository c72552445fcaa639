"""A file's text, and digests."""

import hashlib
import json
from pathlib import Path

from signtok.core.errors import SigntokError

PICTURES = {".png", ".jpg", ".jpeg", ".bmp", ".webp", ".tif", ".tiff"}


def read_text(path: Path, encoding: str | None = None) -> str:
    """UTF-8, UTF-16 with a byte-order mark, or Windows-1252."""
    from bs4.dammit import UnicodeDammit  # Slow to import, and translating reads no such file.

    return (
        UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", encoding or "cp1252"]).unicode_markup or ""
    )


def digest(*values: object) -> str:
    """A stable hash of JSON-like values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_unchanged(path: Path, expected: str) -> None:
    """For weights that are read after their digest went into a key."""
    if not path.is_file() or file_digest(path) != expected:
        raise SigntokError(
            f"{path} has changed since it was opened. Load the model, or run the command, again."
        )
