"""The processes that torchrun starts to train one network together. Without torchrun, there is one."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed

from signtok.core import log
from signtok.runtime.devices import own_gpu

TIMEOUT = timedelta(days=7)  # The others wait while the main process tokenizes.


@dataclass(frozen=True)
class DistributedContext:
    """Only the main process writes files and messages."""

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

    def broadcast[Value](self, decide: Callable[[], Value]) -> Value:
        """Everyone gets what the main process decides."""
        box: list[Any] = [decide() if self.is_main_process else None]
        if self.size > 1:
            distributed.broadcast_object_list(box, device=torch.device("cpu"))
        return box[0]

    def weighted(self, loss: Tensor, weight: float) -> tuple[Tensor, float]:
        """The loss scaled so that DistributedDataParallel's mean is a weighted one, and that mean."""
        if self.size == 1:
            return loss, loss.item()
        sums = torch.tensor([loss.item() * weight, weight], dtype=torch.float64)
        distributed.all_reduce(sums)
        total, total_weight = sums.tolist()
        return loss * (self.size * weight / total_weight), total / total_weight


ONE_PROCESS = DistributedContext()


def init_distributed(device: torch.device) -> None:
    """Before `distributed_context` is asked for."""
    if not _under_torchrun() or distributed.is_initialized():
        return
    uses_nccl = False
    if device.type == "cuda":
        torch.cuda.set_device(own_gpu())
        share_gpus = int(os.environ.get("LOCAL_WORLD_SIZE", 1)) > torch.cuda.device_count()
        uses_nccl = distributed.is_nccl_available() and not share_gpus  # NCCL needs a GPU for each process.
    output = os.dup(1)
    os.dup2(2, 1)  # Some releases of Gloo greet on standard output, where the result belongs.
    try:
        distributed.init_process_group("cpu:gloo,cuda:nccl" if uses_nccl else "gloo", timeout=TIMEOUT)
    finally:
        os.dup2(output, 1)
        os.close(output)
    log.is_muted = distributed.get_rank() > 0


def distributed_context() -> DistributedContext:
    if _under_torchrun() and distributed.is_initialized():
        return DistributedContext(distributed.get_rank(), distributed.get_world_size())
    return ONE_PROCESS


def _under_torchrun() -> bool:
    return int(os.environ.get("WORLD_SIZE", "1")) > 1 and "LOCAL_RANK" in os.environ
