"""File names for clips."""

import re
from collections.abc import Sequence
from pathlib import Path

from signtok.core import Clip, raise_all


def output_names(clips: Sequence[Clip], wishes: Sequence[str], remedy: str) -> list[str]:
    """Names that stay inside the output folder, and that differ even where letter case does not count."""
    names = [re.sub(r'[\\/:*?"<>|\x00-\x1f]|^\.', "_", wish)[-150:] for wish in wishes]
    owners: dict[str, Clip] = {}
    raise_all(
        clip.problem(f"'{clip.id}' and '{owner.id}' would both be written as '{name}'. {remedy}")
        for clip, name in zip(clips, names, strict=True)
        if (owner := owners.setdefault(name.casefold(), clip)) is not clip
    )
    return names


def input_names(clips: Sequence[Clip], remedy: str) -> list[str]:
    """For clips whose ids are the paths that a user gave."""
    stems = [path.resolve().name if (path := Path(clip.id)).is_dir() else path.stem for clip in clips]
    return output_names(clips, stems, remedy)
