"""The two ways to share work among the cores: `run_jobs`, and `map_clips` on top of it."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from functools import partial
from typing import Any, Literal

import loky

from signtok.core import Clip, Problems, SigntokError, log, progress
from signtok.core.process import claim_process, thread_variables
from signtok.core.stamps import cache_folder_stamps
from signtok.parallel.cluster import current

WORTH_PROCESSES = 30.0  # Seconds of work.
MAX_THREADS = 4  # More would wait for each other's Python code.
DIED = (
    "A worker process died, most likely for lack of memory. Run the same command to go on; "
    "SIGNTOK_WORKERS=1 needs less memory."
)

Backend = Literal["threads", "processes", "isolated"]


def core_count() -> int:
    """The cores that this process may use, unless SIGNTOK_WORKERS says otherwise."""
    asked = os.environ.get("SIGNTOK_WORKERS", "")
    if asked and not (asked.isdecimal() and int(asked)):
        raise SigntokError(f"SIGNTOK_WORKERS is '{asked}'. Set it to a whole number above 0, or unset it.")
    return int(asked) if asked else loky.cpu_count()


def run_jobs[Job](
    work: Callable[[Job], Any],
    jobs: Sequence[Job],
    workers: int,
    backend: Backend = "processes",
    threads: int = 1,
) -> Iterator[tuple[int, Any]]:
    """Yield each job's index and result as it finishes. `threads` is for each worker process.

    Threads cost nothing to start, and suit short work that is spent outside Python. An isolated job that
    kills its process stops no other, and has a `SigntokError` for its result.
    """
    workers = min(workers, len(jobs))
    if backend == "isolated":
        cluster = current.get()
        yield from cluster.run(work, jobs, gpus=1) if cluster else _isolated(work, jobs, workers, threads)
    elif workers <= 1:
        yield from enumerate(map(work, jobs))
    elif backend == "threads":
        pool = ThreadPoolExecutor(min(workers, MAX_THREADS))
        try:
            yield from _as_done(pool, work, jobs)
        finally:
            pool.shutdown(cancel_futures=True)
    else:
        processes, is_done = _start_pool(workers, threads), False
        try:
            yield from _as_done(processes, work, jobs)
            is_done = True
        except BrokenExecutor as error:
            raise SigntokError(DIED) from error
        finally:
            processes.shutdown(wait=True, kill_workers=not is_done)


def map_clips[Result](
    work: Callable[[Clip], Result],
    clips: Sequence[Clip],
    costs: Sequence[float] = (),
    title: str = "",
    first: Callable[[Clip], object] | None = None,
) -> list[Result]:
    """Results in the clips' order. A bad clip stops no other, and all are reported at the end.

    `costs` are estimates, in seconds on one core; without them the work is quick, and stays in this thread.
    With `first`, the workers do only that, and `work` follows in threads of this process, so that one copy
    of a network on a GPU serves them all.
    """
    tried, problems = partial(_try, work), Problems()
    results: list[Any] = _shared_out(tried, clips, costs, title, first) if costs else list(map(tried, clips))
    for clip, result in zip(clips, results, strict=True):
        if isinstance(result, SigntokError):
            problems.error(clip.origin, result)
    problems.report()
    return results


def _shared_out(
    work: Callable[[Clip], Any],
    clips: Sequence[Clip],
    costs: Sequence[float],
    title: str,
    first: Callable[[Clip], object] | None,
) -> list[Any]:
    order = sorted(range(len(clips)), key=lambda index: -costs[index])  # So that no worker ends alone.
    jobs, results, done = [clips[index] for index in order], [None] * len(clips), 0.0
    backend: Backend = "threads" if sum(costs) < WORTH_PROCESSES else "processes"
    if cluster := current.get():
        finished = cluster.run(work, jobs, gpus=1 / MAX_THREADS if first else 0)
    elif first:
        finished = _then(work, jobs, run_jobs(partial(_try, first), jobs, core_count(), backend))
    else:
        finished = run_jobs(work, jobs, core_count(), backend)
    with progress(title, sum(costs)) as show:
        for position, result in finished:
            results[order[position]] = result
            show(done := done + costs[order[position]])
    return results


def _as_done[Job, Result](
    pool: Executor, work: Callable[[Job], Result], jobs: Sequence[Job]
) -> Iterator[tuple[int, Result]]:
    indices = {pool.submit(work, job): index for index, job in enumerate(jobs)}
    for future in futures.as_completed(indices):
        yield indices[future], future.result()


def _isolated[Job](
    work: Callable[[Job], Any], jobs: Sequence[Job], workers: int, threads: int
) -> Iterator[tuple[int, Any]]:
    waiting, idle, running = list(enumerate(jobs)), list[Any](), dict[Future[Any], tuple[int, Any]]()
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                pool, (index, job) = idle.pop() if idle else _start_pool(1, threads), waiting.pop(0)
                running[pool.submit(work, job)] = index, pool
            for future in futures.wait(running, return_when=futures.FIRST_COMPLETED).done:
                index, pool = running.pop(future)
                if isinstance(future.exception(), BrokenExecutor):
                    yield index, SigntokError(DIED)
                else:
                    idle.append(pool)
                    yield index, future.result()
    finally:
        for pool in (*idle, *(pool for _, pool in running.values())):
            pool.shutdown(wait=True, kill_workers=pool not in idle)


def _then[Job, Result](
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


def _try[Result](work: Callable[[Clip], Result], clip: Clip) -> Result | SigntokError:
    try:
        return work(clip)
    except SigntokError as error:
        return SigntokError(str(error))  # Without its traceback, which holds the clip's arrays.


def _start_pool(workers: int, threads: int) -> Any:
    limits = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "SIGNTOK_WORKERS"), str(threads))
    # Unlike multiprocessing, loky does not run the user's script again in each worker.
    serve = partial(_serve_parent, os.getpid(), log.getEffectiveLevel())
    return loky.ProcessPoolExecutor(workers, env=thread_variables() | limits, initializer=serve)


def _serve_parent(parent: int, log_level: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it: an orphan would write over the next run's files."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    claim_process()
    log.setLevel(log_level)
    cache_folder_stamps()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
