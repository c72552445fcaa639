"""Run jobs in worker processes, one a core."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor, as_completed
from functools import partial
from typing import TypeVar

import loky

from signtok.core.errors import SigntokError
from signtok.core.problems import Problems
from signtok.core.records import Clip
from signtok.core.report import progress

WORTH_PROCESSES = 30.0  # Seconds of work.
MOST_THREADS = 4  # More would wait for each other's Python code.

Job = TypeVar("Job")
Result = TypeVar("Result")


def core_count() -> int:
    """The cores that this process may use, unless SIGNTOK_WORKERS says otherwise."""
    asked = os.environ.get("SIGNTOK_WORKERS", "")
    if asked and not (asked.isdecimal() and int(asked)):
        raise SigntokError(f"SIGNTOK_WORKERS is '{asked}'. Set it to a whole number above 0, or unset it.")
    return int(asked) if asked else loky.cpu_count()


def run_jobs(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int, threads: int = 1
) -> Iterator[tuple[int, Result]]:
    """Yield each job's index and result as it finishes. A single worker is this process itself."""
    workers = min(workers, len(jobs))
    if workers <= 1:
        yield from enumerate(map(work, jobs))
        return
    limits = {"OMP_NUM_THREADS": str(threads), "MKL_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": "1"}
    # Unlike multiprocessing, loky does not run the user's script again in each worker.
    pool = loky.ProcessPoolExecutor(workers, env=limits, initializer=_serve_parent, initargs=(os.getpid(),))
    done = False
    try:
        yield from _as_done(pool, work, jobs)
        done = True
    except BrokenExecutor as error:
        raise SigntokError(
            "A worker process died, most likely for lack of memory. Run the same command to go on; "
            "SIGNTOK_WORKERS=1 needs less memory."
        ) from error
    finally:
        pool.shutdown(wait=True, kill_workers=not done)


def run_in_threads(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int
) -> Iterator[tuple[int, Result]]:
    """As `run_jobs`, for short work that is spent outside Python: threads cost nothing to start."""
    pool = ThreadPoolExecutor(min(workers, MOST_THREADS))
    try:
        yield from _as_done(pool, work, jobs)
    finally:
        pool.shutdown(cancel_futures=True)


def map_clips(
    work: Callable[[Clip], Result], clips: Sequence[Clip], costs: Sequence[float], title: str
) -> list[Result]:
    """Results in the clips' order. `costs` are estimates, in seconds on one core.

    A bad clip stops no other, and all are reported at the end.
    """
    return _or_raise(clips, try_clips(work, clips, costs, title))


def try_clips(
    work: Callable[[Clip], Result], clips: Sequence[Clip], costs: Sequence[float], title: str
) -> list[Result | SigntokError]:
    """As `map_clips`, with each fault in its result's place."""
    workers = min(core_count(), len(clips))
    run = run_in_threads if workers > 1 and sum(costs) < WORTH_PROCESSES else run_jobs
    order = sorted(range(len(clips)), key=lambda index: -costs[index])  # So that no worker ends alone.
    results: dict[int, Result | SigntokError] = {}
    done = 0.0
    with progress(title, sum(costs)) as show:
        for position, result in run(partial(_try, work), [clips[index] for index in order], workers):
            results[order[position]] = result
            done += costs[order[position]]
            show(done)
    return [results[index] for index in range(len(clips))]


def check_clips(check: Callable[[Clip], Result], clips: Sequence[Clip]) -> list[Result]:
    """As `map_clips`, for quick work in this thread."""
    return _or_raise(clips, [_try(check, clip) for clip in clips])


def _or_raise(clips: Sequence[Clip], results: Sequence[Result | SigntokError]) -> list[Result]:
    problems = Problems()
    for clip, result in zip(clips, results, strict=True):
        if isinstance(result, SigntokError):
            problems.error(clip.origin, result)
    problems.report()
    return [result for result in results if not isinstance(result, SigntokError)]


def _as_done(
    pool: Executor, work: Callable[[Job], Result], jobs: Sequence[Job]
) -> Iterator[tuple[int, Result]]:
    indices = {pool.submit(work, job): index for index, job in enumerate(jobs)}
    for future in as_completed(indices):
        yield indices[future], future.result()


def _try(work: Callable[[Clip], Result], clip: Clip) -> Result | SigntokError:
    try:
        return work(clip)
    except SigntokError as error:
        return SigntokError(str(error))  # Without its traceback, which holds the clip's arrays.


def _serve_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it: an orphan would write over the next run's files."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
