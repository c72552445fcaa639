"""How the libraries' threads wait for work. Each reads its variable once, when it is loaded."""

import os

# OpenMP's threads spin by default. On a busy machine they then keep the core from the one they wait for.
# The first is read by Linux's build of torch, and the second by Windows's and macOS's.
YIELDING = {"GOMP_SPINCOUNT": "3000", "KMP_BLOCKTIME": "0"}


def quiet_threads() -> dict[str, str]:
    """The variables for a process of signtok's own. What the user has set stays."""
    # signtok's workers fill the cores, so NumPy's idle threads would only spin too.
    wanted = {"OPENBLAS_NUM_THREADS": "1"} | (YIELDING if threads_spin() else {})
    return {name: os.environ.get(name, value) for name, value in wanted.items()}


def threads_spin() -> bool:
    """True unless the command, or the user, has said how threads are to wait."""
    return not any(name in os.environ for name in ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT"))
