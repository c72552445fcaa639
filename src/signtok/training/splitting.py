"""Which clips are learned from, and which are held out to score them."""

import statistics
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from signtok.config.settings import Settings
from signtok.core import Clip, CorpusLike, SigntokError, log
from signtok.corpora import assign_splits, read_corpus, select_split
from signtok.corpora.holdout import assign_folds
from signtok.corpora.sign_folders import MARK
from signtok.corpora.splits import with_splits
from signtok.model.model import Pipeline
from signtok.text.scripts import lacks_spaces
from signtok.training import format_1

CAN_SPARE_DEV = 30  # Training clips.
CAN_SPARE_TAKES = 12  # Clips of one sign.
MAX_PHRASES = 0.1  # The share of a table's signs that may have names such as "thank you".


class Splits(NamedTuple):
    clips: list[Clip]  # Each with its split.
    made: dict[str, str]  # The splits that had to be made, by id.
    single_signs: bool
    folds: dict[str, int]  # For cross-validation, by id, where single signs have no dev clips.


def read_splits(
    corpus: CorpusLike, settings: Settings, base: Pipeline | None = None, as_format_1: bool = False
) -> Splits:
    clips, made, seed = read_corpus(corpus), dict[str, str](), settings.training.split_seed
    train = select_split(clips, "train", corpus)
    single_signs = not as_format_1 and _are_single_signs(clips, settings, base, corpus)
    # What the first model was trained on could score nothing.
    trained = {clip.id for clip in train if base and base.seen_in(clip) == "train"}
    takes = Counter(clip.text for clip in train)

    def hold_out(*names: str) -> dict[str, str]:
        if as_format_1:
            return format_1.made_splits(train, seed)
        rare = {clip.id for clip in train if single_signs and takes[clip.text] < CAN_SPARE_TAKES / 2}
        splits = assign_splits(train, seed, names, trained | rare)
        # One signer may be all that there is of a sign.
        learned = {clip.text for clip in train if splits[clip.id] == "train"}
        return splits | {clip.id: "train" for clip in train if single_signs and clip.text not in learned}

    would_starve = single_signs and statistics.median(takes.values()) < CAN_SPARE_TAKES
    if clips[0].split is None and would_starve:
        made = {clip.id: "train" for clip in clips}
    elif clips[0].split is None:
        log.info("%s has no 'split' column, so a seeded split is made and saved with the model", corpus)
        made = hold_out("test", "dev")
    elif all(clip.split != "dev" for clip in clips) and len(train) >= CAN_SPARE_DEV and not would_starve:
        made = {name: split for name, split in hold_out("dev").items() if split == "dev"}
        log.info("%s has no dev clips, so %d training clips are held out as dev", corpus, len(made))
    clips = with_splits(clips, made)
    counts = Counter(clip.split for clip in clips)
    log.info("Clips: %s", ", ".join(f"{count} {name}" for name, count in counts.most_common()))
    if strange := sorted(map(str, counts.keys() - {"train", "dev", "test"})):
        log.warning("Training uses only 'train' and 'dev', not: %s.", ", ".join(strange))
    folds = {}
    if not counts["dev"] and single_signs:
        folds = assign_folds(
            [clip for clip in clips if clip.split == "train" and clip.id not in trained], seed
        )
    elif not counts["dev"]:
        log.warning(
            "There are too few new and distinct clips to hold any out, so there will be no dev scores."
        )
    return Splits(clips, made, single_signs, folds)


def _are_single_signs(
    clips: Sequence[Clip], settings: Settings, base: Pipeline | None, corpus: CorpusLike
) -> bool:
    counts = Counter(clip.text for clip in clips)
    phrases = [text for text in counts if " " in text]
    are_folders = MARK in clips[0].columns
    are_words = len(phrases) <= MAX_PHRASES * len(counts) and not lacks_spaces(list(counts))
    if base and base.signs:
        taught = set(base.signs.names)
        rows = [text for text in phrases if text not in taught and not taught.isdisjoint(text.split())]
        if not (are_folders or are_words) and 2 * len(rows) > len(counts):
            raise SigntokError(
                f"{base.folder} is a model of single signs, and {corpus} has sentences such as '{rows[0]}'. "
                "Give it one sign a clip, in a folder for each sign, or train without --from."
            )
        return True
    if base:
        return are_folders
    if "single_signs" in settings.text.model_fields_set:
        return settings.text.single_signs
    # Whoever names a translator, or a smaller unit, wants that one's results.
    if settings.preset or "kind" in settings.translator.model_fields_set or settings.text.unit != "word":
        return False
    recurring = sum(count > 1 for count in counts.values())
    return are_folders or (are_words and recurring > max(1, len(counts) / 2))
