"""From a corpus to a finished model."""

import math
import time
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from signtok.core.errors import SigntokError
from signtok.core.files import digest
from signtok.core.records import Clip
from signtok.core.report import duration_text, log
from signtok.core.settings import Settings
from signtok.corpora import assign_splits, read_corpus, select_split
from signtok.corpora.splits import with_splits
from signtok.metrics import blind_guess, score_texts
from signtok.model.folder import Card, save_folder
from signtok.model.model import check_spans
from signtok.networks.source import SourceFormat
from signtok.runtime.devices import choose_device, fast_dtype
from signtok.text import Vocabulary
from signtok.tokenizers import build_tokenizer, tokenize_clips, with_default_kinds
from signtok.training.curves import save_curves
from signtok.training.defaults import choose_metric, complete_settings
from signtok.training.members import Member, train_members
from signtok.training.plan import Plan, make_plan
from signtok.training.task import Example, TranslationTask
from signtok.training.tuning import tune_search
from signtok.training.workspace import Workspace

CAN_SPARE_DEV = 30  # Training clips.


def train_model(corpus: Path, out: Path, asked: Settings, overwrite: bool) -> dict[str, Any]:
    """Returns the dev scores and `resumed_from_step`."""
    workspace = Workspace(out, overwrite)
    workspace.check()
    device = choose_device(asked.training.device)
    clips, made_splits = _read_splits(corpus, asked.training.seed)
    tokenizers = with_default_kinds(asked.tokenizers, clips)
    tokenizer = build_tokenizer(tokenizers)
    tokens = tokenize_clips(tokenizer, clips)
    check_spans(clips, tokens, Counter(one.spans for one in tokens).most_common(1)[0][0])
    examples = [Example(one, clip.text) for clip, one in zip(clips, tokens, strict=True)]
    _report_empty_clips(clips, examples, corpus)

    began = time.monotonic()
    train, dev = (
        [one for clip, one in zip(clips, examples, strict=True) if clip.split == name]
        for name in ("train", "dev")
    )
    task = make_task(train, dev, asked)
    with workspace.held():
        identity = digest(tokenizer.fingerprint, task.settings.model_dump(), *map(_sketch, (train, dev)))
        plan = workspace.plan(identity, lambda: make_plan(task, device, began))
        members = [Member(workspace.folder, number) for number in range(plan.members)]
        resumed_from_step = sum(member.saved_status().step for member in members)
        precision = str(fast_dtype(device, asked.training.precision)).removeprefix("torch.")
        _announce(task, plan, f"{device.type} in {precision}", resumed_from_step)
        ensemble = task.ensemble(
            train_members(task, plan, members, device), task.settings.search.ngram_weight > 0
        )

        search, scores = task.settings.search, {"count": 0}
        if dev:
            log.info("Choosing the search settings on dev")
            deadline = began + 60 * (asked.training.minutes or math.inf)
            search, texts = tune_search(ensemble, dev, asked.search, search, task.metric, deadline)
            scores = score_texts(texts, [example.text for example in dev]).to_json()
        final = {
            "tokenizer": tokenizers if len(tokenizers) > 1 else tokenizers[0],
            "training": task.settings.training.model_copy(update={"members": plan.members}),
            "search": search,
        }
        card = Card(
            settings=task.settings.model_copy(update=final),
            fingerprint=tokenizer.fingerprint,
            spans=task.source.spans,
            longest_clip=max(len(example.tokens) for example in train),
            blind_guess=blind_guess([example.text for example in train]),
            dev_scores=scores,
            splits=made_splits,
        )
        save_curves(out, [member.news()["curve"] for member in members])
        save_folder(out, card, ensemble)
    log.info(
        "Saved the model and curves.png in %s, after %s of fitting",
        out,
        duration_text(time.monotonic() - began),
    )
    return scores | {"resumed_from_step": resumed_from_step}


def make_task(train: Sequence[Example], dev: Sequence[Example], asked: Settings) -> TranslationTask:
    settings, vocabulary = complete_settings(asked, train)
    spans, symbols = train[0].tokens.spans, None
    if spans[0].kind == "symbols":
        symbols = Vocabulary.learn((" ".join(example.tokens.values) for example in train), "word")
    source = SourceFormat(spans, symbols, settings.translator.merge_repeats)
    metric = choose_metric([example.text for example in train], settings.text.unit)
    return TranslationTask(train, dev, source, vocabulary, settings, metric)


def _read_splits(corpus: Path, seed: int) -> tuple[list[Clip], dict[str, str]]:
    """The train and dev clips, and any splits that had to be made. Test clips are not opened."""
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
    return [clip for clip in clips if clip.split in ("train", "dev")], made


def _report_empty_clips(clips: Sequence[Clip], examples: Sequence[Example], corpus: Path) -> None:
    empty = [clip for clip, example in zip(clips, examples, strict=True) if not example.tokens.has_signer]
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


def _sketch(examples: Sequence[Example]) -> list[tuple[str, int, int]]:
    """Enough of each example to tell whether an interrupted run had the same ones."""
    return [
        (one.text, len(one.tokens), zlib.crc32(one.tokens.values[:: 1 + len(one.tokens) // 8].tobytes()))
        for one in examples
    ]


def _announce(task: TranslationTask, plan: Plan, device: str, resumed_from_step: int) -> None:
    shape, budget = task.settings.translator, plan.budget
    limits = [
        budget.seconds and duration_text(budget.seconds),
        budget.epochs and f"{budget.epochs:g} epochs",
        budget.steps and f"{budget.steps} steps",
    ]
    log.info(
        "Training %d × %s (width %d, %d %s units) on %s, each for up to %s",
        *(plan.members, shape.kind, shape.width, len(task.vocabulary.units), task.vocabulary.unit, device),
        " or ".join(str(limit) for limit in limits if limit),
    )
    if resumed_from_step:
        log.info("Going on from step %d of an interrupted run", resumed_from_step)
