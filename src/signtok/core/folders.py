"""The folders that training writes, which may come from a stranger."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from signtok.core.errors import DAMAGE, SigntokError
from signtok.core.outputs import INCOMING, located

SEEN = "seen.json"  # What the training saw.
COPY_AGAIN = "Copy the whole folder again."


def files_in(folder: Path, patterns: Sequence[str]) -> list[Path]:
    """With those that an interrupted save left on their way in."""
    return [file for place in (folder, folder / INCOMING) for one in patterns for file in place.glob(one)]


@contextmanager
def opened_config(
    folder: Path, name: str, newest: int, command: str, *faults: type[Exception]
) -> Iterator[dict[str, Any]]:
    """The fields of a folder's config. What goes wrong in the block is reported as damage to the folder."""
    path = located(folder, name)
    if not path.exists():
        raise SigntokError(
            f"{folder} holds no finished model. Name the folder that 'signtok {command} -o' wrote, "
            "or run that command again to finish it."
        )
    for file in files_in(folder, ("*.json", "*.safetensors")):
        # A link would make signtok read from elsewhere, and a pipe or a device would never end.
        if not file.is_file() or not file.resolve().is_relative_to(folder.resolve()):
            raise SigntokError(
                f"{file} is no plain file of that folder. Put a copy of the file in its place."
            )
    damage: tuple[type[Exception], ...] = (OSError, *DAMAGE, *faults)
    try:
        fields = json.loads(path.read_bytes())
        if (number := fields["format"]) > newest:
            raise SigntokError(f"{folder} was written by a newer signtok (format {number}). Upgrade.")
        yield fields
    except damage as error:
        reason = " ".join(str(error).split())[:200]
        raise SigntokError(f"The model in {folder} is damaged ({reason}). {COPY_AGAIN}") from error
