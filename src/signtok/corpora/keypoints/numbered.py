"""Frames that are stored under their numbers."""

import os
import re
from pathlib import Path

from signtok.core import SigntokError, limits


def frame_files(folder: Path, ending: str) -> dict[int, str]:
    """File names by the last number in each, in its order."""
    files: dict[int, str] = {}
    with os.scandir(folder) as entries:
        for name in (entry.name for entry in entries if entry.name.endswith(ending) and entry.name[0] != "."):
            number = re.search(r"(\d{1,15})\D*$", name.removesuffix(ending))
            if not number or files.setdefault(int(number[1]), name) != name:
                raise SigntokError(
                    f"{folder / name} has no frame number of its own. Keep each video's files in one folder."
                )
            if len(files) > limits.MAX_POSE_FRAMES:
                raise limits.exceeded(folder, f"{limits.MAX_POSE_FRAMES:,} frames", "Split it.")
    return dict(sorted(files.items()))


def frame_indices(numbers: list[int]) -> list[int]:
    """The frame of each rising number. Those that count by ones leave gaps; others may be times."""
    by_ones = any(numbers[at] - numbers[at - 1] == 1 for at in range(1, len(numbers)))
    return [number - numbers[0] for number in numbers] if by_ones else list(range(len(numbers)))
