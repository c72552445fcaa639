"""The model's folder while training: guarded against overwriting, and resumable."""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from signtok.core import SigntokError, check_outputs, digest, write_json
from signtok.core.folders import files_in
from signtok.core.outputs import INCOMING, atomic_files, located
from signtok.trainer.curves import PLOT, POINTS
from signtok.trainer.distributed import distributed_context
from signtok.trainer.task import Budget, Plan

UNFINISHED = "signtok-checkpoints"  # Deleted at the end, so it must be no name that a user would choose.
PLAN = "plan.json"


class OtherRun(SigntokError):
    """The unfinished run had other data or settings."""


@dataclass(frozen=True)
class Workspace:
    model_folder: Path
    overwrite: bool
    files: Sequence[str]  # Patterns of the model's files. The first marks it as finished.
    inputs: Sequence[str | Path | None] = ()
    only_resumes: bool = False  # Whether another run's plan raises `OtherRun`, whatever `overwrite` says.

    @property
    def folder(self) -> Path:
        return self.model_folder / UNFINISHED

    def stage(self, name: str) -> Workspace:
        """For `Task.stage`. It lies within this one, and under its lock."""
        return replace(self, model_folder=self.folder / name) if name else self

    def check(self) -> None:
        out = self.model_folder
        if out.is_file():
            raise SigntokError(f"{out} is a file, and a model is a folder. Give -o another name.")
        if link := next(filter(Path.is_symlink, (self.folder, out / INCOMING)), None):
            raise SigntokError(
                f"{link} is a link, and may lead anywhere. Remove it, or give -o another folder."
            )
        if out.exists() and not self.overwrite:
            remedy = "Give -o a new or empty folder, or add --overwrite."
            if located(out, self.files[0]).exists():
                raise SigntokError(f"{out} already holds a model. {remedy}")
            if not self.folder.exists() and any(path.name[0] != "." for path in out.iterdir()):
                raise SigntokError(f"{out} holds other files. {remedy}")
        check_outputs(dict.fromkeys([out / self.files[0], *self._replaced()]), self.inputs, self.overwrite)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One run at a time. The checkpoints go only when the block succeeds."""
        if not distributed_context().is_main_process:
            yield
            return
        self.check()
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / "lock").acquire(timeout=0)
        except Timeout as error:
            raise SigntokError(
                f"Another run is training into {self.model_folder}. Wait, or use another folder."
            ) from error
        with lock:
            yield
        shutil.rmtree(self.folder)

    @contextmanager
    def saving(self) -> Iterator[Path]:
        """Yield a folder for the model's files, which then take the old model's place all together."""
        self.check()
        old = {file.name for file in self._replaced()}
        with atomic_files(self.model_folder, self.files[0], self.folder / "saving") as scratch:
            yield scratch
            new = {file.name for file in scratch.iterdir()}
        for name in old - new if self.files[0] in old else ():  # What only the old model had.
            (self.model_folder / name).unlink(missing_ok=True)

    def holds_format_1(self) -> bool:
        """Whether the unfinished run's plan is one without `content`."""
        return any("content" not in json.loads(path.read_bytes()) for path in self.folder.rglob(PLAN))

    def plan(self, identity: str, content: str, make: Callable[[], Plan]) -> Plan:
        """The interrupted run's plan, if it had the same data and settings; else a new one."""
        context = distributed_context()
        plan = context.broadcast(lambda: self._plan(digest(identity, context.size), content, make))
        if plan is None:
            raise OtherRun(
                f"{self.model_folder} holds an unfinished run with other data or settings. "
                "Repeat that run's command to finish it, or add --overwrite to start again."
            )
        return plan

    def _replaced(self) -> list[Path]:
        return files_in(self.model_folder, (*self.files, POINTS, PLOT))

    def _plan(self, identity: str, content: str, make: Callable[[], Plan]) -> Plan | None:
        path = self.folder / PLAN
        with suppress(FileNotFoundError):
            saved = json.loads(path.read_bytes())
            if saved["identity"] == identity and saved.get("content", content) == content:
                return Plan(saved["members"], Budget(**saved["budget"]))
            if self.only_resumes:
                return None
        if any(self.folder.glob("*.checkpoint.safetensors")) and not self.overwrite:
            return None
        for stale in self.folder.glob("[0-9]*"):
            stale.unlink()
        plan = make()
        write_json(path, {"identity": identity, "content": content, **asdict(plan)}, overwrite=True)
        return plan
