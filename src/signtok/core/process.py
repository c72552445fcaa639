"""Settings of the whole process. Only signtok's own change them: a command, or a worker."""

import ctypes
import os
import platform
import random
from collections.abc import Iterator
from contextlib import contextmanager

# OpenMP's threads spin by default. On a busy machine they then keep the core from the one they wait for.
# The first is read by Linux's build of torch, and the second by Windows's and macOS's.
YIELDING = {"GOMP_SPINCOUNT": "3000", "KMP_BLOCKTIME": "0"}
# signtok's workers fill the cores, and its arrays and crops are too small to share among threads.
SINGLE_THREADED = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}

_is_own = False


def claim_process() -> None:
    global _is_own
    _is_own = True


def is_own_process() -> bool:
    """False in a program that calls signtok as a library."""
    return _is_own


def thread_variables() -> dict[str, str]:
    """For a process of signtok's own, before it loads the libraries. What the user has set stays."""
    wanted = SINGLE_THREADED | (YIELDING if threads_spin() else {})
    return {name: os.environ.get(name, value) for name, value in wanted.items()}


def threads_spin() -> bool:
    """True unless the command, or the user, has said how threads are to wait."""
    return not any(name in os.environ for name in ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT"))


@contextmanager
def environment_variable(name: str, value: str) -> Iterator[None]:
    """Set within the block, unless the user has set it."""
    is_ours = name not in os.environ
    os.environ.setdefault(name, value)
    try:
        yield
    finally:
        if is_ours:
            os.environ.pop(name, None)


@contextmanager
def random_state_kept() -> Iterator[None]:
    state = random.getstate()
    yield
    random.setstate(state)


def return_freed_memory() -> None:
    """After work whose large tensors will not be needed again."""
    if _is_own and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def keep_freed_memory() -> None:
    """glibc gives large tensors back to the kernel at once, and every batch then pays the page faults."""
    if not _is_own:
        return
    # Nearly every batch has a new shape. Kernels kept for old ones only fragment the heap, by gigabytes.
    for capacity in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(capacity, "32")
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 512 << 20)
        mallopt(mmap_threshold, 32 << 20)
