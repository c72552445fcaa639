"""Go on training a finished model, on a few clips of a new signer or topic."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from signtok.config.reading import with_defaults
from signtok.config.settings import Settings
from signtok.core import SigntokError, log
from signtok.model.model import Pipeline
from signtok.model.translator import Translator, build_translator
from signtok.trainer.task import Budget, Plan, Status
from signtok.training.data import Data
from signtok.training.defaults import batch_size, max_units
from signtok.training.signs_in_order import SignsInOrder
from signtok.training.translation_task import TranslationTask

LEARNING_RATE_SHARE = 0.2  # Of the default.
EPOCHS, MIN_STEPS = 15, 120
ADJUSTABLE = {"dropout", "feature_dropout"}  # What weights do not depend on.


def with_base_settings(user_settings: Settings, base: Pipeline) -> Settings:
    """The base's tokenizer and network, which cannot change, with what else the user has set."""
    old, new = base.config.settings.model_dump(), user_settings.model_dump(exclude_unset=True)
    fixed = [
        f"{section}.{name}"
        for section in ("text", "translator")
        for name, value in new.get(section, {}).items()
        if name not in ADJUSTABLE and value != old[section][name]
    ]
    fixed += [name for name in ("preset", "tokenizer") if name in new]
    if (
        "members" in new.get("training", {})
        and user_settings.training.members != base.config.settings.training.members
    ):
        fixed.append("training.members")
    if fixed:
        raise SigntokError(
            f"With --from, the first model decides {', '.join(fixed)}. Leave that out, or train anew."
        )
    inherited = {name: old[name] for name in ("tokenizer", "text", "translator", "augment")}
    return with_defaults(user_settings, inherited)


class FineTuningTask(TranslationTask):
    @classmethod
    def of_base(cls, base: Pipeline, data: Data, user_settings: Settings) -> FineTuningTask:
        assert base.ensemble is not None
        old, source = base.config.settings, base.ensemble.source
        sentences = [example.text for example in data.train]
        vocabulary = base.ensemble.vocabulary.extended(sentences)
        if source.symbols:
            symbols = source.symbols.extended(" ".join(example.tokens.values) for example in data.train)
            source = replace(source, symbols=symbols)
        log.info("Fine-tuning, with %d new units of text", len(vocabulary) - len(base.ensemble.vocabulary))

        longest = max(len(vocabulary.encode(sentence)) for sentence in sentences)
        batch_clips = max(4, batch_size(len(sentences), 1))
        learning_rate = LEARNING_RATE_SHARE * Settings().training.learning_rate
        defaults = {
            "training": old.training.model_dump(exclude={"minutes", "epochs", "steps", "seed", "device"}),
            "training.learning_rate": min(old.training.learning_rate, learning_rate),
            "training.batch_clips": batch_clips,
            # Every search setting is set, so none is chosen again on the few new dev clips.
            "search": old.search.model_dump(),
            "search.max_units": max(old.search.max_units, max_units(longest)),
        }
        if not (user_settings.training.epochs or user_settings.training.steps):
            defaults["training.steps"] = max(MIN_STEPS, EPOCHS * math.ceil(len(sentences) / batch_clips))
        settings = with_defaults(user_settings, defaults)
        in_order = None
        if word_models := base.ensemble.word_models:
            in_order = SignsInOrder.fit(data.train, vocabulary, source.may_mirror, word_models)
        return cls(data, source, vocabulary, settings, settings, base, in_order)

    def workers(self, members: int) -> int:
        """These runs are too short to repay new processes."""
        return 1

    def members(self, plan: Plan) -> dict[int, Budget]:
        """The plan's seconds are for members that are trained side by side."""
        rounds, seconds = math.ceil(plan.members / super().workers(plan.members)), plan.budget.seconds
        each = replace(plan.budget, seconds=seconds and seconds * rounds / plan.members)
        return dict.fromkeys(range(plan.members), each)

    def build(self, member: int) -> Translator:
        """The base's member, with new rows at the end of each table for new units and symbols."""
        assert self.base is not None
        assert self.base.ensemble is not None
        translator = build_translator(self.settings.translator, self.source, self.vocabulary)
        weights = translator.state_dict()
        for name, old in self.base.ensemble.members[member].state_dict().items():
            (weights[name][: len(old)] if old.ndim else weights[name]).copy_(old)
        return translator

    def save(
        self, networks: Sequence[Translator], statuses: Sequence[Status], folder: Path
    ) -> dict[str, Any]:
        """Weights go part of the way back to the base's (Wortsman et al. 2022), so that less is forgotten.

        The more of the base's units the new text lacks, the further they go: at most halfway.
        """
        assert self.base is not None
        assert self.base.ensemble is not None
        old_units = self.base.ensemble.vocabulary.numbers(self.base.ensemble.vocabulary.units)
        shown = len(set(old_units).intersection(unit for target in self.targets for unit in target))
        share = (1 - (shown / len(old_units)) ** 2) / 2
        for network, first in zip(networks, self.base.ensemble.members, strict=True):
            # Tied weights are listed once.
            for new, old in zip(network.parameters(), first.parameters(), strict=True):
                new.detach()[: len(old)].lerp_(old.detach().to(new.device), share)
        return super().save(networks, statuses, folder)
