"""The training loop: schedule, weight averaging, checkpoints and resuming."""

import copy
import json
import math
import os
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from signtok.config.settings import TrainingSettings
from signtok.core.errors import SigntokError
from signtok.core.outputs import atomic_write
from signtok.runtime.devices import fast_dtype, fast_math, keep_freed_memory
from signtok.trainer.distributed import DistributedContext, distributed_context
from signtok.trainer.muon import Muon

CHECKPOINT_SECONDS = float(os.environ.get("SIGNTOK_CHECKPOINT_SECONDS", "45"))
VALIDATIONS = 6
WARM_UP = 0.05
AVERAGE_EVERY = 4


class Task(Protocol):
    """What is being learned. All its randomness comes from `rng` and from torch's generator."""

    def batches(self, rng: np.random.Generator) -> Sequence[Any]:
        """One epoch."""

    def loss(self, network: Any, batch: Any, rng: np.random.Generator) -> Tensor: ...

    def weight(self, batch: Any) -> float:
        """What the batch's summed loss is divided by. Only runs of several processes ask."""

    def validate(self, network: Any) -> dict[str, float]: ...


@dataclass(frozen=True)
class Budget:
    """The run ends at whichever limit comes first, and the learning rate follows the nearer one."""

    epochs: float | None = None
    steps: int | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class Plan:
    members: int
    budget: Budget  # Of each member.


@dataclass
class Status:
    step: int = 0
    epoch: int = 0
    batch: int = 0
    seconds: float = 0.0
    progress: float = 0.0
    losses: list[float] = field(default_factory=list)  # Since the last point of the curve.
    curve: list[dict[str, float]] = field(default_factory=list)


def saved_status(checkpoint: Path) -> Status:
    if not checkpoint.exists():
        return Status()
    try:
        with safe_open(checkpoint, "pt") as file:
            return Status(**json.loads(file.metadata()["status"]))
    except SafetensorError as error:
        raise SigntokError(f"The checkpoint {checkpoint} is damaged. Delete it, and train again.") from error


