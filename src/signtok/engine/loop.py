"""The training loop: schedule, weight averaging, checkpoints and resuming."""

import copy
import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from signtok.core.errors import SigntokError
from signtok.core.files import replacing
from signtok.core.settings import TrainingSettings
from signtok.engine.muon import Muon
from signtok.runtime.devices import fast_dtype, keep_freed_memory

CHECKPOINT_SECONDS = 45
VALIDATIONS = 6
WARM_UP = 0.05
AVERAGE_EVERY = 4


class Task(Protocol):
    """What is being learned. All its randomness comes from `rng` and from torch's generator."""

    def batches(self, rng: np.random.Generator) -> Sequence[Any]:
        """One epoch."""

    def loss(self, network: Any, batch: Any, rng: np.random.Generator) -> Tensor: ...

    def validate(self, network: Any) -> dict[str, float]: ...


@dataclass(frozen=True)
class Budget:
    """The run ends at whichever limit comes first, and the learning rate follows the nearer one."""

    epochs: float | None = None
    steps: int | None = None
    seconds: float | None = None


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
        """`tables` are the weights with a row for each symbol or class, which Muon leaves to AdamW."""
        keep_freed_memory()
        self.network, self.settings, self.seed = network, settings, seed
        self.averaged = copy.deepcopy(network).requires_grad_(False).eval()
        self.weights = list(network.parameters())
        self.device = self.weights[0].device
        self.dtype = fast_dtype(self.device, settings.precision)
        self.optimizers = self._build_optimizers({id(table) for table in tables})
        self.status = Status()

    def fit(
        self,
        task: Task,
        budget: Budget,
        checkpoint: Path | None = None,
        report: Callable[[Status], None] = lambda status: None,
    ) -> nn.Module:
        """Train, going on from `checkpoint` if it exists. Returns the network with averaged weights."""
        if checkpoint and checkpoint.exists():
            self._load(checkpoint)
        status = self.status
        saved = time.monotonic()
        began = saved - status.seconds
        batches: Sequence[Any] = ()
        while status.progress < 1:
            batches = batches or task.batches(np.random.default_rng([*self.seed, 0, status.epoch]))
            status.losses.append(self.step(task, batches[status.batch]))
            status.batch += 1
            epochs = status.epoch + status.batch / len(batches)
            if status.batch == len(batches):
                status.epoch, status.batch, batches = status.epoch + 1, 0, ()

            status.seconds, before = time.monotonic() - began, status.progress
            spent = (epochs, budget.epochs), (status.step, budget.steps), (status.seconds, budget.seconds)
            status.progress = min(1.0, max(done / limit for done, limit in spent if limit))
            if status.step % AVERAGE_EVERY == 0 or status.progress == 1:
                self._average(AVERAGE_EVERY * (status.progress - before))
            if int(status.progress * VALIDATIONS) > int(before * VALIDATIONS):
                point = {"step": status.step, "epoch": epochs, "loss": float(np.mean(status.losses))}
                status.curve.append(point | task.validate(self.averaged))
                status.losses = []
            if checkpoint and (status.progress == 1 or time.monotonic() - saved > CHECKPOINT_SECONDS):
                self._save(checkpoint)
                saved = time.monotonic()
            report(status)
        return self.averaged

    def step(self, task: Task, batch: Any) -> float:
        # Seeding each step by its number makes a resumed run equal an unbroken one.
        rng = np.random.default_rng([*self.seed, 1, self.status.step])
        torch.manual_seed(int(rng.integers(1 << 62)))
        self.network.train()
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16):
            loss = task.loss(self.network, batch, rng)
        loss.backward()
        norm = float(nn.utils.clip_grad_norm_(self.weights, self.settings.clip_norm, foreach=True))
        if not math.isfinite(loss.item() + norm):
            raise SigntokError(
                f"The loss is not a number at step {self.status.step}. Lower training.learning_rate, "
                "and train again with --overwrite."
            )
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = self._learning_rate()
            optimizer.step()
            optimizer.zero_grad()
        self.status.step += 1
        return loss.item()

    def _learning_rate(self) -> float:
        if self.settings.schedule == "constant":
            return self.settings.learning_rate
        progress = self.status.progress
        return self.settings.learning_rate * min(0.05 + progress / WARM_UP, (1 - progress) / (1 - WARM_UP), 1)

    def _build_optimizers(self, tables: set[int]) -> list[torch.optim.Optimizer]:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        uses_muon = self.settings.optimizer == "muon"
        matrices, others, vectors = list[Tensor](), list[Tensor](), list[Tensor]()
        for weight in self.weights:
            if uses_muon and weight.ndim == 2 and min(weight.shape) > 1 and id(weight) not in tables:
                matrices.append(weight)
            else:
                (others if weight.ndim > 1 else vectors).append(weight)
        groups = [{"params": others, "weight_decay": decay}, {"params": vectors, "weight_decay": 0}]
        adam = torch.optim.AdamW(groups, rate, betas=(0.9, 0.98 if uses_muon else 0.999), fused=True)
        return [adam, Muon(matrices, rate, decay, self.dtype)] if matrices else [adam]

    @torch.no_grad()
    def _average(self, advance: float) -> None:
        """A moving average over the last `average` of the run; early on, over less."""
        window = min(self.settings.average, self.status.progress / 4)
        share = min(1.0, advance / window) if window else 1.0
        for averaged, weight in zip(self.averaged.parameters(), self.weights, strict=True):
            averaged.lerp_(weight, share)

    def _save(self, path: Path) -> None:
        tensors = {name: tensor.detach().clone() for name, tensor in self._network_tensors().items()}
        for number, optimizer in enumerate(self.optimizers):
            for index, state in optimizer.state_dict()["state"].items():
                tensors |= {f"optimizer/{number}/{index}/{key}": value for key, value in state.items()}
        with replacing(path) as scratch:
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

    def _network_tensors(self) -> dict[str, Tensor]:
        return self.network.state_dict(prefix="network/") | self.averaged.state_dict(prefix="averaged/")
