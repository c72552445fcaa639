"""Where torch runs, and in what precision."""

import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import torch

from signtok.core import SigntokError, log
from signtok.runtime import compiled


def choose_device(name: str = "auto") -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise SigntokError(f"The device is '{name}'. Choose from: auto, cpu, cuda.")
    if name == "cpu":
        return torch.device("cpu")
    fault = _gpu_fault() if torch.cuda.is_available() else "torch finds no GPU"
    if fault and name == "cuda":
        raise SigntokError(f"The device is set to 'cuda', but {fault}. Leave it as 'auto'.")
    return torch.device("cpu" if fault else "cuda")


def own_gpu() -> int:
    """Under torchrun, the processes of a machine take its GPUs in turn."""
    return int(os.environ.get("LOCAL_RANK", 0)) % max(torch.cuda.device_count(), 1)


@cache
def _gpu_fault() -> str:
    """torch also calls a GPU available that it has no kernels for. Only running one tells."""
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(2, device=f"cuda:{own_gpu()}").add(1).sum().item()
    except (RuntimeError, AssertionError) as error:
        reason = str(error).strip().partition("\n")[0]
        log.warning("The GPU is not used, since this torch cannot run on it (%s).", reason)
        return "this torch cannot run on the GPU"
    return ""


@contextmanager
def cpu_threads(most: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(min(most, before))
    try:
        yield
    finally:
        torch.set_num_threads(before)


def fast_dtype(device: torch.device, precision: str = "auto") -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if precision != "auto" or os.environ.get("SIGNTOK_FLOAT32"):
        return torch.float32
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = compiled.has_bfloat16()
    return torch.bfloat16 if native else torch.float32


def fast_math(device: torch.device, precision: str = "auto") -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, fast_dtype(device, precision) == torch.bfloat16)


@contextmanager
def without_autocast(*device_types: str) -> Iterator[None]:
    """On all of them, if none is named."""
    with ExitStack() as stack:
        for kind in filter(torch.is_autocast_enabled, device_types or ("cpu", "cuda")):
            stack.enter_context(torch.autocast(kind, enabled=False))
        yield


@contextmanager
def seeded(seed: int = 0, device: torch.device | None = None) -> Iterator[None]:
    """The block draws from this seed, and torch's generators are then as the caller left them."""
    gpus = [torch.cuda.current_device()] if device and device.type == "cuda" else []
    with torch.random.fork_rng(gpus, device_type="cuda"):
        torch.default_generator.manual_seed(seed)
        if gpus:
            torch.cuda.manual_seed(seed)
        yield
