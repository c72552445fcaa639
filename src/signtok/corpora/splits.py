"""Which clips are for training, for choices, and for the result."""

import dataclasses
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from signtok.core.errors import SigntokError
from signtok.core.files import digest
from signtok.core.records import Clip

SPLITS = ("train", "dev", "test")
HELD_OUT = 0.1  # Each of dev and test.
MOST_HELD_OUT = 1000
ENOUGH_SIGNERS = 5
_ALIASES = {"val": "dev", "valid": "dev", "validation": "dev", "training": "train", "testing": "test"}


def split_name(text: str) -> str:
    return _ALIASES.get(text.lower(), text.lower())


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


def assign_splits(clips: Sequence[Clip], seed: int = 0) -> dict[str, str]:
    """A split for each id: whole signers where there are enough, else clips. Row order plays no part."""
    signers = [(clip.signer or "").casefold() for clip in clips]
    by_signer = all(signers) and len(set(signers)) >= ENOUGH_SIGNERS
    for groups in (signers if by_signer else [], [clip.id for clip in clips]):
        sizes, chosen = Counter(groups), {}
        room = dict.fromkeys(("test", "dev"), min(round(HELD_OUT * len(clips) - 0.01), MOST_HELD_OUT))
        for group in sorted(sizes, key=lambda group: digest(seed, group)):
            split = next((name for name, left in room.items() if left > 0), "train")
            # A signer who makes up much of the corpus is worth more in training.
            if split != "train" and sizes[group] <= max(1, 2.5 * HELD_OUT * len(clips)):
                chosen[group], room[split] = split, room[split] - sizes[group]
        if len(set(chosen.values())) == 2 and len(chosen) < len(sizes):
            return {clip.id: chosen.get(group, "train") for clip, group in zip(clips, groups, strict=True)}
    return {clip.id: "train" for clip in clips}


def with_splits(clips: Sequence[Clip], splits: Mapping[str, str]) -> list[Clip]:
    return [dataclasses.replace(clip, split=splits.get(clip.id, clip.split)) for clip in clips]


def select_split(clips: Sequence[Clip], split: str, corpus: object) -> list[Clip]:
    """`all` is every clip. So is any name, if no clip has a split."""
    split = split_name(split)
    names = sorted({clip.split for clip in clips if clip.split})
    if split == "all" or not names:
        return list(clips)
    if split not in names:
        raise SigntokError(
            f"{corpus} has no '{split}' clips, only: {', '.join(names)}. "
            + (
                "Correct its 'split' column."
                if split == "train"
                else "Name one of those, or 'all', with --split."
            )
        )
    return [clip for clip in clips if clip.split == split]
