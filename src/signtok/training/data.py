"""A corpus as training needs it: split, checked and tokenized."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from signtok.core.errors import SigntokError, raise_all
from signtok.core.files import digest
from signtok.core.records import Clip
from signtok.core.report import log
from signtok.core.settings import Settings, TokenizerSettings
from signtok.core.source import CorpusLike
from signtok.core.tokens import Tokens
from signtok.corpora import assign_splits, read_corpus, select_split
from signtok.corpora.splits import with_splits
from signtok.model.model import check_spans
from signtok.tokenizers import build_tokenizer, frames_for, tokenize_clips, with_default_kinds
from signtok.tokenizers.pixels import Crops
from signtok.training.task import Example

CAN_SPARE_DEV = 30  # Training clips.


@dataclass(frozen=True)
class Data:
    train: list[Example]
    dev: list[Example]
    tokenizers: list[TokenizerSettings]
    fingerprint: str
    made_splits: dict[str, str]
    from_poses: bool = False

    def sketch(self) -> str:
        """Covers enough of each example to tell whether an interrupted run had the same ones."""
        rows = [
            (one.text, one.gloss, len(one.tokens), _checksum(one.tokens)) for one in self.train + self.dev
        ]
        return digest(self.fingerprint, len(self.train), rows)

    @property
    def needs_recognizer(self) -> bool:
        """If so, the tokens are still those that the recognizer will read."""
        return _lacks_recognizer(self.tokenizers)


def _checksum(tokens: Tokens) -> int:
    values = np.asarray(tokens.array.framings if isinstance(tokens.array, Crops) else tokens.array)
    return zlib.crc32(values[:: 1 + len(values) // 8].tobytes())


def _lacks_recognizer(tokenizers: Sequence[TokenizerSettings]) -> bool:
    return len(tokenizers) == 1 and tokenizers[0].kind == "glosses" and not tokenizers[0].recognizer


def prepare_data(corpus: CorpusLike, asked: Settings, settled: list[TokenizerSettings] | None = None) -> Data:
    """Test clips are tokenized too, so that their faults show now and not after training.

    `settled` are the tokenizers of a model, which then take the place of those asked for.
    """
    clips, made_splits = read_splits(corpus, asked.training.split_seed)
    tokenizers = settled or with_default_kinds(asked.tokenizers, clips)
    column = tokenizers[0].column.lower()
    if _lacks_recognizer(tokenizers):
        check_glosses(clips, column, corpus)
        tokenizer = frames_for(tokenizers[0], asked.training.device)
    else:
        tokenizer = build_tokenizer(tokenizers, asked.training.device)
    tokens = tokenize_clips(tokenizer, clips)
    check_spans(clips, tokens, Counter(one.spans for one in tokens).most_common(1)[0][0])
    _report_empty_clips(clips, tokens, corpus)
    train, dev = (
        [
            Example(one, clip.text, clip.columns.get(column, ""))
            for clip, one in zip(clips, tokens, strict=True)
            if clip.split == split
        ]
        for split in ("train", "dev")
    )
    from_poses = all(clip.pose for clip in clips) and any(
        "keypoints" in (one.kind, one.reads) for one in tokenizers
    )
    return Data(train, dev, tokenizers, tokenizer.fingerprint, made_splits, from_poses)


def check_glosses(clips: Sequence[Clip], column: str, corpus: CorpusLike) -> None:
    if column not in clips[0].columns:
        raise SigntokError(
            f"{corpus} has no '{column}' column to train a recognizer on. "
            "Add it, or name it with tokenizer.column."
        )
    raise_all(
        [
            clip.problem(f"'{column}' is empty. Write the glosses, or remove the row.")
            for clip in clips
            if clip.split in ("train", "dev") and not clip.columns.get(column)
        ]
    )


def read_splits(corpus: CorpusLike, seed: int) -> tuple[list[Clip], dict[str, str]]:
    """The clips, each with its split, and the splits that had to be made."""
    clips, made = read_corpus(corpus), {}
    if clips[0].split is None:
        made = assign_splits(clips, seed)
        log.info("%s has no 'split' column, so a seeded split is made and saved with the model", corpus)
    elif all(clip.split != "dev" for clip in clips):
        train = select_split(clips, "train", corpus)
        if len(train) >= CAN_SPARE_DEV:
            made = {name: split for name, split in assign_splits(train, seed).items() if split == "dev"}
            log.info("%s has no dev clips, so %d training clips are held out as dev", corpus, len(made))
    clips = with_splits(clips, made)
    select_split(clips, "train", corpus)
    counts = Counter(clip.split for clip in clips)
    log.info("Clips: %s", ", ".join(f"{count} {name}" for name, count in counts.most_common()))
    if strange := sorted(map(str, counts.keys() - {"train", "dev", "test"})):
        log.warning("Training uses only 'train' and 'dev', not: %s.", ", ".join(strange))
    if not counts["dev"]:
        log.warning("There are too few clips to hold any out, so there will be no dev scores.")
    return clips, made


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
        log.warning(
            "%d clips without hands are kept, but teach nothing. Give them a 'box' or remove them.",
            len(empty),
        )
