"""Go on training a finished model, on a few clips of a new signer or topic."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from signtok.config.reading import with_defaults
from signtok.config.settings import Settings
from signtok.core.errors import SigntokError
from signtok.core.messages import log
from signtok.decoders import Translator, build_translator
from signtok.model.ensemble import Ensemble
from signtok.model.model import Pipeline
from signtok.trainer.loop import Plan
from signtok.training.data import Data
from signtok.training.defaults import choose_metric
from signtok.training.members import Member, train_members
from signtok.training.plan import workers_for
from signtok.training.task import TranslationTask

RATE_SHARE = 0.2  # Of the default learning rate.
EPOCHS, MIN_STEPS = 15, 120
ADJUSTABLE = {"dropout", "feature_dropout"}  # What weights do not depend on.


@dataclass(frozen=True)
class FineTuningTask(TranslationTask):
    base: Ensemble
    member: int = 0

    def build(self) -> Translator:
        """The base's member, with new rows at the end of each table for new units and symbols."""
        translator = build_translator(self.settings.translator, self.source, len(self.vocabulary))
        weights = translator.state_dict()
        for name, old in self.base.members[self.member].state_dict().items():
            (weights[name][: len(old)] if old.ndim else weights[name]).copy_(old)
        return translator

    def ensemble(self, members: Sequence[Translator], with_ngrams: bool = False) -> Ensemble:
        ensemble = super().ensemble(members, with_ngrams)
        if ensemble.ngrams and self.base.ngrams:
            return replace(ensemble, ngrams=ensemble.ngrams.joined(self.base.ngrams))
        return ensemble


@dataclass(frozen=True)
class FineTuning:
    """The steps in which fine-tuning differs from training."""

    base: Pipeline

    def settings(self, asked: Settings) -> Settings:
        """The base's tokenizer and network, which cannot change, with what else the user asked for."""
        old, new = self.base.config.settings.model_dump(), asked.model_dump(exclude_unset=True)
        fixed = [
            f"{section}.{name}"
            for section in ("text", "translator")
            for name, value in new.get(section, {}).items()
            if name not in ADJUSTABLE and value != old[section][name]
        ]
        fixed += [name for name in ("preset", "tokenizer") if name in new]
        if "members" in new.get("training", {}) and asked.training.members != len(self.base.ensemble.members):
            fixed.append("training.members")
        if fixed:
            raise SigntokError(
                f"With --from, the first model decides {', '.join(fixed)}. Leave that out, or train anew."
            )
        return with_defaults(
            asked, {name: old[name] for name in ("tokenizer", "text", "translator", "augment")}
        )

    def task(self, data: Data, asked: Settings) -> FineTuningTask:
        base, old = self.base.ensemble, self.base.config.settings
        if data.train[0].tokens.spans != base.source.spans:
            raise SigntokError(
                "These clips have another number of values a step than the first model's. "
                "Make all arrays with one extractor."
            )
        sentences = [example.text for example in data.train]
        vocabulary, symbols = base.vocabulary.extended(sentences), base.source.symbols
        if symbols:
            symbols = symbols.extended(" ".join(example.tokens.values) for example in data.train)
        log.info("Fine-tuning, with %d new units of text", len(vocabulary) - len(base.vocabulary))

        longest = max(len(vocabulary.encode(sentence)) for sentence in sentences)
        batch_clips = max(4, round(math.sqrt(len(sentences))))
        defaults = {
            "training": old.training.model_dump(exclude={"minutes", "epochs", "steps", "seed", "device"}),
            "training.learning_rate": min(
                old.training.learning_rate, RATE_SHARE * Settings().training.learning_rate
            ),
            "training.batch_clips": batch_clips,
            # Every search setting is set, so none is chosen again on the few new dev clips.
            "search": old.search.model_dump(),
            "search.max_units": min(max(old.search.max_units, int(1.5 * longest) + 5), 10_000),
        }
        if not (asked.training.epochs or asked.training.steps):
            defaults["training.steps"] = max(MIN_STEPS, EPOCHS * math.ceil(len(sentences) / batch_clips))
        return FineTuningTask(
            data.train,
            data.dev,
            replace(base.source, symbols=symbols),
            vocabulary,
            with_defaults(asked, defaults),
            choose_metric(sentences, vocabulary.unit),
            base,
        )

    def train_members(
        self, task: TranslationTask, plan: Plan, members: list[Member], device: torch.device
    ) -> list[Translator]:
        """One after another, each from its own weights. These runs are too short to repay new processes."""
        assert isinstance(task, FineTuningTask)
        rounds, seconds = math.ceil(len(members) / workers_for(len(members), device)), plan.budget.seconds
        each = Plan(1, replace(plan.budget, seconds=seconds and seconds * rounds / len(members)))
        runs = [train_members(replace(task, member=one.number), each, [one], device) for one in members]
        return [translator for run in runs for translator in run]
