"""The runs of a grid. Each has a folder named after all that decides it, so none is stale or done twice."""

import json
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from signtok.api.handshapes import handshape_evaluate, handshape_refine, handshape_train
from signtok.api.models import load, train
from signtok.backbones import handshape_folder
from signtok.config.reading import Tree, read_settings
from signtok.core import CorpusSource, SigntokError, log, write_json
from signtok.core.outputs import located
from signtok.experiments.recipe import Step
from signtok.model.folder import CONFIG
from signtok.training.data import prepare_data

Result = dict[str, Any]


def folder_name(name: str, identity: str) -> str:
    return f"{re.sub(r'[^a-z0-9]+', '-', name.lower()).strip('-')[:40]}-{identity[:8]}"


@dataclass(frozen=True, kw_only=True)
class Job(ABC):
    title: str
    folder: Path
    corpus: CorpusSource
    settings: Tree
    result_name: str = "result.json"
    needs: list[str] = field(default_factory=list)  # Inputs and steps, by name.
    lacks: list[str] = field(default_factory=list)  # What must be supplied before it can run.

    def saved(self) -> Result | None:
        try:
            return json.loads((self.folder / self.result_name).read_bytes())
        except OSError, ValueError:
            return None

    def run(self) -> Result:
        """The result, or under `error` why there is none. A failed run is tried again next time."""
        log.info("== %s", self.title)
        try:
            result = self._work() | {"seconds": self._seconds()}
            write_json(self.folder / self.result_name, result, overwrite=True)
        except Exception as error:  # One row's fault, even a fault of signtok's, must not cost the others.
            is_expected = isinstance(error, SigntokError | OSError)
            reason = str(error) if is_expected else f"{type(error).__name__}: {error}"
            log.warning("%s failed. %s", self.title, reason)
            return {"error": reason}
        return result

    @abstractmethod
    def _work(self) -> Result: ...

    def _seconds(self) -> dict[str, float]:
        with suppress(OSError, ValueError):
            return json.loads((self.folder / "seconds.json").read_bytes())
        return {}

    @contextmanager
    def _timed(self, part: str) -> Iterator[None]:
        """Adds to what earlier, interrupted attempts took."""
        began = time.monotonic()
        try:
            yield
        finally:
            seconds = self._seconds()
            seconds[part] = seconds.get(part, 0) + time.monotonic() - began
            write_json(self.folder / "seconds.json", seconds, overwrite=True)


@dataclass(frozen=True, kw_only=True)
class StepJob(Job):
    step: Step

    @property
    def network(self) -> Path:
        return self.folder / "network"

    def _work(self) -> Result:
        step, network, settings = self.step, self.network, self.settings
        if not located(network, handshape_folder.CONFIG).is_file():
            with self._timed("training"):
                if step.refine:
                    handshape_refine(
                        self._corpus(step.refine), network, column=step.column, settings=settings
                    )
                else:
                    target = step.adapt_to and self._corpus(step.adapt_to)
                    handshape_train(step.train, network, also=step.also, adapt_to=target, settings=settings)
        return {"scores": handshape_evaluate(network, step.evaluate) if step.evaluate else {}}

    def _corpus(self, path: str) -> CorpusSource:
        """The grid's own corpus keeps the options that it was read with."""
        return self.corpus if Path(path) == self.corpus.path else CorpusSource(Path(path))


@dataclass(frozen=True, kw_only=True)
class RowJob(Job):
    split: str
    convention: str

    def _work(self) -> Result:
        model = self.folder / "model"
        if not located(model, CONFIG).is_file():
            with self._timed("tokenizing"):
                prepare_data(self.corpus, read_settings(None, self.settings))
            with self._timed("training"):
                train(self.corpus, model, settings=self.settings)
        scores = load(model).evaluate(self.corpus, self.split, self.convention)
        return {"scores": scores, "curves": json.loads(located(model, "curves.json").read_bytes())}
