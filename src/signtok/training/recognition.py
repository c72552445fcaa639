"""Sign to gloss to text: first train a recognizer, then hand what it reads to the translator."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from signtok.config.reading import with_defaults
from signtok.config.settings import Settings, TextSettings
from signtok.core.files import digest
from signtok.core.messages import log
from signtok.encoders.batch import InputFormat
from signtok.encoders.recognizer import Facts, Recognizer
from signtok.metrics import quick_score
from signtok.runtime.devices import cpu_threads
from signtok.tokenizers import build_tokenizer
from signtok.tokenizers.glosses import Glosses
from signtok.trainer.distributed import distributed_context
from signtok.trainer.loop import Budget, Plan, Trainer, saved_status
from signtok.trainer.showing import shown
from signtok.trainer.workspace import Workspace
from signtok.training.data import Data
from signtok.training.defaults import SPELLING, complete_settings, useful_epochs
from signtok.training.losses import ctc_loss
from signtok.training.plan import threads_for
from signtok.training.task import Example, TranslationTask

TIME_SHARE = 0.6  # Of the minutes.


@dataclass(frozen=True)
class RecognitionTask(TranslationTask):
    """Its examples have glosses for their text."""

    def loss(self, recognizer: Any, batch: np.ndarray, rng: np.random.Generator) -> Tensor:
        device = recognizer.ctc.weight.device
        source, sentences, lengths = self.collate(batch, rng, device)
        scores, steps = recognizer(source)
        return ctc_loss(scores, steps, torch.from_numpy(sentences[:, 1:]).to(device), lengths) / self.weight(
            batch
        )

    def validate(self, recognizer: Any) -> dict[str, float]:
        clips = self.curve_clips
        glosses = [recognizer.read(one.tokens) for one in clips]
        return {"dev_wer": quick_score("gloss_wer", glosses, [one.text for one in clips])} if clips else {}


def through_recognizer(
    data: Data, asked: Settings, workspace: Workspace, device: torch.device
) -> tuple[Data, dict[str, Any]]:
    """The data as a trained recognizer reads it; and its `gloss_wer` and `resumed_from_step`."""
    began, task = time.monotonic(), _task(data, asked)
    training = task.settings.training
    own = replace(workspace, model_folder=workspace.folder / "recognizer")
    own.folder.mkdir(parents=True, exist_ok=True)
    useful = useful_epochs(len(task.batches(np.random.default_rng(0))), framed=True)
    seconds = training.minutes and 60 * training.minutes * TIME_SHARE - (time.monotonic() - began)
    budget = Budget(training.epochs or (None if training.steps else useful), training.steps, seconds)
    budget = own.plan(
        digest(data.sample_fingerprint(), task.settings.model_dump()), data.content(), lambda: Plan(1, budget)
    ).budget
    checkpoint, path = own.folder / "0.checkpoint.safetensors", own.folder / "recognizer.safetensors"
    result = {"resumed_from_step": saved_status(checkpoint).step}

    log.info("Training a recognizer of %d glosses", len(task.vocabulary.units))
    torch.manual_seed(training.seed)
    facts = Facts(
        shape=task.settings.translator, spans=task.source.spans, glosses=list(task.vocabulary.units)
    )
    recognizer = Recognizer(facts)
    recognizer.front.standardize_by(task.sample())
    trainer = Trainer(recognizer.to(device), [recognizer.ctc.weight], training, [training.seed])
    with shown("Recognizer") as report, cpu_threads(threads_for(task)):
        recognizer.load_state_dict(trainer.fit(task, budget, checkpoint, report).state_dict())
    with distributed_context().main_process_first():
        if distributed_context().is_main_process:
            recognizer.save(path)

    tokenizers = [data.tokenizers[0].model_copy(update={"recognizer": str(path)})]
    glosses = build_tokenizer(tokenizers, device.type)
    assert isinstance(glosses, Glosses)
    train, dev = (
        [replace(one, tokens=glosses.read(one.tokens)) for one in part] for part in (data.train, data.all_dev)
    )
    data = replace(data, train=train, all_dev=dev, tokenizers=tokenizers, fingerprint=glosses.fingerprint)
    dev = data.dev
    read = [" ".join(one.tokens.values) for one in dev]
    return data, result | (
        {"gloss_wer": quick_score("gloss_wer", read, [one.gloss for one in dev])} if dev else {}
    )


def _task(data: Data, asked: Settings) -> RecognitionTask:
    """Settings of the translator's shape, and presets, are not meant for the recognizer."""
    train, dev = ([Example(one.tokens, one.gloss) for one in part] for part in (data.train, data.dev))
    given = asked.training.model_dump(exclude_unset=True)
    kept = {"seed", "device", "precision", "minutes", "epochs"}
    training = {name: value for name, value in given.items() if name in kept or not asked.preset}
    own = Settings.model_validate({"text": TextSettings(unit="word"), "training": training})
    if not asked.preset:
        own = own.model_copy(update={"augment": asked.augment})
    # CTC cannot guess a gloss from its neighbours, so none may be erased.
    gentle = {name: value for name, value in SPELLING.items() if name.startswith("augment.")}
    settings, vocabulary = complete_settings(
        with_defaults(own, gentle | {"translator.conv_blocks": 4}), train
    )
    return RecognitionTask(train, dev, InputFormat(train[0].tokens.spans), vocabulary, settings, "wer")
