"""A corpus as training needs it: split, checked and tokenized."""

import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from signtok.config.settings import Settings
from signtok.core import Clip, CorpusLike, SigntokError, digest, log, raise_all
from signtok.core.tokens import Tokens, check_widths
from signtok.corpora.copies import Footage
from signtok.corpora.seen import SeenClips, is_leak
from signtok.model.model import Pipeline
from signtok.tokenizers.base import Tokenizer
from signtok.tokenizers.footage import footage_in, footage_of
from signtok.tokenizers.pixels import Crops
from signtok.tokenizers.registry import build_tokenizer
from signtok.tokenizers.runner import tokenize_clips
from signtok.training.example import Example
from signtok.training.splitting import read_splits


@dataclass(frozen=True)
class Data:
    train: list[Example]
    all_dev: list[Example]
    tokenizer: Tokenizer
    made_splits: dict[str, str]
    seen: SeenClips
    from_poses: bool = False
    single_signs: bool = False
    recognizer_scores: dict[str, float] = field(default_factory=dict)
    ready_at: float = field(default_factory=time.monotonic)  # `training.minutes` count from here.

    @property
    def dev(self) -> list[Example]:
        return [example for example in self.all_dev if not example.is_copy]

    def sample_fingerprint(self) -> str:
        """Covers enough of each example to tell whether an interrupted run had the same ones."""
        examples = self.train + self.all_dev
        rows = [(one.text, one.gloss, len(one.tokens), _checksum(one.tokens)) for one in examples]
        return digest(_reader(self.tokenizer).fingerprint, len(self.train), rows)

    def content(self) -> str:
        """Changes with any byte of the clips that are learned from."""
        return digest([sorted(one.content for one in self.seen.footage[split]) for split in ("train", "dev")])

    @property
    def needs_recognizer(self) -> bool:
        """If so, the tokens are still those that the recognizer will read."""
        return _reader(self.tokenizer) is not self.tokenizer


def _checksum(tokens: Tokens) -> int:
    values = np.asarray(tokens.array.framings if isinstance(tokens.array, Crops) else tokens.array)
    return zlib.crc32(values[:: 1 + len(values) // 8].tobytes())


def _reader(tokenizer: Tokenizer) -> Tokenizer:
    """Until a recognizer has been trained, its input stands in for its glosses."""
    is_untrained = tokenizer.settings.reads and "recognizer" not in tokenizer.files
    return tokenizer.parts[0] if is_untrained else tokenizer


def prepare_data(
    corpus: CorpusLike, user_settings: Settings, base: Pipeline | None = None, as_format_1: bool = False
) -> Data:
    """Test clips are tokenized too, so that their faults show now and not after training.

    With `base`, that model's tokenizer takes the place of the user's.
    """
    clips, made_splits, single_signs, folds = read_splits(corpus, user_settings, base, as_format_1)
    device = user_settings.training.device
    tokenizer = base.tokenizer if base else build_tokenizer(user_settings.tokenizers, clips, device)
    column = tokenizer.settings.column.lower()
    if _reader(tokenizer) is not tokenizer:
        check_glosses(clips, column, corpus)
    tokens = tokenize_clips(_reader(tokenizer), clips)
    check_widths(clips, [one.spans for one in tokens], base.config.spans if base else None).report()
    _report_empty_clips(clips, tokens, corpus)
    seen = base.seen if base else _seen_by(tokenizer)
    seen, copies = _remember(seen, clips, tokens, tokenizer, with_test="test" in made_splits.values())
    examples = defaultdict[str | None, list[Example]](list)
    for clip, one in zip(clips, tokens, strict=True):
        gloss, signer = clip.columns.get(column, ""), clip.signer and clip.signer.casefold()
        example = Example(one, clip.text, gloss, clip.id in copies, signer, folds.get(clip.id))
        examples[clip.split].append(example)
    from_poses = all(clip.pose for clip in clips) and "pose" in tokenizer.columns
    return Data(examples["train"], examples["dev"], tokenizer, made_splits, seen, from_poses, single_signs)


def _seen_by(tokenizer: Tokenizer) -> SeenClips:
    """A recognizer, or a refined hand-shape network, has learned from clips too."""
    seen = SeenClips()
    for file in (file for member in tokenizer.members for file in member.files.values()):
        seen |= SeenClips.beside(file).model_copy(update={"images": {}})
    return seen


def _remember(
    seen: SeenClips, clips: Sequence[Clip], tokens: Sequence[Tokens], tokenizer: Tokenizer, with_test: bool
) -> tuple[SeenClips, set[str]]:
    """What the new model will have seen, and the ids of the held-out clips that are part of that."""
    footage = [footage_of(tokenizer, clip) + footage_in(one) for clip, one in zip(clips, tokens, strict=True)]
    by_split = defaultdict[str, list[Footage]](list)
    for clip, own in zip(clips, footage, strict=True):
        by_split[str(clip.split)] += own
    seen = seen.with_footage(by_split if with_test else by_split | {"test": []})
    copies = [
        clip
        for clip, own in zip(clips, footage, strict=True)
        if clip.split != "train" and is_leak(seen.split_of(clip.id, own), clip.split)
    ]
    for split, count in Counter(clip.split for clip in copies).items():
        example = next(clip for clip in copies if clip.split == split)
        message = (
            f"{count} of the {split} clips, such as '{example.id}', are copies of clips that the model "
            "learns from. Scores leave them out."
        )
        log.warning("%s", example.problem(message))
    return seen, {clip.id for clip in copies}


def check_glosses(clips: Sequence[Clip], column: str, corpus: CorpusLike) -> None:
    if column not in clips[0].columns:
        raise SigntokError(
            f"{corpus} has no '{column}' column to train a recognizer on. "
            "Add it, or name it with tokenizer.column."
        )
    empty = [clip for clip in clips if clip.split in ("train", "dev") and not clip.columns.get(column)]
    raise_all(clip.problem(f"'{column}' is empty. Write the glosses, or remove the row.") for clip in empty)


def _report_empty_clips(clips: Sequence[Clip], tokens: Sequence[Tokens], corpus: CorpusLike) -> None:
    empty = [clip for clip, one in zip(clips, tokens, strict=True) if not one.has_signer]
    if len(empty) == len(clips):
        raise SigntokError(
            f"No hands were found in any clip of {corpus}. See what the tracker sees with "
            "'signtok track --overlay', and give a 'box' if the signer is small."
        )
    for clip in empty[:10]:
        log.warning("%s", clip.problem(f"no hands were found in '{clip.id}'."))
    if empty:
        remedy = "Give them a 'box' or remove them."
        log.warning("%d clips without hands are kept, but teach nothing. %s", len(empty), remedy)
