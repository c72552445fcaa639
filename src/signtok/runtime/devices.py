"""Where torch runs, and in what precision."""

import ctypes
import os
import platform
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import torch

from signtok.core.errors import SigntokError
from signtok.core.messages import log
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


@cache
def _gpu_fault() -> str:
    """torch also calls a GPU available that it has no kernels for. Only running one tells."""
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(2, device=f"cuda:{os.environ.get('LOCAL_RANK', 0)}").add(1).sum().item()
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
def in_float32() -> Iterator[None]:
    """Inference that a caller's autocast does not reach."""
    with torch.inference_mode(), ExitStack() as stack:
        for kind in filter(torch.is_autocast_enabled, ("cpu", "cuda")):
            stack.enter_context(torch.autocast(kind, enabled=False))
        yield


def return_freed_memory() -> None:
    """After work whose large tensors will not be needed again."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@cache
def keep_freed_memory() -> None:
    """glibc gives large tensors back to the kernel at once, and every step then pays the page faults."""
    # Nearly every batch has a new shape. Kernels kept for old ones only fragment the heap, by gigabytes.
    for capacity in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(capacity, "32")
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 512 << 20)
        mallopt(mmap_threshold, 32 << 20)
