"""Run jobs in worker processes, one a core."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ThreadPoolExecutor,
    as_completed,
    wait,
)
from functools import partial
from typing import Any, TypeVar

import loky

from signtok.core.errors import SigntokError
from signtok.core.messages import log, progress
from signtok.core.problems import Problems
from signtok.core.process import quiet_threads
from signtok.core.records import Clip
from signtok.core.stamps import hold_folder_stamps
from signtok.parallel.cluster import current

WORTH_PROCESSES = 30.0  # Seconds of work.
MAX_THREADS = 4  # More would wait for each other's Python code.
DIED = (
    "A worker process died, most likely for lack of memory. Run the same command to go on; "
    "SIGNTOK_WORKERS=1 needs less memory."
)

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
    pool = _start_pool(workers, threads)
    done = False
    try:
        yield from _as_done(pool, work, jobs)
        done = True
    except BrokenExecutor as error:
        raise SigntokError(DIED) from error
    finally:
        pool.shutdown(wait=True, kill_workers=not done)


def run_each(
    work: Callable[[Job], Result], jobs: Sequence[Job], at_once: int
) -> Iterator[tuple[int, Result | SigntokError]]:
    """As `run_jobs`, for jobs that use several cores. One that kills its process stops no other."""
    if cluster := current.get():
        yield from cluster.run(work, jobs, gpus=1)
        return
    cores, waiting = max(1, core_count() // at_once), list(enumerate(jobs))
    running: dict[Future[Result], tuple[int, Any]] = {}
    idle: list[Any] = []
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                pool, (index, job) = idle.pop() if idle else _start_pool(1, cores), waiting.pop(0)
                running[pool.submit(work, job)] = index, pool
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                index, pool = running.pop(future)
                if isinstance(future.exception(), BrokenExecutor):
                    yield index, SigntokError(DIED)
                else:
                    idle.append(pool)
                    yield index, future.result()
    finally:
        for pool in (*idle, *(pool for _, pool in running.values())):
            pool.shutdown(wait=True, kill_workers=pool not in idle)


def run_in_threads(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int
) -> Iterator[tuple[int, Result]]:
    """As `run_jobs`, for short work that is spent outside Python: threads cost nothing to start."""
    pool = ThreadPoolExecutor(min(workers, MAX_THREADS))
    try:
        yield from _as_done(pool, work, jobs)
    finally:
        pool.shutdown(cancel_futures=True)


def map_clips(
    work: Callable[[Clip], Result],
    clips: Sequence[Clip],
    costs: Sequence[float],
    title: str,
    first: Callable[[Clip], object] | None = None,
) -> list[Result]:
    """Results in the clips' order. `costs` are estimates, in seconds on one core.

    A bad clip stops no other, and all are reported at the end. With `first`, the workers do only that, and
    `work` follows in threads of this process, so that one copy of a network on a GPU serves them all.
    """
    return _or_raise(clips, try_clips(work, clips, costs, title, first))


def try_clips(
    work: Callable[[Clip], Result],
    clips: Sequence[Clip],
    costs: Sequence[float],
    title: str,
    first: Callable[[Clip], object] | None = None,
) -> list[Result | SigntokError]:
    """As `map_clips`, with each fault in its result's place."""
    order = sorted(range(len(clips)), key=lambda index: -costs[index])  # So that no worker ends alone.
    jobs, workers = [clips[index] for index in order], min(core_count(), len(clips))
    run = run_in_threads if workers > 1 and sum(costs) < WORTH_PROCESSES else run_jobs
    if cluster := current.get():
        finished = cluster.run(partial(_try, work), jobs, gpus=1 / MAX_THREADS if first else 0)
    elif first:
        finished = _then(partial(_try, work), jobs, run(partial(_try, first), jobs, workers))
    else:
        finished = run(partial(_try, work), jobs, workers)
    results: dict[int, Result | SigntokError] = {}
    done = 0.0
    with progress(title, sum(costs)) as show:
        for position, result in finished:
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


def _then(
    work: Callable[[Job], Result], jobs: Sequence[Job], ready: Iterator[tuple[int, object]]
) -> Iterator[tuple[int, Result]]:
    """Start each job in a thread as soon as `ready` names it."""
    pool, started = ThreadPoolExecutor(MAX_THREADS), deque[tuple[int, Future[Result]]]()
    try:
        for index, _ in ready:
            started.append((index, pool.submit(work, jobs[index])))
            while started and started[0][1].done():
                oldest, future = started.popleft()
                yield oldest, future.result()
        yield from ((index, future.result()) for index, future in started)
    finally:
        pool.shutdown(cancel_futures=True)


def _try(work: Callable[[Clip], Result], clip: Clip) -> Result | SigntokError:
    try:
        return work(clip)
    except SigntokError as error:
        return SigntokError(str(error))  # Without its traceback, which holds the clip's arrays.


def _start_pool(workers: int, threads: int) -> Any:
    limits = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "SIGNTOK_WORKERS"), str(threads))
    limits["OPENBLAS_NUM_THREADS"] = "1"
    # Unlike multiprocessing, loky does not run the user's script again in each worker.
    return loky.ProcessPoolExecutor(
        workers,
        env=quiet_threads() | limits,
        initializer=_serve_parent,
        initargs=(os.getpid(), log.level),
    )


def _serve_parent(parent: int, log_level: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it: an orphan would write over the next run's files."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    log.setLevel(log_level)
    hold_folder_stamps()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
