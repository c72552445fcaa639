"""From a corpus to a finished model."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from signtok.core.files import digest
from signtok.core.report import duration_text, log
from signtok.core.settings import SearchSettings, Settings
from signtok.metrics import blind_guess, score_texts
from signtok.model.folder import Card, save_folder
from signtok.networks.source import SourceFormat
from signtok.runtime.devices import choose_device, fast_dtype
from signtok.text import Vocabulary
from signtok.training.curves import save_curves
from signtok.training.data import Data, prepare_data
from signtok.training.defaults import choose_metric, complete_settings
from signtok.training.members import Member, train_members
from signtok.training.plan import Plan, make_plan
from signtok.training.task import Example, TranslationTask
from signtok.training.tuning import tune_search
from signtok.training.workspace import Workspace


def train_model(corpus: Path, out: Path, asked: Settings, overwrite: bool) -> dict[str, Any]:
    """Returns the dev scores and `resumed_from_step`."""
    workspace = Workspace(out, overwrite)
    workspace.check()
    device = choose_device(asked.training.device)
    data = prepare_data(corpus, asked)

    began = time.monotonic()
    task = make_task(data.train, data.dev, asked)
    with workspace.held():
        identity = digest(data.sketch(), task.settings.model_dump())
        plan = workspace.plan(identity, lambda: make_plan(task, device, began))
        members = [Member(workspace.folder, number) for number in range(plan.members)]
        resumed_from_step = sum(member.saved_status().step for member in members)
        _announce(task, plan, device, resumed_from_step)
        search, scores = task.settings.search, {"count": 0}
        ensemble = task.ensemble(train_members(task, plan, members, device), search.ngram_weight > 0)
        if data.dev:
            log.info("Choosing the search settings on dev")
            deadline = began + 60 * (asked.training.minutes or math.inf)
            search, texts = tune_search(ensemble, data.dev, asked.search, search, task.metric, deadline)
            scores = score_texts(texts, [example.text for example in data.dev]).to_json()
        save_curves(out, [member.news()["curve"] for member in members])
        save_folder(out, _card(data, task, plan, search, scores), ensemble)
    log.info("Fitted in %s. The model and curves.png are in %s", duration_text(time.monotonic() - began), out)
    return scores | {"resumed_from_step": resumed_from_step}


def make_task(train: Sequence[Example], dev: Sequence[Example], asked: Settings) -> TranslationTask:
    settings, vocabulary = complete_settings(asked, train)
    spans, symbols = train[0].tokens.spans, None
    if spans[0].kind == "symbols":
        symbols = Vocabulary.learn((" ".join(example.tokens.values) for example in train), "word")
    source = SourceFormat(spans, symbols)
    metric = choose_metric([example.text for example in train], settings.text.unit)
    return TranslationTask(train, dev, source, vocabulary, settings, metric)


def _card(
    data: Data, task: TranslationTask, plan: Plan, search: SearchSettings, scores: dict[str, Any]
) -> Card:
    settled = {
        "tokenizer": data.tokenizers if len(data.tokenizers) > 1 else data.tokenizers[0],
        "training": task.settings.training.model_copy(update={"members": plan.members}),
        "search": search,
    }
    return Card(
        settings=task.settings.model_copy(update=settled),
        fingerprint=data.fingerprint,
        spans=task.source.spans,
        longest_clip=max(len(example.tokens) for example in data.train),
        blind_guess=blind_guess([example.text for example in data.train]),
        dev_scores=scores,
        splits=data.made_splits,
    )


def _announce(task: TranslationTask, plan: Plan, device: torch.device, resumed_from_step: int) -> None:
    shape, budget = task.settings.translator, plan.budget
    limits = [
        budget.seconds and duration_text(budget.seconds),
        budget.epochs and f"{budget.epochs:g} epochs",
        budget.steps and f"{budget.steps} steps",
    ]
    precision = str(fast_dtype(device, task.settings.training.precision)).removeprefix("torch.")
    log.info(
        f"Training {plan.members} × {shape.kind} (width {shape.width}, "
        f"{len(task.vocabulary.units)} {task.vocabulary.unit} units) on {device.type} in {precision}, "
        f"each for up to {' or '.join(str(limit) for limit in limits if limit)}"
    )
    if resumed_from_step:
        log.info("Going on from step %d of an interrupted run", resumed_from_step)
