"""Kinds of file, and digests."""

import hashlib
import json
from pathlib import Path

from signtok.core.errors import SigntokError

PICTURES = {".png", ".jpg", ".jpeg", ".bmp", ".webp", ".tif", ".tiff"}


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
