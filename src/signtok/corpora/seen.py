"""The clips that a model was trained on, and which clips may therefore be scored."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ValidationError

from signtok.core import Clip, SigntokError, atomic_write, log
from signtok.core.folders import COPY_AGAIN, SEEN
from signtok.core.outputs import located
from signtok.corpora.copies import Footage, FootageIndex, find_copies
from signtok.corpora.splits import SPLITS, select_split


class SeenClips(BaseModel, frozen=True):
    """A model's own clips, and those of every model that it came from. Test clips are among them only
    where training made the split."""

    footage: dict[str, list[Footage]] = {}  # By split.
    ids: dict[str, str] = {}  # Splits by id, which is all that a model of format 1 knows.
    is_complete: bool = True  # False if such a model is among them.
    images: dict[str, str] = {}  # A hand-shape network's: splits by hash.

    @classmethod
    def parse(cls, content: bytes, folder: Path) -> SeenClips:
        try:
            return cls.model_validate_json(content)
        except ValidationError as error:
            raise SigntokError(f"{folder / SEEN} is damaged. {COPY_AGAIN}") from error

    @classmethod
    def beside(cls, file: Path) -> SeenClips:
        """Of the model or hand-shape network that a file of weights belongs to, if any."""
        path = located(file.parent, SEEN)
        return cls.parse(path.read_bytes(), file.parent) if path.is_file() else cls()

    def save(self, folder: Path) -> None:
        with atomic_write(folder / SEEN) as scratch:
            scratch.write_text(self.model_dump_json(), encoding="utf-8")

    def with_footage(self, footage: Mapping[str, Iterable[Footage]]) -> SeenClips:
        return self | SeenClips(footage={split: list(own) for split, own in footage.items()})

    def __or__(self, other: SeenClips) -> SeenClips:
        both = {split: [*self.footage.get(split, ()), *other.footage.get(split, ())] for split in SPLITS}
        return SeenClips(
            footage={split: list(dict.fromkeys(own)) for split, own in both.items()},
            ids=_earliest(self.ids, other.ids),
            images=_earliest(self.images, other.images),
            is_complete=self.is_complete and other.is_complete,
        )

    def split_of(self, name: str, footage: Sequence[Footage]) -> str | None:
        """Of the clip with this id and footage. Having been trained on counts before all else."""
        for split, index in self._indexes.items():
            if self.ids.get(name) == split or any(any(index.matches(one)) for one in footage):
                return split
        return None

    @cached_property
    def _indexes(self) -> dict[str, FootageIndex]:
        return {split: FootageIndex(self.footage.get(split, ())) for split in SPLITS}


def _earliest(*splits_by_name: Mapping[str, str]) -> dict[str, str]:
    """Train wins over dev, and dev over test."""
    pairs = [pair for one in splits_by_name for pair in one.items()]
    return {name: own for split in reversed(SPLITS) for name, own in pairs if own == split}


def read_seen(folder: Path, format: int, ids: dict[str, str]) -> bytes:
    """For `SeenClips.parse`. A folder of format 1 has no such file, and at most the `ids` of its split."""
    if format == 1:
        return SeenClips(ids=ids, is_complete=False).model_dump_json().encode()
    if not located(folder, SEEN).is_file():
        raise SigntokError(f"{folder} is damaged ({SEEN} is missing). {COPY_AGAIN}")
    return located(folder, SEEN).read_bytes()


def is_leak(seen_in: str | None, scored_as: str | None) -> bool:
    """Whether a clip of the first split must be left out of a score that goes by the second's name."""
    return scored_as != "train" and (seen_in == "train" or (seen_in == "dev" and scored_as != "dev"))


def copied_from_training(clips: Sequence[Clip]) -> set[str]:
    """The ids of the held-out clips that are copies of this corpus's own train or dev clips."""
    pairs = (pair for found in find_copies(clips) for pair in (found, found[::-1]))
    return {clips[one].id for one, other in pairs if is_leak(clips[other].split, clips[one].split)}


def with_saved_splits(clips: Sequence[Clip], seen_in: Callable[[Clip], str | None]) -> list[Clip]:
    """Where training made the split or a part of it, the same clips must stay held out."""
    splits = {clip.split for clip in clips}
    if splits == {None}:
        known = list(map(seen_in, clips))
        if any(known):
            return [replace(clip, split=split or "new") for clip, split in zip(clips, known, strict=True)]
    elif "dev" not in splits:
        return [
            replace(one, split="dev") if one.split == "train" and seen_in(one) == "dev" else one
            for one in clips
        ]
    return list(clips)


def clips_to_score(
    clips: Sequence[Clip], split: str, corpus: object, seen_in: Callable[[Clip], str | None]
) -> list[Clip]:
    """Those that `split` stands for, seen or not. Without a split column, `test` stands for every clip but
    those that were added since training held some out."""
    has_splits = any(clip.split for clip in clips)
    if split == "all" or (has_splits and split not in ("train", "dev")):
        return select_split(clips, split, corpus)
    placed = with_saved_splits(clips, seen_in)
    if split != "test":
        return select_split(placed, split, corpus)
    if all(clip.split != "test" for clip in placed):
        return list(clips)
    log.info("The corpus has no 'split' column, so the split saved with the model is used")
    if new := sum(clip.split == "new" for clip in placed):
        log.warning("%d clips were added after training. Score them with --split new.", new)
    return [clip for clip in placed if clip.split != "new"]


def require_unseen(unseen: int, count: int, corpus: object, split: str, things: str = "clips") -> None:
    if not unseen:
        raise SigntokError(
            f"All {count} {things} of {corpus} for the split '{split}' were seen in training, so their score "
            f"would say nothing. Score other {things}, or these with --split train or --split dev."
        )
