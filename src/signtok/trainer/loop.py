"""The training loop: schedule, weight averaging, checkpoints and resuming."""

import copy
import json
import math
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from signtok.core import SigntokError, atomic_write
from signtok.core.process import keep_freed_memory, return_freed_memory
from signtok.runtime.devices import fast_math, seeded
from signtok.trainer.distributed import ONE_PROCESS, DistributedContext
from signtok.trainer.optimizers import build_optimizers
from signtok.trainer.task import Budget, Status, Task

CHECKPOINT_SECONDS = float(os.environ.get("SIGNTOK_CHECKPOINT_SECONDS", "45"))
VALIDATIONS = 6
WARM_UP = 0.05
COOLDOWN = 0.1  # Of the budget. The learning rate must still fall, since much of the gain comes then.
AVERAGE_EVERY = 4


def saved_status(checkpoint: Path) -> Status:
    if not checkpoint.exists():
        return Status()
    try:
        with safe_open(checkpoint, "pt") as file:
            return Status(**json.loads(file.metadata()["status"]))
    except SafetensorError as error:
        raise SigntokError(f"The checkpoint {checkpoint} is damaged. Delete it, and train again.") from error


class _Loss(nn.Module):
    """DistributedDataParallel sees only what passes through `forward`."""

    def __init__(self, task: Task, network: nn.Module) -> None:
        super().__init__()
        self.task, self.network = task, network

    def forward(self, *arguments: Any) -> Tensor:
        return self.task.loss(self.network, *arguments)


