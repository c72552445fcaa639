"""Translation as a task: its loss, its dev scores, and the model that it saves."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from signtok.config.reading import with_defaults, with_tokenizers
from signtok.config.settings import SearchSettings, Settings
from signtok.core import digest, file_digest, log
from signtok.core.messages import duration_text
from signtok.core.outputs import located
from signtok.core.tokens import Parts
from signtok.encoders.batch import InputFormat
from signtok.metrics.scores import blind_guess, quick_score, score_texts
from signtok.model.confidence import IN_ORDER_CALIBRATION, Calibration
from signtok.model.ensemble import Ensemble
from signtok.model.folder import TEMPLATES, WEIGHTS, ModelConfig, save_folder, without_paths
from signtok.model.migrations import migrate_checkpoint
from signtok.model.model import Pipeline
from signtok.model.translator import Translator, build_translator
from signtok.runtime.devices import fast_dtype
from signtok.search.ngram import NgramModel
from signtok.segmentation.pauses import longest_sentence
from signtok.text.vocabulary import Vocabulary
from signtok.trainer.task import Plan, Status
from signtok.training import format_1
from signtok.training.calibration import calibrate, with_ood_detector
from signtok.training.data import Data
from signtok.training.defaults import IN_ORDER, MIN_STEPS, SPLICED_STEPS, choose_metric, complete_settings
from signtok.training.example import Example
from signtok.training.losses import ctc_loss, unit_loss
from signtok.training.plan import make_plan, workers_for
from signtok.training.signs_in_order import SignsInOrder, signs_in_order
from signtok.training.task import SequenceTask
from signtok.training.tuning import tune_search

LOSS_CLIPS = 16
MIN_GAIN, MIN_LOSS_GAIN = 0.5, 0.02  # In points of the score, and in nats a unit. Less is no improvement.


@dataclass(frozen=True)
class TranslationTask(SequenceTask):
    base: Pipeline | None = None  # The model that is being fine-tuned.
    in_order: SignsInOrder | None = None  # Where the text names the signs in order.

    @classmethod
    def of(cls, data: Data, user_settings: Settings) -> TranslationTask:
        user_settings = with_tokenizers(user_settings, [one.settings for one in data.tokenizer.members])
        settings, vocabulary = complete_settings(user_settings, data.train)
        spans, symbols = data.train[0].tokens.spans, None
        if spans[0].kind == "symbols":
            symbols = Vocabulary.learn((" ".join(example.tokens.values) for example in data.train), "word")
        may_mirror = settings.tokenizers[0].mirror
        if in_order := signs_in_order(data.train, vocabulary, may_mirror, user_settings.search):
            settings, _ = complete_settings(with_defaults(user_settings, IN_ORDER), data.train)
        source = InputFormat.of(spans, symbols, settings)
        return cls(data, source, vocabulary, settings, user_settings, None, in_order)

    def identity(self) -> tuple[str, str]:
        data, base = self.data, self.base
        starts = [located(base.folder, TEMPLATES if base.signs else WEIGHTS)] if base else []
        if self.source.pictures and not base:
            starts = [data.tokenizer.find_weights()]
        settings = format_1.as_planned(without_paths(self.settings))
        identity = digest(data.sample_fingerprint(), settings, base and format_1.base_as_planned(base))
        return identity, digest(data.content(), list(map(file_digest, starts)))

    def plan(self) -> Plan:
        return make_plan(self, SPLICED_STEPS if self.settings.augment.splice else MIN_STEPS)

    def workers(self, members: int) -> int:
        return workers_for(members, self.device)

    def describe(self, plan: Plan) -> str:
        shape, budget = self.settings.translator, plan.budget
        limits = [
            budget.seconds and duration_text(budget.seconds),
            budget.epochs and f"{budget.epochs:g} epochs",
            budget.steps and f"{budget.steps} steps",
        ]
        precision = str(fast_dtype(self.device, self.training.precision)).removeprefix("torch.")
        return (
            f"Training {plan.members} × {shape.kind} (width {shape.width}, {len(self.vocabulary.units)} "
            f"{self.vocabulary.unit} units) on {self.device.type} in {precision}, "
            f"each for up to {' or '.join(str(limit) for limit in limits if limit)}"
        )

    def build(self, member: int) -> Translator:
        translator = build_translator(self.settings.translator, self.source, self.vocabulary)
        translator.encoder.standardize_by(self.sample())
        return translator

    def migrate(self, checkpoint: dict[str, Tensor], network: nn.Module) -> dict[str, Tensor]:
        migrate_checkpoint(checkpoint, network, self.training)
        return checkpoint

    def drawn(self, index: int, rng: np.random.Generator) -> tuple[Parts, list[int]]:
        noise = self.settings.augment
        is_spliced = noise.enabled and noise.splice and rng.random() < noise.splice
        if is_spliced and self.in_order and (new := self.in_order.spliced(index, rng)):
            return self.source.parts(new[0]), new[1]
        return super().drawn(index, rng)

    def loss(
        self, network: Translator, batch: np.ndarray, rng: np.random.Generator, progress: float
    ) -> Tensor:
        noise, special = self.settings.augment, self.vocabulary.special
        clips, sentences, lengths = self.collate(batch, rng, network.device)
        inputs, targets = sentences[:, :-1], sentences[:, 1:]
        if noise.enabled:
            masked = torch.from_numpy(rng.random(inputs.shape) < noise.unit_mask).to(inputs.device)
            is_special = torch.isin(inputs, inputs.new_tensor(special))
            inputs = inputs.masked_fill(masked & ~is_special, special.unknown)
        memory, mask = network.encoder(clips), targets != special.pad
        loss = unit_loss(network.decoder(memory, inputs, mask), targets[mask], self.training.label_smoothing)
        if network.ctc is not None:
            ctc = ctc_loss(network.ctc(memory.states), memory.lengths, targets, lengths, special.pad)
            loss = torch.lerp(loss, ctc, self.settings.translator.ctc_weight)
        return loss / self.weight(batch)

    def validate(self, network: Translator) -> dict[str, float]:
        """For the curves: greedy search on part of the dev set."""
        if not (sample := self.curve_clips):
            return {}
        search = self.settings.search
        greedy = SearchSettings(beam=1, ctc_weight=search.ctc_weight, max_units=search.max_units)
        ensemble = Ensemble([network], self.source, self.training.label_smoothing)
        texts = ensemble.translate([example.tokens for example in sample], greedy)
        score = quick_score(self.metric, texts, [example.text for example in sample])
        return {f"dev_{self.metric}": score, "dev_loss": self._dev_loss(network, sample)}

    @torch.inference_mode()
    def _dev_loss(self, network: Translator, sample: Sequence[Example]) -> float:
        """The decoder's, for each unit. It is steadier than a score of so few clips."""
        total, count, special = 0.0, 0, self.vocabulary.special
        size = 1 if self.source.pictures else LOSS_CLIPS
        for examples in itertools.batched(
            sorted(sample, key=lambda one: len(one.tokens)), size, strict=False
        ):
            parts = [self.source.parts(one.tokens) for one in examples]
            units = [self.vocabulary.encode(one.text) for one in examples]
            clips, sentences, _ = self.padded(parts, units, network.device)
            targets = sentences[:, 1:]
            mask = (targets != special.pad) & (targets != special.unknown)
            scores = network.decoder(network.eval().encoder(clips), sentences[:, :-1], mask)
            total += float(nn.functional.cross_entropy(scores, targets[mask], reduction="sum"))
            count += len(scores)
        return total / count

    def has_improved(self, point: dict[str, float], earlier: Sequence[dict[str, float]]) -> bool:
        name, sign = f"dev_{self.metric}", 1 if self.metric == "bleu4" else -1
        is_best = all(sign * point[name] > sign * one[name] + MIN_GAIN for one in earlier)
        return is_best or all(point["dev_loss"] < one["dev_loss"] - MIN_LOSS_GAIN for one in earlier)

    def save(
        self, networks: Sequence[Translator], statuses: Sequence[Status], folder: Path
    ) -> dict[str, Any]:
        data, base, search = self.data, self.base, self.settings.search
        ngrams = NgramModel.learn(self.targets, self.vocabulary) if search.ngram_weight else None
        first = base.ensemble if base else None
        if ngrams and first and first.ngrams:
            ngrams = ngrams.joined(first.ngrams)
        word_models = self.in_order.models if self.in_order else None
        search = search if word_models else search.model_copy(update={"hmm_weight": 0.0})
        ensemble = Ensemble(networks, self.source, self.training.label_smoothing, ngrams, None, word_models)
        known = first.ood_detector if first else None
        ensemble = with_ood_detector(ensemble, data.train, data.dev, known)
        default = IN_ORDER_CALIBRATION if search.hmm_weight else Calibration()
        calibration, scores = base.config.calibration if base else default, dict[str, Any](count=0)
        if data.dev:
            log.info("Choosing the search settings on dev")
            deadline = data.ready_at + 60 * (self.training.minutes or math.inf)
            tuned = tune_search(ensemble, data.dev, self.user_settings.search, search, self.metric, deadline)
            search, calibration = tuned.settings, calibrate(ensemble, data.dev, tuned, calibration)
            scores = score_texts(tuned.texts, [example.text for example in data.dev])
        scores |= data.recognizer_scores
        scores |= {"split": "dev", "seen_in_training": len(data.all_dev) - len(data.dev)}
        config = self._config(ensemble, search, calibration, scores)
        save_folder(folder, config, data.tokenizer, ensemble, None, data.seen)
        return scores

    @cached_property
    def metric(self) -> str:
        return choose_metric([example.text for example in self.data.train], self.vocabulary.unit)

    def _config(
        self,
        ensemble: Ensemble | None,
        search: SearchSettings,
        calibration: Calibration,
        scores: dict[str, Any],
    ) -> ModelConfig:
        data, base = self.data, self.base
        training = self.training.model_copy(update={"members": len(ensemble.members) if ensemble else 1})
        detector = ensemble.ood_detector if ensemble else None
        lengths = [len(one.tokens) for one in data.train]
        seconds = [one.tokens.seconds or 0 for one in data.train]
        return ModelConfig(
            settings=without_paths(self.settings).model_copy(update={"training": training, "search": search}),
            fingerprint=data.tokenizer.fingerprint,
            spans=self.source.spans,
            longest_clip=max(base.config.longest_clip if base else 0, *lengths),
            longest_seconds=max((base and base.config.longest_seconds) or 0, *seconds) or None,
            sentence_seconds=max(base.sentence_seconds if base else 0, longest_sentence(seconds)) or None,
            blind_guess=blind_guess([example.text for example in data.train]),
            dev_scores=scores,
            splits=data.made_splits,
            from_poses=data.from_poses,
            calibration=calibration,
            familiar_within=detector.states.limit if detector else None,
        )
