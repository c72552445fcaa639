"""What a training gives to `run_training`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from signtok.config.settings import TrainingSettings
from signtok.parallel.workers import core_count
from signtok.runtime.devices import choose_device


@dataclass(frozen=True)
class Budget:
    """The run ends at whichever limit comes first, and the learning rate follows the nearer one."""

    epochs: float | None = None
    steps: int | None = None
    seconds: float | None = None
    patience: int = 0  # Validations in a row without improvement that bring the run to an early end.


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
    stalled_at: float | None = None  # The progress at which dev had stopped improving.
    losses: list[float] = field(default_factory=list)  # Since the last point of the curve.
    curve: list[dict[str, float]] = field(default_factory=list)


class Task(ABC):
    """What is learned, for how long, and how it is saved. Workers get a pickled copy.

    All its randomness comes from the `rng` that it is given and from torch's generator.
    """

    stage = ""  # A task that prepares another keeps its checkpoints in a subfolder of this name.

    @property
    @abstractmethod
    def training(self) -> TrainingSettings: ...

    @property
    def device(self) -> torch.device:
        return choose_device(self.training.device)

    @abstractmethod
    def identity(self) -> tuple[str, str]:
        """Digests of the settings with a sample of the data, and of every byte of the inputs."""

    @abstractmethod
    def plan(self) -> Plan:
        """Asked once. An interrupted run keeps its plan."""

    @abstractmethod
    def describe(self, plan: Plan) -> str: ...

    def members(self, plan: Plan) -> dict[int, Budget]:
        """The networks to train, by number."""
        return dict.fromkeys(range(plan.members), plan.budget)

    def name(self, member: int) -> str:
        return f"Member {member + 1}"

    def seed(self, member: int) -> Sequence[int]:
        return self.training.seed, member

    def workers(self, members: int) -> int:
        """How many are trained at once."""
        return 1

    def threads(self) -> int:
        """The most that this process uses for what it computes itself."""
        return core_count()

    @abstractmethod
    def build(self, member: int) -> nn.Module: ...

    @abstractmethod
    def batches(self, rng: np.random.Generator) -> Sequence[Any]:
        """One epoch."""

    def load(self, batches: Sequence[Any]) -> Iterable[Any]:
        """These batches as `loss` takes them, for a task that reads ahead."""
        return batches

    @abstractmethod
    def loss(self, network: Any, batch: Any, rng: np.random.Generator, progress: float) -> Tensor: ...

    def weight(self, batch: Any) -> float:
        """What the batch's summed loss is divided by."""
        return 1.0

    @abstractmethod
    def validate(self, network: Any) -> dict[str, float]: ...

    def has_improved(self, point: dict[str, float], earlier: Sequence[dict[str, float]]) -> bool:
        """Whether a point of the curve beats all before it, for a task whose budgets have a `patience`."""
        return True

    def migrate(self, checkpoint: dict[str, Tensor], network: nn.Module) -> dict[str, Tensor]:
        """The tensors of a checkpoint that an earlier release may have written."""
        return checkpoint

    def following(self, networks: Sequence[Any], folder: Path) -> Task | None:
        """The task that goes on from these networks, if any. `folder` lasts until the whole run ends."""
        return None

    def save(self, networks: Sequence[Any], statuses: Sequence[Status], folder: Path) -> dict[str, Any]:
        """For the last task of a run: write the model's files, and return the result."""
        raise NotImplementedError
