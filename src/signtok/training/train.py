"""From a corpus to a finished model."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from signtok.config.reading import with_defaults
from signtok.config.settings import Settings
from signtok.core import CorpusLike
from signtok.corpora.corpus import corpus_files
from signtok.matching.features import can_describe
from signtok.model.folder import FILES
from signtok.model.model import Pipeline
from signtok.trainer.run import run_training
from signtok.trainer.task import Task
from signtok.trainer.workspace import OtherRun, Workspace
from signtok.training import format_1
from signtok.training.data import prepare_data
from signtok.training.finetune import FineTuningTask, with_base_settings
from signtok.training.recognition_task import RecognitionTask
from signtok.training.single_sign_task import SingleSignTask
from signtok.training.translation_task import TranslationTask


def train_model(
    corpus: CorpusLike,
    out: Path,
    settings: Settings,
    overwrite: bool,
    base: Pipeline | None,
    config: str | Path | None,
) -> dict[str, Any]:
    """Returns the dev scores and `resumed_from_step`. With `base`, that model is fine-tuned."""
    named = [path for one in settings.tokenizers for path in one.paths]
    inputs = [config, *corpus_files(corpus, []), *named, *(base.files if base else [])]
    workspace = Workspace(out, overwrite, FILES, inputs)
    prepare = partial(_first_task, corpus, with_base_settings(settings, base) if base else settings, base)
    if workspace.holds_format_1():
        with suppress(OtherRun):
            resuming = replace(workspace, only_resumes=True)
            return run_training(resuming, settings.training.device, partial(prepare, as_format_1=True))
    return run_training(workspace, settings.training.device, prepare)


def _first_task(
    corpus: CorpusLike, settings: Settings, base: Pipeline | None, as_format_1: bool = False
) -> Task:
    data = prepare_data(corpus, settings, base, as_format_1)
    if base:
        return (SingleSignTask if base.signs else FineTuningTask).of_base(base, data, settings)
    if data.single_signs:
        settings = with_defaults(settings, {"text": {"unit": "word", "single_signs": True}})
        if can_describe(data.train[0].tokens.spans) and not data.needs_recognizer:
            return SingleSignTask.of(data, settings)
    if as_format_1:
        settings = format_1.with_text_defaults(settings, [example.text for example in data.train])
    task = (RecognitionTask if data.needs_recognizer else TranslationTask).of(data, settings)
    return replace(task, source=format_1.with_every_span_mirrored(task.source)) if as_format_1 else task
