"""Translation as a task for the training loop: batches, loss and dev scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from signtok.core.settings import SearchSettings, Settings
from signtok.core.tokens import Parts, Tokens
from signtok.metrics import quick_score
from signtok.model.ensemble import Ensemble, batches_by_length
from signtok.networks.source import Source, SourceFormat
from signtok.search.ngram import NgramModel
from signtok.text import END, PAD, UNKNOWN, Vocabulary
from signtok.training.augment import augment
from signtok.training.losses import ctc_loss, unit_loss
from signtok.translators import Translator, build_translator

CURVE_CLIPS = 128
SAMPLE_STEPS = 20_000


@dataclass(frozen=True)
class Example:
    tokens: Tokens
    text: str


@dataclass(frozen=True)
class TranslationTask:
    train: Sequence[Example]
    dev: Sequence[Example]
    source: SourceFormat
    vocabulary: Vocabulary
    settings: Settings
    metric: str

    def build(self) -> Translator:
        translator = build_translator(self.settings.translator, self.source, len(self.vocabulary))
        order = np.random.default_rng(0).permutation(len(self.train))
        sample = order[: np.searchsorted(self._lengths[order].cumsum(), SAMPLE_STEPS) + 1]
        translator.front.standardize_by(Source.collate([self._parts(index)]) for index in sample)
        return translator

    def batches(self, rng: np.random.Generator) -> list[np.ndarray]:
        training = self.settings.training
        steps = np.ceil(self._lengths / self.settings.translator.shorten)
        units = np.array([len(target) + 1 for target in self._targets])
        if training.batch_clips:
            order = rng.permutation(len(steps))
            return np.split(order, range(training.batch_clips, len(order), training.batch_clips))
        # Similar lengths on both sides waste little on padding; the noise varies the company.
        noise = rng.uniform(-0.5, 0.5, (2, len(steps)))
        order = np.lexsort((np.log(steps) * 8 + noise[0], np.round(np.log(units) * 8 + noise[1])))
        batches = batches_by_length(order, steps + units, training.batch_steps)
        return [batches[index] for index in rng.permutation(len(batches))]

    def loss(self, translator: Translator, batch: np.ndarray, rng: np.random.Generator) -> Tensor:
        training, noise = self.settings.training, self.settings.augment
        device = translator.units.weight.device
        clips = [self._parts(index) for index in batch]
        lengths = [len(self._targets[index]) for index in batch]
        sentences = np.full((len(batch), max(lengths) + 2), PAD)
        for row, index, length in zip(sentences, batch, lengths, strict=True):
            row[: length + 2] = END, *self._targets[index], END
        inputs, targets = sentences[:, :-1], torch.from_numpy(sentences[:, 1:]).to(device)
        if noise.enabled:
            clips = [augment(parts, self.source, noise, rng) for parts in clips]
            inputs = np.where((rng.random(inputs.shape) < noise.unit_mask) & (inputs > END), UNKNOWN, inputs)

        memory = translator.encode(Source.collate(clips, device))
        states = translator.decode(memory, torch.from_numpy(inputs).to(device))
        real = (targets != PAD).flatten().nonzero()[:, 0]
        scores = translator.output(states.flatten(0, 1).index_select(0, real))
        loss = unit_loss(scores, targets.flatten()[real], training.label_smoothing)
        if translator.ctc is not None:
            guidance = ctc_loss(translator.ctc(memory.states), memory.lengths, targets, torch.tensor(lengths))
            loss = torch.lerp(loss, guidance, self.settings.translator.ctc_weight)
        return loss / (len(real) if training.loss_per == "unit" else len(batch))

    def validate(self, translator: Translator) -> dict[str, float]:
        """A quick look for the curves: greedy search on part of the dev set."""
        if not self.dev:
            return {}
        sample = self.dev[:: -(-len(self.dev) // CURVE_CLIPS)]
        search = self.settings.search
        greedy = SearchSettings(beam=1, ctc_weight=search.ctc_weight, max_units=search.max_units)
        ensemble = self.ensemble([translator])
        texts = [best.text for best in ensemble.translate([example.tokens for example in sample], greedy)]
        return {f"dev_{self.metric}": quick_score(self.metric, texts, [example.text for example in sample])}

    def ensemble(self, members: Sequence[Translator], with_ngrams: bool = False) -> Ensemble:
        ngrams = NgramModel.learn(self._targets, len(self.vocabulary)) if with_ngrams else None
        return Ensemble(members, self.source, self.vocabulary, self.settings.training.label_smoothing, ngrams)

    def _parts(self, index: int) -> Parts:
        return self._symbols[index] if self.source.symbols else self.source.parts(self.train[index].tokens)

    @cached_property
    def _symbols(self) -> list[Parts]:
        return [self.source.parts(example.tokens) for example in self.train]

    @cached_property
    def _targets(self) -> list[list[int]]:
        return [self.vocabulary.encode(example.text) for example in self.train]

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.array([len(example.tokens) for example in self.train])
