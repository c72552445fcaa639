"""Train an ensemble's members side by side, each with its own checkpoint, and show how they do."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_model

from signtok.core.messages import log, progress
from signtok.core.outputs import write_json
from signtok.decoders import Translator, build_translator
from signtok.parallel.workers import core_count, run_jobs
from signtok.runtime.devices import return_freed_memory
from signtok.runtime.tensors import save_weights
from signtok.trainer.curves import describe_point
from signtok.trainer.distributed import distributed_context
from signtok.trainer.loop import Budget, Plan, Status, Trainer, saved_status
from signtok.training.plan import workers_for
from signtok.training.task import TranslationTask

MAX_THREADS = 4  # For one member; more only wait for each other.


@dataclass(frozen=True)
class Member:
    folder: Path
    number: int

    def file(self, name: str) -> Path:
        return self.folder / f"{self.number}.{name}"

    def saved_status(self) -> Status:
        return saved_status(self.file("checkpoint.safetensors"))

    def news(self) -> dict[str, Any]:
        try:
            return json.loads(self.file("status.json").read_bytes())
        except (OSError, ValueError):
            return {"progress": 0, "curve": []}


def train_members(
    task: TranslationTask, plan: Plan, members: list[Member], device: torch.device
) -> list[Translator]:
    workers = workers_for(plan.members, device)
    return_freed_memory()
    with _showing(members):
        work = partial(_train, task, plan.budget, device)
        list(run_jobs(work, members, workers, min(core_count() // workers, MAX_THREADS)))
    if not distributed_context().is_main_process:
        return []
    translators = [
        build_translator(task.settings.translator, task.source, len(task.vocabulary)) for _ in members
    ]
    for translator, member in zip(translators, members, strict=True):
        load_model(translator, member.file("weights.safetensors"))
    return [translator.to(device) for translator in translators]


def _train(task: TranslationTask, budget: Budget, device: torch.device, member: Member) -> None:
    settings = task.settings.training
    torch.manual_seed(settings.seed * 1000 + member.number)
    translator = task.build().to(device)
    return_freed_memory()
    trainer = Trainer(translator, translator.tables(), settings, [settings.seed, member.number])
    reported = 0.0

    def report(status: Status) -> None:
        nonlocal reported
        if distributed_context().is_main_process and (
            status.progress == 1 or time.monotonic() - reported > 0.5
        ):
            reported = time.monotonic()
            news = {"progress": status.progress, "curve": status.curve}
            with suppress(PermissionError):  # Windows refuses while it is being read. The next one will do.
                write_json(member.file("status.json"), news, overwrite=True, sync=False)

    averaged = trainer.fit(task, budget, member.file("checkpoint.safetensors"), report)
    report(trainer.status)
    if distributed_context().is_main_process:
        save_weights(averaged, member.file("weights.safetensors"))


@contextmanager
def _showing(members: list[Member]) -> Iterator[None]:
    """Members may be other processes, so their news comes by file."""
    stop = threading.Event()
    shown = [len(member.news()["curve"]) for member in members]

    def watch() -> None:
        with progress("Training", len(members)) as show:
            while True:
                stopped = stop.wait(0.5)
                news = [member.news() for member in members]
                show(sum(one["progress"] for one in news))
                for number, one in enumerate(news):
                    for point in one["curve"][shown[number] :]:
                        log.info("Member %d of %d: %s", number + 1, len(members), describe_point(point))
                    shown[number] = max(shown[number], len(one["curve"]))
                if stopped:
                    return

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()