class Trainer:
    def __init__(
        self, network: nn.Module, tables: Sequence[Tensor], settings: TrainingSettings, seed: Sequence[int]
    ) -> None:
        """`tables` are the weights with a row for each symbol or class, which Muon leaves to AdamW.

        Modules marked `is_pretrained` learn more slowly, and never by Muon.
        """
        keep_freed_memory()
        self.network, self.settings, self.seed = network, settings, seed
        self.averaged = copy.deepcopy(network).requires_grad_(False).eval()
        self.weights = [weight for weight in network.parameters() if weight.requires_grad]
        self.device = self.weights[0].device
        self.dtype = fast_dtype(self.device, settings.precision)
        self.optimizers = self._build_optimizers({id(table) for table in tables})
        self.status, self.context = Status(), DistributedContext()
        own = network.state_dict()
        self._averaged_pairs = [
            (tensor, own[name])
            for name, tensor in (*self.averaged.named_parameters(), *self.averaged.named_buffers())
            if name in own and tensor.is_floating_point()
        ]

    def fit(
        self,
        task: Task,
        budget: Budget,
        checkpoint: Path | None = None,
        report: Callable[[Status], None] = lambda status: None,
    ) -> nn.Module:
        """Train, going on from `checkpoint` if it exists. Returns the network with averaged weights.

        Under torchrun, a step takes one batch for each process.
        """
        self.context = distributed_context()
        if checkpoint and checkpoint.exists():
            self._load(checkpoint)
        self.context.barrier()
        status = self.status
        saved = time.monotonic()
        began = saved - status.seconds
        batches: Sequence[Any] = ()
        while status.progress < 1:
            batches = batches or task.batches(np.random.default_rng([*self.seed, 0, status.epoch]))
            own = status.batch + self.context.rank
            status.losses.append(self.step(task, batches[min(own, len(batches) - 1)], own < len(batches)))
            status.batch = min(status.batch + self.context.size, len(batches))
            epochs = status.epoch + status.batch / len(batches)
            if status.batch == len(batches):
                status.epoch, status.batch, batches = status.epoch + 1, 0, ()

            status.seconds, before = self.context.broadcast(lambda: time.monotonic() - began), status.progress
            spent = (epochs, budget.epochs), (status.step, budget.steps), (status.seconds, budget.seconds)
            status.progress = min(1.0, max(done / limit for done, limit in spent if limit))
            if status.step % AVERAGE_EVERY == 0 or status.progress == 1:
                self._average(AVERAGE_EVERY * (status.progress - before))
            if int(status.progress * VALIDATIONS) > int(before * VALIDATIONS):
                point = {"step": status.step, "epoch": epochs, "loss": float(np.mean(status.losses))}
                status.curve.append(
                    point | (task.validate(self.averaged) if self.context.is_main_process else {})
                )
                status.losses = []
            due = status.progress == 1 or time.monotonic() - saved > CHECKPOINT_SECONDS
            if checkpoint and due and self.context.is_main_process:
                self._save(checkpoint)
                saved = time.monotonic()
            report(status)
        return self.averaged

    def step(self, task: Task, batch: Any, counts: bool = True) -> float:
        """A batch does not count if it only fills a process's place at the end of an epoch."""
        # Seeding each step by its number makes a resumed run equal an unbroken one.
        rng = np.random.default_rng([*self.seed, 1 + self.context.rank, self.status.step])
        torch.manual_seed(int(rng.integers(1 << 62)))
        self.network.train()
        with fast_math(self.device, self.settings.precision):
            loss = task.loss(self.network, batch, rng)
        loss.backward()
        if self.context.size > 1:
            loss = self.context.average(self.weights, loss, task.weight(batch) * counts)
        norm = float(nn.utils.clip_grad_norm_(self.weights, self.settings.clip_norm, foreach=True))
        if not math.isfinite(loss.item() + norm):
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
        return loss.item()

    def _learning_rate(self) -> float:
        if self.settings.schedule == "constant":
            return self.settings.learning_rate
        progress = self.status.progress
        if self.settings.schedule == "ganin":
            return self.settings.learning_rate / (1 + 10 * progress) ** 0.75
        return self.settings.learning_rate * min(0.05 + progress / WARM_UP, (1 - progress) / (1 - WARM_UP), 1)

    def _build_optimizers(self, tables: set[int]) -> list[torch.optim.Optimizer]:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        uses_muon = self.settings.optimizer == "muon"
        modules = [module for module in self.network.modules() if getattr(module, "is_pretrained", False)]
        slow = {id(weight) for module in modules for weight in module.parameters()}
        matrices, others = list[Tensor](), defaultdict[tuple[bool, bool], list[Tensor]](list)
        for weight in self.weights:
            if uses_muon and weight.ndim == 2 and min(weight.shape) > 1 and id(weight) not in tables | slow:
                matrices.append(weight)
            else:
                others[weight.ndim > 1, id(weight) in slow].append(weight)
        groups = [
            {"params": weights, "weight_decay": decay * decays, "share": self.settings.backbone_rate**is_slow}
            for (decays, is_slow), weights in others.items()
        ]
        if self.settings.optimizer == "sgd":
            return [torch.optim.SGD(groups, rate, momentum=0.9, foreach=True)]
        adam = torch.optim.AdamW(groups, rate, betas=(0.9, 0.98 if uses_muon else 0.999), fused=True)
        return [adam, Muon(matrices, rate, decay, self.dtype)] if matrices else [adam]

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
                tensors |= {
                    f"optimizer/{number}/{index}/{key}": value.contiguous() for key, value in state.items()
                }
        with atomic_write(path, overwrite=True) as scratch:
            scratch.write_bytes(save(tensors, {"status": json.dumps(asdict(self.status))}))

    def _load(self, path: Path) -> None:
        states = [optimizer.state_dict() for optimizer in self.optimizers]
        self.status = saved_status(path)
        with safe_open(path, "pt") as file:
            for name, tensor in self._network_tensors().items():
                tensor.copy_(file.get_tensor(name))
            for name in file.keys():  # noqa: SIM118 (not a dict)
                if name.startswith("optimizer/"):
                    _, number, index, key = name.split("/")
                    states[int(number)]["state"].setdefault(int(index), {})[key] = file.get_tensor(
                        name
                    ).clone()
        for optimizer, state in zip(self.optimizers, states, strict=True):
            optimizer.load_state_dict(state)
            for weight, moments in optimizer.state.items():
                for key, moment in moments.items():
                    if moment.shape == weight.shape:  # Fused steps take it to be laid out as its weight is.
                        moments[key] = torch.empty_like(weight).copy_(moment)

    def _network_tensors(self) -> dict[str, Tensor]:
        return self.network.state_dict(prefix="network/") | self.averaged.state_dict(prefix="averaged/")
