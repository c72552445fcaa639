"""How many members to train, how many at once, and for how long."""

import math
import time

import numpy as np
import torch

from signtok.parallel.workers import core_count
from signtok.runtime.devices import cpu_threads
from signtok.trainer.distributed import distributed_context
from signtok.trainer.loop import Trainer
from signtok.trainer.task import Budget, Plan
from signtok.training.defaults import MIN_DEV, is_framed, useful_epochs
from signtok.training.task import SequenceTask

MAX_MEMBERS = 8  # Each makes translating slower, and the gain levels off.
MAX_RUN_LENGTH = 2  # Times the useful epochs, however many minutes there are.
TUNING_SHARE = 0.05
MIN_SHARE = 0.2  # Of the minutes, for training itself, even if setting up has used them.
WORKER_START_SECONDS = 3.0
PROBE_STEPS = 4


def workers_for(members: int, device: torch.device) -> int:
    """Small networks use a second core badly, so each core trains a member of its own."""
    return min(members, core_count()) if device.type == "cpu" and distributed_context().size == 1 else 1


def make_plan(task: SequenceTask, min_steps: int) -> Plan:
    settings, batches = task.training, task.batches(np.random.default_rng(0))
    useful = useful_epochs(len(batches), is_framed(task.data.train), min_steps)
    has_length = bool(settings.epochs or settings.steps)
    patience = 0 if has_length or len(task.data.dev) < MIN_DEV else settings.patience
    if not settings.minutes:
        epochs = settings.epochs if has_length else useful
        return Plan(settings.members, Budget(epochs, settings.steps, None, patience))

    allowed = 60 * settings.minutes
    deadline = task.data.ready_at + allowed * (1 - TUNING_SHARE) - WORKER_START_SECONDS
    members = settings.members
    if "members" not in settings.model_fields_set and not has_length:
        at_once = workers_for(MAX_MEMBERS, task.device)
        one_run = useful * len(batches) / distributed_context().size * _seconds_a_step(task, batches)
        runs = (deadline - time.monotonic()) / one_run
        # Four fifths of a useful run is still worth a round.
        members = at_once * int(np.clip(runs + 0.2, 1, MAX_MEMBERS // at_once))
    rounds = math.ceil(members / workers_for(members, task.device))
    seconds = max(deadline - time.monotonic(), MIN_SHARE * allowed) / rounds
    epochs = settings.epochs if has_length else MAX_RUN_LENGTH * useful
    return Plan(members, Budget(epochs, settings.steps, seconds, patience))


def _seconds_a_step(task: SequenceTask, batches: list[np.ndarray]) -> float:
    with cpu_threads(1):
        trainer, clock = Trainer(task), []
        for batch in (batches * (PROBE_STEPS + 1))[: PROBE_STEPS + 1]:
            trainer.step(batch)
            clock.append(time.monotonic())
    return float(np.median(np.diff(clock)))