class Trainer:
    def __init__(self, task: Task, member: int = 0, context: DistributedContext = ONE_PROCESS) -> None:
        keep_freed_memory()
        self.task, self.settings, self.seed, self.context = task, task.training, task.seed(member), context
        self.device, self.status = task.device, Status()
        with seeded(self.settings.seed * 1000 + member):
            self.network = task.build(member).to(self.device)
        return_freed_memory()
        self.averaged = copy.deepcopy(self.network).requires_grad_(False).eval()
        self.weights = [weight for weight in self.network.parameters() if weight.requires_grad]
        self.optimizers = build_optimizers(self.network, self.weights, self.settings)
        self._loss: nn.Module = _Loss(task, self.network)
        if context.size > 1:
            self._loss = DistributedDataParallel(self._loss, find_unused_parameters=True)
        own = self.network.state_dict()
        self._averaged_pairs = [
            (tensor, own[name])
            for name, tensor in (*self.averaged.named_parameters(), *self.averaged.named_buffers())
            if name in own and tensor.is_floating_point()
        ]

    def fit(
        self,
        budget: Budget,
        checkpoint: Path | None = None,
        report: Callable[[Status], None] = lambda status: None,
    ) -> nn.Module:
        """Train, going on from `checkpoint` if it exists. Returns the network with averaged weights."""
        if checkpoint and checkpoint.exists():
            self._load(checkpoint)
        self.context.barrier()
        status, is_main, saved = self.status, self.context.is_main_process, time.monotonic()
        began = saved - status.seconds
        # Within a time limit, more validations would cost more steps than an early end could save.
        validations = VALIDATIONS * (2 if budget.patience and not budget.seconds else 1)
        for epochs in self._steps():
            status.seconds, before = self.context.broadcast(lambda: time.monotonic() - began), status.progress
            spent = (epochs, budget.epochs), (status.step, budget.steps), (status.seconds, budget.seconds)
            status.progress = self._progress(max(done / limit for done, limit in spent if limit))
            if status.step % AVERAGE_EVERY == 0 or status.progress == 1:
                self._average(AVERAGE_EVERY * (status.progress - before))
            is_point = int(status.progress * validations) > int(before * validations)
            if status.progress == 1 or (is_point and status.stalled_at is None):
                point = {"step": status.step, "epoch": epochs, "loss": float(np.mean(status.losses))}
                status.curve.append(point | (self.task.validate(self.averaged) if is_main else {}))
                status.losses = []
                if budget.patience and status.progress < 1 - COOLDOWN and self._has_stalled(budget.patience):
                    status.stalled_at = status.progress
            is_due = status.progress == 1 or time.monotonic() - saved > CHECKPOINT_SECONDS
            if checkpoint and is_main and is_due:
                self._save(checkpoint)
                saved = time.monotonic()
            report(status)
        return self.averaged

    def step(self, batch: Any, counts: bool = True) -> float:
        """A batch does not count if it only fills a process's place at the end of an epoch."""
        # Seeding each step by its number makes a resumed run equal an unbroken one.
        rng = np.random.default_rng([*self.seed, 1 + self.context.rank, self.status.step])
        self.network.train()
        with seeded(int(rng.integers(1 << 62)), self.device):
            with fast_math(self.device, self.settings.precision):
                loss = self._loss(batch, rng, self.status.progress)
            loss, value = self.context.weighted(loss, self.task.weight(batch) * counts)
            loss.backward()
        norm = float(nn.utils.clip_grad_norm_(self.weights, self.settings.clip_norm, foreach=True))
        if not math.isfinite(value + norm):
            raise SigntokError(
                f"The loss is not a number at step {self.status.step}. Lower training.learning_rate, "
                "and train again with --overwrite."
            )
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = self._learning_rate() * group.get("share", 1)
            optimizer.step()
            optimizer.zero_grad()
        self.status.step += 1
        return value

    def _steps(self) -> Iterator[float]:
        """Take steps until the run is over, and yield the epochs done. Each process takes a batch a step."""
        status, rank, size = self.status, self.context.rank, self.context.size
        while status.progress < 1:
            batches = self.task.batches(np.random.default_rng([*self.seed, 0, status.epoch]))
            epoch, count = status.epoch, len(batches)
            own = [batches[min(first + rank, count - 1)] for first in range(status.batch, count, size)]
            for batch in self.task.load(own):
                status.losses.append(self.step(batch, status.batch + rank < count))
                done = min(status.batch + size, count)
                status.epoch, status.batch = epoch + done // count, done % count
                yield epoch + done / count
                if status.progress == 1:
                    return

    def _progress(self, spent: float) -> float:
        """From the share of the budget that is spent. A stalled run goes through its rest in `COOLDOWN`."""
        if (stalled := self.status.stalled_at) is not None:
            spent = stalled + (spent - stalled) * (1 - stalled) / COOLDOWN
        return min(1.0, spent)

    def _has_stalled(self, patience: int) -> bool:
        curve = self.status.curve
        last = range(max(0, len(curve) - patience), len(curve))
        return self.context.broadcast(
            lambda: not any(self.task.has_improved(curve[at], curve[:at]) for at in last)
        )

    def _learning_rate(self) -> float:
        if self.settings.schedule == "constant":
            return self.settings.learning_rate
        progress = self.status.progress
        if self.settings.schedule == "ganin":
            return self.settings.learning_rate / (1 + 10 * progress) ** 0.75
        return self.settings.learning_rate * min(0.05 + progress / WARM_UP, (1 - progress) / (1 - WARM_UP), 1)

    @torch.no_grad()
    def _average(self, advance: float) -> None:
        """A moving average over the last `average` of the run; early on, over less."""
        window = min(self.settings.average, self.status.progress / 4)
        share = min(1.0, advance / window) if window else 1.0
        for averaged, weight in self._averaged_pairs:
            averaged.lerp_(weight, share)

    def _save(self, path: Path) -> None:
        tensors = {
            name: tensor.detach().clone(memory_format=torch.contiguous_format)
            for name, tensor in self._network_tensors().items()
        }
        for number, optimizer in enumerate(self.optimizers):
            for index, state in optimizer.state_dict()["state"].items():
                for key, value in state.items():
                    tensors[f"optimizer/{number}/{index}/{key}"] = value.contiguous()
        with atomic_write(path, overwrite=True) as scratch:
            scratch.write_bytes(save(tensors, {"status": json.dumps(asdict(self.status))}))

    def _load(self, path: Path) -> None:
        states = [optimizer.state_dict() for optimizer in self.optimizers]
        self.status = saved_status(path)
        saved = self.task.migrate(load(path.read_bytes()), self.network)
        for name, tensor in self._network_tensors().items():
            tensor.copy_(saved.pop(name))
        for name, tensor in saved.items():
            _, number, index, key = name.split("/")
            states[int(number)]["state"].setdefault(int(index), {})[key] = tensor
        for optimizer, state in zip(self.optimizers, states, strict=True):
            optimizer.load_state_dict(state)
            for weight, moments in optimizer.state.items():
                for key, moment in moments.items():
                    if moment.shape == weight.shape:  # Fused steps take it to be laid out as its weight is.
                        moments[key] = torch.empty_like(weight).copy_(moment)

    def _network_tensors(self) -> dict[str, Tensor]:
        return self.network.state_dict(prefix="network/") | self.averaged.state_dict(prefix="averaged/")
