"""The model's folder while training: guarded against overwriting, and resumable."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from signtok.core.errors import SigntokError
from signtok.core.files import digest, write_json
from signtok.engine.loop import Budget, Plan
from signtok.engine.team import team

UNFINISHED = "signtok-checkpoints"  # Deleted at the end, so it must be no name that a user would choose.


@dataclass(frozen=True)
class Workspace:
    model_folder: Path
    overwrite: bool
    card: str  # The file that marks the model as finished.

    @property
    def folder(self) -> Path:
        return self.model_folder / UNFINISHED

    def check(self) -> None:
        out = self.model_folder
        if out.is_file():
            raise SigntokError(f"{out} is a file, and a model is a folder. Give -o another name.")
        if not out.exists() or self.overwrite:
            return
        if (out / self.card).exists():
            raise SigntokError(f"{out} already holds a model. Give -o another folder, or add --overwrite.")
        if not self.folder.exists() and any(path.name[0] != "." for path in out.iterdir()):
            raise SigntokError(f"{out} holds other files. Give -o a new or empty folder, or add --overwrite.")

    @contextmanager
    def held(self) -> Iterator[None]:
        """One run at a time. The checkpoints go only when the block succeeds."""
        if not team().leads:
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

    def plan(self, identity: str, make: Callable[[], Plan]) -> Plan:
        """The interrupted run's plan, if it had the same data and settings; else a new one."""
        return team().leaders(lambda: self._plan(digest(identity, team().size), make))

    def _plan(self, identity: str, make: Callable[[], Plan]) -> Plan:
        path = self.folder / "plan.json"
        with suppress(FileNotFoundError):
            saved = json.loads(path.read_bytes())
            if saved["identity"] == identity:
                return Plan(saved["members"], Budget(**saved["budget"]))
        if any(self.folder.glob("*.checkpoint.safetensors")) and not self.overwrite:
            raise SigntokError(
                f"{self.model_folder} holds an unfinished run with other data or settings. "
                "Repeat that run's command to finish it, or add --overwrite to start again."
            )
        for stale in self.folder.glob("[0-9]*"):
            stale.unlink()
        plan = make()
        write_json(path, {"identity": identity, **asdict(plan)})
        return plan
