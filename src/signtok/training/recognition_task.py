"""Sign to gloss to text: first train a recognizer, then hand what it reads to the translator."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from torch import Tensor

from signtok.config.reading import with_defaults
from signtok.config.settings import Settings
from signtok.core import digest
from signtok.encoders.batch import InputFormat
from signtok.encoders.recognizer import Recognizer, RecognizerConfig
from signtok.metrics import quick_score
from signtok.model.folder import RECOGNIZER
from signtok.tokenizers.glosses import Glosses
from signtok.trainer.distributed import distributed_context
from signtok.trainer.task import Budget, Plan
from signtok.training import format_1
from signtok.training.data import Data
from signtok.training.defaults import SPELLING, complete_settings, useful_epochs
from signtok.training.example import Example
from signtok.training.losses import ctc_loss
from signtok.training.task import SequenceTask
from signtok.training.translation_task import TranslationTask

TIME_SHARE = 0.6  # Of the minutes.
FOR_ANY_NETWORK = {"seed", "device", "precision", "minutes", "epochs"}


class RecognitionTask(SequenceTask):
    stage = "recognizer"

    @classmethod
    def of(cls, data: Data, user_settings: Settings) -> RecognitionTask:
        """Settings of the translator's shape, and presets, are not meant for the recognizer."""
        given, has_preset = user_settings.training.model_dump(exclude_unset=True), bool(user_settings.preset)
        training = {name: value for name, value in given.items() if name in FOR_ANY_NETWORK or not has_preset}
        own = Settings.model_validate({"text": {"unit": "word"}, "training": training})
        if not has_preset:
            own = own.model_copy(update={"augment": user_settings.augment})
        # CTC cannot guess a gloss from its neighbours, so none may be erased.
        gentle = {name: value for name, value in SPELLING.items() if name.startswith("augment.")}
        mirror = data.tokenizer.settings.mirror
        own = with_defaults(own, gentle | {"translator.conv_blocks": 4, "tokenizer.mirror": mirror})
        settings, vocabulary = complete_settings(own, [Example(one.tokens, one.gloss) for one in data.train])
        source = InputFormat.of(data.train[0].tokens.spans, None, settings)
        return cls(data, source, vocabulary, settings, user_settings)

    def target_of(self, example: Example) -> str:
        return example.gloss

    def identity(self) -> tuple[str, str]:
        return digest(self.data.sample_fingerprint(), format_1.as_planned(self.settings)), self.data.content()

    def plan(self) -> Plan:
        training, spent = self.training, time.monotonic() - self.data.ready_at
        useful = useful_epochs(len(self.batches(np.random.default_rng(0))), framed=True)
        seconds = training.minutes and 60 * training.minutes * TIME_SHARE - spent
        epochs = training.epochs or (None if training.steps else useful)
        return Plan(1, Budget(epochs, training.steps, seconds))

    def describe(self, plan: Plan) -> str:
        return f"Training a recognizer of {len(self.vocabulary.units)} glosses"

    def name(self, member: int) -> str:
        return "Recognizer"

    def seed(self, member: int) -> Sequence[int]:
        return [self.training.seed]

    def build(self, member: int) -> Recognizer:
        shape, glosses = self.settings.translator, list(self.vocabulary.units)
        config = RecognizerConfig(
            shape=shape, spans=self.source.spans, glosses=glosses, may_mirror=self.source.may_mirror
        )
        recognizer = Recognizer(config)
        recognizer.standardize_by(self.sample())
        return recognizer

    def loss(
        self, network: Recognizer, batch: np.ndarray, rng: np.random.Generator, progress: float
    ) -> Tensor:
        clips, sentences, lengths = self.collate(batch, rng, network.ctc.weight.device)
        memory, blank = network(clips), self.vocabulary.special.pad
        loss = ctc_loss(network.ctc(memory.states), memory.lengths, sentences[:, 1:], lengths, blank)
        return loss / self.weight(batch)

    def validate(self, network: Recognizer) -> dict[str, float]:
        clips = self.curve_clips
        glosses = [network.read(one.tokens) for one in clips]
        return {"dev_wer": quick_score("gloss_wer", glosses, [one.gloss for one in clips])} if clips else {}

    def following(self, networks: Sequence[Recognizer], folder: Path) -> TranslationTask:
        """Translation, of the clips as the recognizer reads them."""
        data, path, context = self.data, folder / RECOGNIZER, distributed_context()
        with context.main_process_first():
            if context.is_main_process:
                networks[0].save(path)
        files = {**data.tokenizer.files, "recognizer": path}
        glosses = Glosses(data.tokenizer.settings, self.device.type, files)
        train = [replace(one, tokens=glosses.read(one.tokens)) for one in data.train]
        dev = [replace(one, tokens=glosses.read(one.tokens)) for one in data.all_dev]
        data = replace(data, train=train, all_dev=dev, tokenizer=glosses)
        if data.dev:
            read = [" ".join(one.tokens.values) for one in data.dev]
            expected = [one.gloss for one in data.dev]
            data = replace(data, recognizer_scores={"gloss_wer": quick_score("gloss_wer", read, expected)})
        return TranslationTask.of(data, self.user_settings)
