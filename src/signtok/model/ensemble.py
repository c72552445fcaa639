"""From tokens to sentences, with one translator or several."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from signtok.config.settings import SearchSettings
from signtok.core.tokens import Tokens
from signtok.decoders import Memory, Translator
from signtok.encoders.batch import Batch, InputFormat
from signtok.model.ood import OodDetector, Views
from signtok.runtime.devices import in_float32, keep_freed_memory
from signtok.search import CtcPrefixScorer, Hypothesis, Scorer, beam_search
from signtok.search.ngram import NgramModel, NgramScorer
from signtok.search.ranking import choose
from signtok.text import Vocabulary

BATCH_STEPS = 6400
BATCH_BEAMS = 1280


class Sentence(NamedTuple):
    text: str
    confidence: float  # The search's own, before any calibration.


class NBest(NamedTuple):
    """What the search found in a clip. Strangeness above 1 is unlike the training data."""

    hypotheses: list[Hypothesis]
    ood_score: float = 0.0
    max_token_score: float = 1.0


class DecoderScorer:
    """A translator's decoder, as the search sees it. The search itself runs on the CPU."""

    def __init__(self, translator: Translator, memory: Memory, smoothing: float) -> None:
        self.translator, self.state = translator, translator.start(memory)
        self.device = memory.states.device
        # Label smoothing holds back a share of every probability, which would penalize each further unit.
        self.held_back = -math.log(1 - smoothing)

    def advance(self, units: Tensor) -> Tensor:
        states = self.translator.step(self.state, units.to(self.device))
        return self.translator.output(states).log_softmax(dim=2).add_(self.held_back).cpu()

    def select(self, clips: Tensor | None, parents: Tensor) -> None:
        self.state.select(None if clips is None else clips.to(self.device), parents.to(self.device))


@dataclass(frozen=True)
class Ensemble:
    """Members vote by the mean of their log-probabilities, in float32, so that batching changes nothing."""

    members: Sequence[Translator]
    source: InputFormat
    vocabulary: Vocabulary
    label_smoothing: float = 0.0
    ngrams: NgramModel | None = None
    ood_detector: OodDetector | None = None

    def translate(self, clips: Sequence[Tokens], settings: SearchSettings) -> list[Sentence]:
        return [self.choose(hypotheses, settings) for hypotheses in self.search(clips, settings)]

    def choose(self, hypotheses: Sequence[Hypothesis], settings: SearchSettings) -> Sentence:
        best = choose(hypotheses, settings.length_penalty, settings.consensus)
        return Sentence(self.vocabulary.decode(best.units), math.exp(self.likelihood(best, settings)))

    def likelihood(self, hypothesis: Hypothesis, settings: SearchSettings) -> float:
        """The units' mean log-probability: from what was seen, not from what the language expects."""
        units, log_probability = hypothesis
        if self.ngrams and settings.ngram_weight:
            log_probability -= settings.ngram_weight * self.ngrams.total(units)
        return min(0, log_probability) / (len(units) + 1)

    def search(self, clips: Sequence[Tokens], settings: SearchSettings) -> list[list[Hypothesis]]:
        return [nbest.hypotheses for nbest in self.read(clips, settings)]

    @property
    def device(self) -> torch.device:
        return self.members[0].units.weight.device

    @in_float32()
    def read(self, clips: Sequence[Tokens], settings: SearchSettings) -> list[NBest]:
        found: dict[int, NBest] = {}
        for batch, source in self._batches(clips, settings.beam):
            memories = [member.eval().encode(source) for member in self.members]
            hypotheses = beam_search(
                self._scorers(memories, settings), len(batch), settings.beam, settings.max_units
            )
            measures: list[tuple[float, ...]] = [()] * len(batch)
            if self.ood_detector:
                measures = [self.ood_detector.ood_score(one) for one in self._views(source, memories[0])]
            for index, own, measure in zip(batch, hypotheses, measures, strict=True):
                found[index] = NBest(own, *measure)
        return [found[index] for index in range(len(clips))]

    @in_float32()
    def views(self, clips: Sequence[Tokens]) -> list[Views]:
        """What `ood_detector` measures. The first member stands for all."""
        found: dict[int, Views] = {}
        for batch, source in self._batches(clips, 1):
            found |= zip(batch, self._views(source, self.members[0].eval().encode(source)), strict=True)
        return [found[index] for index in range(len(clips))]

    def _views(self, batch: Batch, memory: Memory) -> list[Views]:
        embedded = _unpadded(self.members[0].front.embedding(batch), batch.lengths)
        return list(zip(_unpadded(memory.states, memory.lengths), embedded, strict=True))

    def source_of(self, clips: Sequence[Tokens]) -> Batch:
        return Batch.collate([self.source.parts(one) for one in clips], self.device)

    def _batches(self, clips: Sequence[Tokens], beam: int) -> Iterator[tuple[list[int], Batch]]:
        keep_freed_memory()
        lengths = np.array([len(tokens) for tokens in clips])
        costs = np.maximum(lengths, BATCH_STEPS * beam / BATCH_BEAMS)
        if self.source.pictures:
            costs = lengths * BATCH_STEPS / self.source.pictures.frame_budget
        for batch in batches_by_length(lengths.argsort(kind="stable"), costs, BATCH_STEPS):
            yield batch.tolist(), self.source_of([clips[index] for index in batch])

    def _scorers(self, memories: Sequence[Memory], settings: SearchSettings) -> list[tuple[float, Scorer]]:
        scorers: list[tuple[float, Scorer]] = []
        for member, memory in zip(self.members, memories, strict=True):
            ctc_weight = 0.0
            if member.ctc is not None and settings.ctc_weight:
                ctc_weight, spelled = settings.ctc_weight, member.ctc(memory.states).log_softmax(dim=2)
                scorers.append((ctc_weight, CtcPrefixScorer(spelled.cpu(), memory.mask.cpu())))
            if ctc_weight < 1:
                scorers.append((1 - ctc_weight, DecoderScorer(member, memory, self.label_smoothing)))
        scorers = [(weight / len(self.members), scorer) for weight, scorer in scorers]
        if self.ngrams and settings.ngram_weight:
            scorers.append((settings.ngram_weight, NgramScorer(self.ngrams, len(memories[0].lengths))))
        return scorers


def _unpadded(batch: Tensor, lengths: Tensor) -> list[Tensor]:
    return [steps[:length] for steps, length in zip(batch.float().cpu(), lengths.tolist(), strict=True)]


def batches_by_length(order: np.ndarray, costs: np.ndarray, budget: float) -> list[np.ndarray]:
    """Cut `order` into runs whose padded cost fits the budget. A clip above it gets a batch to itself."""
    batches, start, widest = [], 0, 0.0
    for position, cost in enumerate(costs[order].tolist()):
        widest = max(widest, cost)
        if position > start and widest * (position - start + 1) > budget:
            batches.append(order[start:position])
            start, widest = position, cost
    return [*batches, order[start:]] if len(order) else []
