"""From a corpus to a finished model."""

import math
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from signtok.config.settings import SearchSettings, Settings
from signtok.core.corpus_source import CorpusLike
from signtok.core.files import digest, file_digest
from signtok.core.messages import duration_text, log
from signtok.core.outputs import located
from signtok.corpora import corpus_files
from signtok.encoders.batch import InputFormat
from signtok.metrics import blind_guess, score_texts
from signtok.model.confidence import Calibration
from signtok.model.folder import FILES, WEIGHTS, ModelConfig, portable, save_folder
from signtok.model.model import Pipeline
from signtok.runtime.devices import choose_device, cpu_threads, fast_dtype
from signtok.segmentation.pauses import longest_sentence
from signtok.text import Vocabulary
from signtok.trainer.curves import save_curves
from signtok.trainer.distributed import distributed_context, init_distributed
from signtok.trainer.loop import Plan
from signtok.trainer.workspace import OtherRun, Workspace
from signtok.training import format_1
from signtok.training.calibration import calibrate, with_ood_detector
from signtok.training.data import Data, prepare_data
from signtok.training.defaults import choose_metric, complete_settings
from signtok.training.finetune import FineTuning
from signtok.training.members import Member, train_members
from signtok.training.plan import make_plan, threads_for
from signtok.training.recognition import through_recognizer
from signtok.training.task import Example, TranslationTask
from signtok.training.tuning import tune_search


def train_model(
    corpus: CorpusLike,
    out: Path,
    asked: Settings,
    overwrite: bool,
    base: Pipeline | None,
    config: str | Path | None,
) -> dict[str, Any]:
    """Returns the dev scores and `resumed_from_step`. With `base`, that model is fine-tuned."""
    named = [
        Path(path).expanduser() for one in asked.tokenizers for path in (one.weights, one.recognizer) if path
    ]
    inputs = [config, *corpus_files(corpus, []), *named, *(base.files if base else [])]
    workspace = Workspace(out, overwrite, FILES, inputs)
    workspace.check()
    if workspace.holds_format_1():
        with suppress(OtherRun):
            return _train(corpus, replace(workspace, only_resumes=True), asked, base)
    return _train(corpus, workspace, asked, base)


def _train(
    corpus: CorpusLike, workspace: Workspace, asked: Settings, base: Pipeline | None
) -> dict[str, Any]:
    device = choose_device(asked.training.device)
    init_distributed(device)
    fine = FineTuning(base) if base else None
    asked = fine.settings(asked) if fine else asked
    with distributed_context().main_process_first():
        data = prepare_data(corpus, asked, base, as_format_1=workspace.only_resumes)
    if workspace.only_resumes and not base:
        asked = format_1.with_text_defaults(asked, [example.text for example in data.train])

    began, recognized = time.monotonic(), dict[str, Any]()
    with workspace.held(), ExitStack() as stack:
        if data.needs_recognizer:
            data, recognized = through_recognizer(data, asked, workspace, device)
        asked = asked.model_copy(
            update={"tokenizer": data.tokenizers if data.tokenizers[1:] else data.tokenizers[0]}
        )
        task = fine.task(data, asked) if fine else make_task(data.train, data.dev, asked)
        stack.enter_context(cpu_threads(threads_for(task)))
        # The sentence length plays no part in training, and runs of format 1 were named without it.
        base_card = base and base.config.model_dump(mode="json", exclude={"sentence_seconds"})
        identity = digest(data.sample_fingerprint(), portable(task.settings).model_dump(), base_card)
        plan = workspace.plan(identity, _content(data, base), lambda: make_plan(task, device, began))
        members = [Member(workspace.folder, number) for number in range(plan.members)]
        resumed_from_step = sum(member.saved_status().step for member in members)
        resumed_from_step += recognized.pop("resumed_from_step", 0)
        _announce(task, plan, device, resumed_from_step)
        search, scores = task.settings.search, dict[str, Any](count=0)
        trained = (fine.train_members if fine else train_members)(task, plan, members, device)
        if not distributed_context().is_main_process:
            return {}
        ensemble = task.ensemble(trained, search.ngram_weight > 0)
        ensemble = with_ood_detector(
            ensemble, data.train, data.dev, base.ensemble.ood_detector if base else None
        )
        calibration = base.config.calibration if base else Calibration()
        if data.dev:
            log.info("Choosing the search settings on dev")
            deadline = began + 60 * (asked.training.minutes or math.inf)
            tuned = tune_search(
                ensemble, data.dev, search if fine else asked.search, search, task.metric, deadline
            )
            search, calibration = tuned.settings, calibrate(ensemble, data.dev, tuned, calibration)
            scores = score_texts(tuned.texts, [example.text for example in data.dev]).to_json()
        scores |= recognized | {"split": "dev", "seen_in_training": len(data.all_dev) - len(data.dev)}
        config = _card(data, task, plan, search, scores, base)
        limit = ensemble.ood_detector and ensemble.ood_detector.limit
        config = config.model_copy(update={"calibration": calibration, "familiar_within": limit})
        with workspace.saving() as folder:
            save_curves(folder, [member.saved_status().curve for member in members])
            save_folder(folder, config, ensemble, data.seen)
    took = duration_text(time.monotonic() - began)
    log.info("Fitted in %s. The model and curves.png are in %s", took, workspace.model_folder)
    return scores | {"resumed_from_step": resumed_from_step}


def make_task(train: Sequence[Example], dev: Sequence[Example], asked: Settings) -> TranslationTask:
    settings, vocabulary = complete_settings(asked, train)
    spans, symbols = train[0].tokens.spans, None
    if spans[0].kind == "symbols":
        symbols = Vocabulary.learn((" ".join(example.tokens.values) for example in train), "word")
    source = InputFormat.of(spans, symbols, settings)
    metric = choose_metric([example.text for example in train], settings.text.unit)
    return TranslationTask(train, dev, source, vocabulary, settings, metric)


def _content(data: Data, base: Pipeline | None) -> str:
    """Of the clips, and of the weights that training starts from."""
    starts = [Path(one.weights) for one in data.tokenizers if one.kind == "pixels" and one.weights]
    starts += [located(base.folder, WEIGHTS)] if base else []
    return digest(data.content(), list(map(file_digest, starts)))


def _card(
    data: Data,
    task: TranslationTask,
    plan: Plan,
    search: SearchSettings,
    scores: dict[str, Any],
    base: Pipeline | None,
) -> ModelConfig:
    settled = {
        "training": task.settings.training.model_copy(update={"members": plan.members}),
        "search": search,
    }
    seconds = [one.tokens.seconds or 0 for one in data.train]
    return ModelConfig(
        settings=task.settings.model_copy(update=settled),
        fingerprint=data.fingerprint,
        spans=task.source.spans,
        longest_clip=max(base.config.longest_clip if base else 0, *(len(one.tokens) for one in data.train)),
        longest_seconds=max((base and base.config.longest_seconds) or 0, *seconds) or None,
        sentence_seconds=max(base.sentence_seconds if base else 0, longest_sentence(seconds)) or None,
        blind_guess=blind_guess([example.text for example in data.train]),
        dev_scores=scores,
        splits=data.made_splits,
        from_poses=data.from_poses,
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
