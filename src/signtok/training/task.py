"""What translators and recognizers share: batches of clips with their sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from signtok.config.settings import Settings, TrainingSettings
from signtok.core.process import threads_spin
from signtok.core.tokens import Parts
from signtok.encoders.batch import Batch, InputFormat
from signtok.model.ensemble import batches_by_length
from signtok.parallel.workers import core_count
from signtok.text import Vocabulary
from signtok.trainer.task import Task
from signtok.training.augment import augment
from signtok.training.data import Data
from signtok.training.example import Example

CURVE_CLIPS = 128
SAMPLE_TOKENS, SAMPLE_PICTURES = 20_000, 1000
SMALL_WIDTH = 256


@dataclass(frozen=True)
class SequenceTask(Task):
    data: Data
    source: InputFormat
    vocabulary: Vocabulary
    settings: Settings  # Complete.
    user_settings: Settings

    @property
    def training(self) -> TrainingSettings:
        return self.settings.training

    def threads(self) -> int:
        is_small = not self.source.pictures and self.settings.translator.width <= SMALL_WIDTH
        # A small network's threads mostly wait. If they spin meanwhile, they stall a busy machine.
        return 1 if is_small and threads_spin() else core_count()

    def sample(self) -> Iterator[Batch]:
        """Some training clips, one at a time."""
        order = np.random.default_rng(0).permutation(len(self.data.train))
        tokens = SAMPLE_PICTURES if self.source.pictures else SAMPLE_TOKENS
        chosen = order[: np.searchsorted(self._lengths[order].cumsum(), tokens) + 1]
        return (Batch.collate([self._parts(index)]) for index in chosen)

    def batches(self, rng: np.random.Generator) -> list[np.ndarray]:
        lengths = np.ceil(self._lengths / self.settings.translator.shorten)
        units = np.array([len(target) + 1 for target in self.targets])
        if size := self.training.batch_clips:
            return np.split(rng.permutation(len(lengths)), range(size, len(lengths), size))
        # Similar lengths on both sides waste little on padding; the noise varies who shares a batch.
        noise = rng.uniform(-0.5, 0.5, (2, len(lengths)))
        order = np.lexsort((np.log(lengths) * 8 + noise[0], np.round(np.log(units) * 8 + noise[1])))
        batches = batches_by_length(order, lengths + units, self.training.batch_steps)
        return [batches[index] for index in rng.permutation(len(batches))]

    def weight(self, batch: np.ndarray) -> float:
        per_unit = self.training.loss_per == "unit"
        return sum(len(self.targets[index]) + 1 for index in batch) if per_unit else len(batch)

    def collate(
        self, indices: np.ndarray, rng: np.random.Generator, device: torch.device
    ) -> tuple[Batch, Tensor, Tensor]:
        """The augmented clips, their sentences (clips, length) from start to end, and lengths (clips,)."""
        clips, targets = zip(*(self.drawn(index, rng) for index in indices), strict=True)
        if self.settings.augment.enabled:
            clips = tuple(augment(parts, self.source, self.settings.augment, rng) for parts in clips)
        return self.padded(clips, targets, device)

    def padded(
        self, clips: Sequence[Parts], targets: Sequence[Sequence[int]], device: torch.device
    ) -> tuple[Batch, Tensor, Tensor]:
        lengths, special = list(map(len, targets)), self.vocabulary.special
        sentences = np.full((len(clips), max(lengths) + 2), special.pad)
        for row, target in zip(sentences, targets, strict=True):
            row[: len(target) + 2] = special.start, *target, special.end
        return Batch.collate(clips, device), torch.from_numpy(sentences).to(device), torch.tensor(lengths)

    def drawn(self, index: int, rng: np.random.Generator) -> tuple[Parts, list[int]]:
        """A training clip with its units, for one step."""
        return self._parts(index), self.targets[index]

    @cached_property
    def curve_clips(self) -> Sequence[Example]:
        dev, most = self.data.dev, CURVE_CLIPS // 4 if self.source.pictures else CURVE_CLIPS
        return dev[:: 1 + (len(dev) - 1) // most] if dev else []

    @cached_property
    def targets(self) -> list[list[int]]:
        return [self.vocabulary.encode(self.target_of(example)) for example in self.data.train]

    def target_of(self, example: Example) -> str:
        return example.text

    def _parts(self, index: int) -> Parts:
        tokens = self.data.train[index].tokens
        return self._symbols[index] if self.source.symbols else self.source.parts(tokens)

    @cached_property
    def _symbols(self) -> list[Parts]:
        return [self.source.parts(example.tokens) for example in self.data.train]

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.array([len(example.tokens) for example in self.data.train])
