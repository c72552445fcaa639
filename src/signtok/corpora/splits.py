"""The train, dev and test splits: their names, and selecting their clips."""

import dataclasses
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

from signtok.core import Clip, SigntokError

SPLITS = ("train", "dev", "test")
CROSS_VALIDATION = "cross-validation"  # What scores go by that training made without a dev split.
_ALIASES = {"val": "dev", "valid": "dev", "validation": "dev", "training": "train", "testing": "test"}


def split_name(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).lower().rstrip(".")
    return _ALIASES.get(plain, plain)


def split_in_name(path: Path) -> str | None:
    """The split that a name such as labels.dev or val.tsv stands for."""
    words = map(split_name, reversed(re.split(r"[\W_]", path.name)))
    return next((word for word in words if word in SPLITS), None)


def without_split(path: Path) -> str:
    """What the names of one corpus's files share: labels, for labels.dev."""
    words = [word for word in re.split(r"([\W_])", path.name) if split_name(word) not in SPLITS]
    return re.sub(r"([\W_])[\W_]+", r"\1", "".join(words)).strip("._-")


def split_order(path: Path) -> int:
    return (*SPLITS, None).index(split_in_name(path))


def with_splits(clips: Sequence[Clip], splits: Mapping[str, str]) -> list[Clip]:
    return [dataclasses.replace(clip, split=splits.get(clip.id, clip.split)) for clip in clips]


def select_split(clips: Sequence[Clip], split: str, corpus: object) -> list[Clip]:
    """`all` is every clip. So is any name, if no clip has a split."""
    split = split_name(split)
    names = sorted({clip.split for clip in clips if clip.split})
    if split == "all" or not names:
        return list(clips)
    if split not in names:
        remedy = "Name one of those, or 'all', with --split."
        if split == "train":
            remedy = "Correct its 'split' column."
        raise SigntokError(f"{corpus} has no '{split}' clips, only: {', '.join(names)}. {remedy}")
    return [clip for clip in clips if clip.split == split]
