"""Translation as a task for the training loop: batches, loss and dev scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from signtok.config.settings import SearchSettings, Settings
from signtok.core.tokens import Parts, Tokens
from signtok.decoders import Translator, build_translator
from signtok.encoders.batch import Batch, InputFormat
from signtok.metrics import quick_score
from signtok.model.ensemble import Ensemble, batches_by_length
from signtok.search.ngram import NgramModel
from signtok.text import END, PAD, UNKNOWN, Vocabulary
from signtok.training.augment import augment
from signtok.training.losses import ctc_loss, unit_loss

CURVE_CLIPS = 128
SAMPLE_STEPS, SAMPLE_PICTURES = 20_000, 1000


@dataclass(frozen=True)
class Example:
    tokens: Tokens
    text: str
    gloss: str = ""
    is_copy: bool = False  # Of a clip that is trained on, so that it must not be scored.


@dataclass(frozen=True)
class TranslationTask:
    train: Sequence[Example]
    dev: Sequence[Example]
    source: InputFormat
    vocabulary: Vocabulary
    settings: Settings
    metric: str

    def build(self) -> Translator:
        translator = build_translator(self.settings.translator, self.source, len(self.vocabulary))
        translator.front.standardize_by(self.sample())
        return translator

    def sample(self) -> Iterator[Batch]:
        """Some training clips, one at a time."""
        order = np.random.default_rng(0).permutation(len(self.train))
        steps = SAMPLE_PICTURES if self.source.pictures else SAMPLE_STEPS
        chosen = order[: np.searchsorted(self._lengths[order].cumsum(), steps) + 1]
        return (Batch.collate([self._parts(index)]) for index in chosen)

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

    def weight(self, batch: np.ndarray) -> float:
        per_unit = self.settings.training.loss_per == "unit"
        return sum(len(self._targets[index]) + 1 for index in batch) if per_unit else len(batch)

    def collate(
        self, batch: np.ndarray, rng: np.random.Generator, device: torch.device
    ) -> tuple[Batch, np.ndarray, Tensor]:
        """The augmented clips, their sentences (clips, units) between two ENDs, and lengths (clips,)."""
        clips = [self._parts(index) for index in batch]
        if self.settings.augment.enabled:
            clips = [augment(parts, self.source, self.settings.augment, rng) for parts in clips]
        lengths = [len(self._targets[index]) for index in batch]
        sentences = np.full((len(batch), max(lengths) + 2), PAD)
        for row, index, length in zip(sentences, batch, lengths, strict=True):
            row[: length + 2] = END, *self._targets[index], END
        return Batch.collate(clips, device), sentences, torch.tensor(lengths)

    def loss(self, translator: Translator, batch: np.ndarray, rng: np.random.Generator) -> Tensor:
        training, noise = self.settings.training, self.settings.augment
        device = translator.units.weight.device
        source, sentences, lengths = self.collate(batch, rng, device)
        inputs, targets = sentences[:, :-1], torch.from_numpy(sentences[:, 1:]).to(device)
        if noise.enabled:
            inputs = np.where((rng.random(inputs.shape) < noise.unit_mask) & (inputs > END), UNKNOWN, inputs)

        memory = translator.encode(source)
        states = translator.decode(memory, torch.from_numpy(inputs).to(device))
        real = (targets != PAD).flatten().nonzero()[:, 0]
        scores = translator.output(states.flatten(0, 1).index_select(0, real))
        loss = unit_loss(scores, targets.flatten()[real], training.label_smoothing)
        if translator.ctc is not None:
            guidance = ctc_loss(translator.ctc(memory.states), memory.lengths, targets, lengths)
            loss = torch.lerp(loss, guidance, self.settings.translator.ctc_weight)
        return loss / self.weight(batch)

    def validate(self, translator: Translator) -> dict[str, float]:
        """A quick look for the curves: greedy search on part of the dev set."""
        if not self.dev:
            return {}
        sample = self.curve_clips
        search = self.settings.search
        greedy = SearchSettings(beam=1, ctc_weight=search.ctc_weight, max_units=search.max_units)
        ensemble = self.ensemble([translator])
        texts = [best.text for best in ensemble.translate([example.tokens for example in sample], greedy)]
        return {f"dev_{self.metric}": quick_score(self.metric, texts, [example.text for example in sample])}

    def ensemble(self, members: Sequence[Translator], with_ngrams: bool = False) -> Ensemble:
        ngrams = NgramModel.learn(self._targets, len(self.vocabulary)) if with_ngrams else None
        return Ensemble(members, self.source, self.vocabulary, self.settings.training.label_smoothing, ngrams)

    @property
    def curve_clips(self) -> Sequence[Example]:
        most = CURVE_CLIPS // 4 if self.source.pictures else CURVE_CLIPS
        return self.dev[:: 1 + (len(self.dev) - 1) // most] if self.dev else []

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
