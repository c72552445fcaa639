"""Folders that may come from a stranger."""

from pathlib import Path

from signtok.core.errors import SigntokError


def check_own_files(folder: Path) -> None:
    """A link would make signtok read from elsewhere, and a pipe or a device would never end."""
    for file in (*folder.glob("*.json"), *folder.glob("*.safetensors")):
        if not file.is_file() or not file.resolve().is_relative_to(folder.resolve()):
            raise SigntokError(
                f"{file} is no plain file of that folder. Put a copy of the file in its place."
            )
