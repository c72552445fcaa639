"""Train a task's networks side by side, each with its own checkpoint, and show how they do."""

import json
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from torch import nn

from signtok.core import log, progress, write_json
from signtok.core.process import return_freed_memory
from signtok.parallel.workers import core_count, run_jobs
from signtok.trainer.curves import describe_point
from signtok.trainer.distributed import distributed_context
from signtok.trainer.loop import Trainer
from signtok.trainer.task import Budget, Status, Task

MAX_THREADS = 4  # For one member; more only wait for each other.
REPORT_SECONDS = 0.5


@dataclass(frozen=True)
class Member:
    folder: Path
    number: int

    @property
    def checkpoint(self) -> Path:
        return self.folder / f"{self.number}.checkpoint.safetensors"

    @property
    def status_file(self) -> Path:
        """Members may be other processes, so they report by file."""
        return self.folder / f"{self.number}.status.json"

    def reported_status(self) -> Status:
        try:
            return Status(**json.loads(self.status_file.read_bytes()))
        except OSError, ValueError:
            return Status()


def train_members(task: Task, budgets: Mapping[Member, Budget]) -> list[nn.Module]:
    """Their averaged weights."""
    workers = task.workers(len(budgets))
    threads = min(core_count() // workers, MAX_THREADS)
    return_freed_memory()
    with _showing(task, list(budgets)):
        trained = dict(run_jobs(partial(_train, task), list(budgets.items()), workers, threads=threads))
    return [trained[place] for place in range(len(budgets))]


def _train(task: Task, job: tuple[Member, Budget]) -> nn.Module:
    (member, budget), context, reported = job, distributed_context(), 0.0

    def report(status: Status) -> None:
        nonlocal reported
        if context.is_main_process and (status.progress == 1 or time.monotonic() - reported > REPORT_SECONDS):
            reported = time.monotonic()
            fields = {"progress": status.progress, "curve": status.curve}
            with suppress(PermissionError):  # Windows refuses while it is being read. The next one will do.
                write_json(member.status_file, fields, overwrite=True, sync=False)

    trainer = Trainer(task, member.number, context)
    averaged = trainer.fit(budget, member.checkpoint, report)
    report(trainer.status)
    return averaged


@contextmanager
def _showing(task: Task, members: Sequence[Member]) -> Iterator[None]:
    stop, shown = threading.Event(), {member: len(member.reported_status().curve) for member in members}

    def watch() -> None:
        with progress("Training", len(members)) as show:
            has_stopped = False
            while not has_stopped:
                has_stopped = stop.wait(REPORT_SECONDS)
                statuses = {member: member.reported_status() for member in members}
                show(sum(status.progress for status in statuses.values()))
                for member, status in statuses.items():
                    for point in status.curve[shown[member] :]:
                        log.info("%s: %s", task.name(member.number), describe_point(point))
                    shown[member] = max(shown[member], len(status.curve))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()
