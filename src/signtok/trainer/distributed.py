"""The processes that torchrun starts to train one network together. Without torchrun, a team of one."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from signtok.core.messages import log

Value = TypeVar("Value")
PATIENCE = timedelta(days=7)  # The others wait while the leader tokenizes.


@dataclass(frozen=True)
class DistributedContext:
    """Only the leader writes files and messages."""

    rank: int = 0
    size: int = 1

    @property
    def is_main_process(self) -> bool:
        return self.rank == 0

    def barrier(self) -> None:
        if self.size > 1:
            distributed.all_reduce(torch.zeros(1))

    @contextmanager
    def main_process_first(self) -> Iterator[None]:
        """For work that is cached, so that it is done once."""
        if not self.is_main_process:
            self.barrier()
        yield
        if self.is_main_process:
            self.barrier()

    def broadcast(self, decide: Callable[[], Value]) -> Value:
        """Everyone gets what the leader decides."""
        box: list[Any] = [decide() if self.is_main_process else None]
        if self.size > 1:
            distributed.broadcast_object_list(box, device=torch.device("cpu"))
        return box[0]

    def average(self, weights: Sequence[Tensor], loss: Tensor, share: float) -> Tensor:
        """Replace each gradient by the team's mean, where this process counts `share`; so too the loss."""
        gradients = [torch.zeros_like(one) if one.grad is None else one.grad for one in weights]
        flat = (
            torch.cat([one.flatten() for one in (*gradients, loss.detach(), torch.ones_like(loss))]) * share
        )
        distributed.all_reduce(flat)
        *means, mean_loss, _ = (flat / flat[-1]).split([one.numel() for one in weights] + [1, 1])
        for weight, gradient, mean in zip(weights, gradients, means, strict=True):
            weight.grad = gradient.copy_(mean.view_as(weight))
        return mean_loss


def init_distributed(device: torch.device) -> None:
    """Before training, and before `team` is asked for."""
    if not _under_torchrun() or distributed.is_initialized():
        return
    if device.type == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    uses_nccl = device.type == "cuda" and distributed.is_nccl_available()  # Windows has none.
    output = os.dup(1)
    os.dup2(2, 1)  # Some releases of Gloo greet on standard output, where the result belongs.
    try:
        distributed.init_process_group("cpu:gloo,cuda:nccl" if uses_nccl else "gloo", timeout=PATIENCE)
    finally:
        os.dup2(output, 1)
        os.close(output)
    if distributed.get_rank():
        log.setLevel(logging.ERROR)


def distributed_context() -> DistributedContext:
    is_joined = _under_torchrun() and distributed.is_initialized()
    return (
        DistributedContext(distributed.get_rank(), distributed.get_world_size())
        if is_joined
        else DistributedContext()
    )


def _under_torchrun() -> bool:
    return int(os.environ.get("WORLD_SIZE", "1")) > 1 and "LOCAL_RANK" in os.environ
