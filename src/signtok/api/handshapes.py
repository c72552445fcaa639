"""Hand-shape networks: train, refine and evaluate."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal

from signtok.backbones.handshape_folder import FILES
from signtok.config.reading import minutes_setting, read_into
from signtok.config.settings import HandshapeSettings
from signtok.core import CorpusLike, CorpusSource, SigntokError
from signtok.corpora.inputs import expanded
from signtok.handshape.evaluate import evaluate_handshapes
from signtok.handshape.refine import first_round
from signtok.handshape.train import images_task
from signtok.results import HandshapeEvaluation, HandshapeTrainResult, RefineResult
from signtok.trainer.run import run_training
from signtok.trainer.workspace import Workspace

Sets = str | Path | Iterable[str | Path]


def handshape_train(
    sets: Sets,
    out: str | Path,
    *,
    also: Sets = (),
    adapt_to: CorpusLike | None = None,
    minutes: float | None = None,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    overwrite: bool = False,
) -> HandshapeTrainResult:
    """Train on image sets that share their labels. Each set in `also` gets a head of its own.

    `adapt_to` is an image set or a corpus of videos, whose labels are never read.
    """
    if not (paths := _paths(sets)):
        raise SigntokError("There is nothing to train on. Name at least one set of images.")
    target = None if adapt_to is None else CorpusSource.of(adapt_to)
    user_settings = read_into(HandshapeSettings, config, settings, minutes_setting(minutes))
    prepare = partial(images_task, paths, _paths(also), target, user_settings)
    workspace = Workspace(Path(out), overwrite, FILES, [config, user_settings.weights])
    return HandshapeTrainResult(run_training(workspace, user_settings.training.device, prepare))


def handshape_refine(
    corpus: CorpusLike,
    out: str | Path,
    *,
    column: str = "text",
    unit: Literal["word", "char"] | None = None,
    minutes: float | None = None,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    overwrite: bool = False,
) -> RefineResult:
    """Train on videos whose `column` lists their shapes in order: one for each word, or for each letter."""
    user_settings = read_into(HandshapeSettings, config, settings, minutes_setting(minutes))
    prepare = partial(first_round, CorpusSource.of(corpus), column.lower(), unit, user_settings)
    workspace = Workspace(Path(out), overwrite, FILES, [config, user_settings.weights])
    return RefineResult(run_training(workspace, user_settings.training.device, prepare))


def handshape_evaluate(
    folder: str | Path,
    images: str | Path,
    *,
    split: str = "test",
    out: str | Path | None = None,
    overwrite: bool = False,
) -> HandshapeEvaluation:
    """Top-1 and top-5. confusion.png and mistakes.png go to `out`, by default `evaluation` in the folder."""
    own = Path(folder, "evaluation")
    if out is None and own.is_symlink():
        raise SigntokError(f"{own} is a link, and may lead anywhere. Name a folder for the pictures with -o.")
    out, overwrite = Path(out or own), overwrite or out is None
    return HandshapeEvaluation(evaluate_handshapes(Path(folder), Path(images), split, out, overwrite))


def _paths(sets: Sets) -> list[Path]:
    return [Path(one) for one in expanded(sets)]
