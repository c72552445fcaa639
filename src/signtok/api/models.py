"""Training and loading."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from signtok.core.config import read_settings
from signtok.core.source import CorpusLike
from signtok.core.stamps import folder_stamps_held
from signtok.model.model import Model

__all__ = ["Model", "load", "train"]


@folder_stamps_held()
def train(
    corpus: CorpusLike,
    out: str | Path,
    *,
    minutes: float | None = None,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    base: str | Path | None = None,
) -> dict[str, Any]:
    """Train a model into the folder `out`, or finish an interrupted run there.

    `settings`, such as {"training.epochs": 20}, win over the YAML file `config`.
    `base` is the folder of a model to fine-tune, which `--from` names on the command line.
    Returns the dev scores and `resumed_from_step`.
    """
    asked = read_settings(config, settings, None if minutes is None else {"training.minutes": minutes})
    from signtok.training.run import train_model  # Translating should not wait for this import.

    first = None if base is None else load(base, device=asked.training.device)
    return train_model(corpus, Path(out), asked, overwrite, first, config)


def load(folder: str | Path, *, device: str | None = None) -> Model:
    """Open a model that `train` wrote. `device` is "auto", "cpu" or "cuda", as in `training.device`."""
    return Model.load(folder, device)
