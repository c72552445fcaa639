"""Where torch runs, and in what precision."""

import ctypes
import os
import platform
from functools import cache

import torch

from signtok.core.errors import SigntokError


def choose_device(name: str = "auto") -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise SigntokError("training.device is 'cuda', but torch finds no GPU. Leave it as 'auto'.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def fast_dtype(device: torch.device, precision: str = "auto") -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    allowed = precision == "auto" and not os.environ.get("SIGNTOK_FLOAT32")
    return torch.bfloat16 if native and allowed else torch.float32


def fast_math(device: torch.device, precision: str = "auto") -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, fast_dtype(device, precision) == torch.bfloat16)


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
