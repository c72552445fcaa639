"""Jobs on a Ray cluster whose nodes see the same files."""

import logging
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from signtok.core import SigntokError, log
from signtok.core.process import claim_process, environment_variable

RETRIES = 5  # Of a job whose worker or node is lost.


@dataclass(frozen=True)
class Cluster:
    ray: Any
    folder: Path  # That relative paths start from.
    environment: dict[str, str]
    proofs: tuple[Path, ...]  # Files just written, which a node sees only if their folders are shared.

    @property
    def cores(self) -> int:
        return int(self.ray.cluster_resources().get("CPU", 1))

    def run(
        self, work: Callable[[Any], Any], jobs: Sequence[Any], gpus: float = 0
    ) -> Iterator[tuple[int, Any]]:
        """Each job's index and result as it finishes. One that kills every worker gets a `SigntokError`."""
        gpus = gpus if self.ray.cluster_resources().get("GPU") else 0
        task = self.ray.remote(num_cpus=1, num_gpus=gpus, max_retries=RETRIES)(_on_node)
        shared, here = self.ray.put(work), (self.folder, self.environment, self.proofs)
        waiting = {task.remote(shared, job, *here): index for index, job in enumerate(jobs)}
        while waiting:
            self.ray.wait(list(waiting), num_returns=1)
            # Asking again for all that are ready keeps this linear in the number of jobs.
            for done in self.ray.wait(list(waiting), num_returns=len(waiting), timeout=0.2)[0]:
                try:
                    result = self.ray.get(done)
                except self.ray.exceptions.RayTaskError as error:
                    raise error.cause from error
                except self.ray.exceptions.RayError as error:
                    result = SigntokError(
                        f"its worker was lost {RETRIES + 1} times ({type(error).__name__}). "
                        "Check the nodes' memory."
                    )
                yield waiting.pop(done), result


current = ContextVar[Cluster | None]("cluster", default=None)


@contextmanager
def on_cluster(address: str | None, store: Path, weights: Path) -> Iterator[None]:
    """Within the block, work on clips and rows goes to the cluster at `address`, if one is given."""
    if address is None:
        yield
        return
    ray = _connect(address)
    shared = {"SIGNTOK_CACHE": str(store), "SIGNTOK_WEIGHTS": str(weights.absolute())}
    environment = shared | {"SIGNTOK_WORKERS": "1"}
    for folder in (store, weights):
        folder.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=store) as one, tempfile.NamedTemporaryFile(dir=weights) as other:
        token = current.set(Cluster(ray, Path.cwd(), environment, (Path(one.name), Path(other.name))))
        try:
            yield
        finally:
            current.reset(token)
            ray.shutdown()


@environment_variable("RAY_USAGE_STATS_ENABLED", "0")
def _connect(address: str) -> Any:
    try:
        import ray
    except ImportError as error:
        raise SigntokError(
            "--ray needs Ray. Install signtok with its [ray] extra and Python 3.14, on every node."
        ) from error
    log.info("Connecting to Ray at %s", address)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise SigntokError(
            f"There is no Ray cluster at {address}. Start one with 'ray start --head'."
        ) from error
    return ray


def _on_node(
    work: Callable[[Any], Any], job: Any, folder: Path, environment: dict[str, str], proofs: Sequence[Path]
) -> Any:
    for path in (folder, *proofs):
        if not path.exists():
            raise SigntokError(
                f"A node cannot see {path.parent if path in proofs else path}. Put the working folder, "
                "SIGNTOK_CACHE and SIGNTOK_WEIGHTS on a disk that every node mounts at the same path."
            )
    claim_process()
    os.chdir(folder)
    os.environ.update(environment)
    return work(job)
