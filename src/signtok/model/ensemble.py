"""From tokens to sentences, with one translator or several."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from signtok.config.settings import SearchSettings
from signtok.core.process import keep_freed_memory
from signtok.core.tokens import Tokens
from signtok.decoders.base import Decoder
from signtok.encoders.base import Memory
from signtok.encoders.batch import Batch, InputFormat
from signtok.matching.hmm import WordModels, steps_of
from signtok.model.ood import OodDetector, Views
from signtok.model.translator import Translator
from signtok.runtime.devices import without_autocast
from signtok.search import CtcPrefixScorer, Hypothesis, Scorer, beam_search
from signtok.search.ngram import NgramModel, NgramScorer
from signtok.search.ranking import choose
from signtok.text import Vocabulary

BATCH_TOKENS = 6400
BATCH_BEAMS = 1280


class NBest(NamedTuple):
    """What the search found in a clip. An out-of-distribution score above 1 is unlike the training data."""

    hypotheses: list[Hypothesis]
    ood_score: float = 0.0
    max_token_score: float = 1.0


class DecoderScorer:
    """A decoder, as the search sees it. The search itself runs on the CPU."""

    def __init__(self, decoder: Decoder, memory: Memory, smoothing: float) -> None:
        self.decoder, self.state, self.device = decoder, decoder.start(memory), memory.states.device
        # Label smoothing holds back a share of every probability, which would penalize each further unit.
        self.held_back = -math.log(1 - smoothing)

    def advance(self, units: Tensor) -> Tensor:
        logits = self.decoder.advance(self.state, units.to(self.device))
        return logits.log_softmax(dim=2).add_(self.held_back).cpu()

    def select(self, clips: Tensor | None, parents: Tensor) -> None:
        self.state.select(None if clips is None else clips.to(self.device), parents.to(self.device))


@dataclass(frozen=True)
class Ensemble:
    """Members vote by the mean of their log-probabilities, in float32, so that batching changes nothing."""

    members: Sequence[Translator]
    source: InputFormat
    label_smoothing: float = 0.0
    ngrams: NgramModel | None = None
    ood_detector: OodDetector | None = None
    word_models: WordModels | None = None

    @property
    def vocabulary(self) -> Vocabulary:
        return self.members[0].decoder.vocabulary

    def translate(self, clips: Sequence[Tokens], settings: SearchSettings) -> list[str]:
        return [self.choose(nbest.hypotheses, settings) for nbest in self.search(clips, settings)]

    def choose(self, hypotheses: Sequence[Hypothesis], settings: SearchSettings) -> str:
        best = choose(hypotheses, settings.length_penalty, settings.consensus)
        return self.vocabulary.decode(best.units)

    def likelihood(self, hypothesis: Hypothesis, settings: SearchSettings) -> float:
        """The units' mean log-probability: from what was seen, not from what the language expects."""
        units, log_probability = hypothesis
        if self.ngrams and settings.ngram_weight:
            log_probability -= settings.ngram_weight * self.ngrams.total(units)
        return min(0, log_probability) / (len(units) + 1)

    @torch.inference_mode()
    @without_autocast()
    def search(self, clips: Sequence[Tokens], settings: SearchSettings) -> list[NBest]:
        found: dict[int, NBest] = {}
        for indices, batch in self._batches(clips, settings.beam):
            first, views = self._with_views(batch)
            memories = [first, *(member.eval().encoder(batch) for member in self.members[1:])]
            scorers, special = self._scorers(memories, settings), self.vocabulary.special
            hypotheses = beam_search(scorers, len(indices), settings.beam, settings.max_units, special)
            for index, own, view in zip(indices, hypotheses, views, strict=True):
                own = self._rescored(own, clips[index], settings.hmm_weight)
                found[index] = NBest(own, *(self.ood_detector.score(view) if self.ood_detector else ()))
        return [found[index] for index in range(len(clips))]

    @torch.inference_mode()
    @without_autocast()
    def views(self, clips: Sequence[Tokens]) -> list[Views]:
        """What the out-of-distribution detector measures."""
        found: dict[int, Views] = {}
        for indices, batch in self._batches(clips, 1):
            found |= zip(indices, self._with_views(batch)[1], strict=True)
        return [found[index] for index in range(len(clips))]

    def collate(self, clips: Sequence[Tokens]) -> Batch:
        return Batch.collate([self.source.parts(one) for one in clips], self.members[0].device)

    def _rescored(self, hypotheses: list[Hypothesis], tokens: Tokens, weight: float) -> list[Hypothesis]:
        """With the word models' opinion, and without the sentences that cannot fit into the clip."""
        if not (self.word_models and weight):
            return hypotheses
        steps = steps_of(tokens, self.source.may_mirror)
        scores = self.word_models.scores(steps, [one.units for one in hypotheses]).tolist()
        pairs = zip(hypotheses, scores, strict=True)
        return [Hypothesis(units, own + weight * more) for (units, own), more in pairs if math.isfinite(more)]

    def _with_views(self, batch: Batch) -> tuple[Memory, list[Views]]:
        """The first member's. It stands for all."""
        encoder = self.members[0].eval().encoder
        embedded = encoder.embed(batch)
        memory = encoder(batch, embedded)
        views = _unpadded(memory.states, memory.lengths), _unpadded(embedded, batch.lengths)
        return memory, list(zip(*views, strict=True))

    def _batches(self, clips: Sequence[Tokens], beam: int) -> Iterator[tuple[list[int], Batch]]:
        keep_freed_memory()
        lengths = np.array([len(tokens) for tokens in clips])
        costs = np.maximum(lengths, BATCH_TOKENS * beam / BATCH_BEAMS)
        if self.source.pictures:
            costs = lengths * BATCH_TOKENS / self.source.pictures.frame_budget
        for indices in batches_by_length(lengths.argsort(kind="stable"), costs, BATCH_TOKENS):
            yield indices.tolist(), self.collate([clips[index] for index in indices])

    def _scorers(self, memories: Sequence[Memory], settings: SearchSettings) -> list[tuple[float, Scorer]]:
        scorers: list[tuple[float, Scorer]] = []
        for member, memory in zip(self.members, memories, strict=True):
            ctc_weight = 0.0
            if member.ctc is not None and settings.ctc_weight:
                ctc_weight, emissions = settings.ctc_weight, member.ctc(memory.states).log_softmax(dim=2)
                ctc = CtcPrefixScorer(emissions.cpu(), memory.mask.cpu(), self.vocabulary.special)
                scorers.append((ctc_weight, ctc))
            if ctc_weight < 1:
                scorers.append((1 - ctc_weight, DecoderScorer(member.decoder, memory, self.label_smoothing)))
        scorers = [(weight / len(self.members), scorer) for weight, scorer in scorers]
        if self.ngrams and settings.ngram_weight:
            scorers.append((settings.ngram_weight, NgramScorer(self.ngrams, len(memories[0].lengths))))
        return scorers


def _unpadded(batch: Tensor, lengths: Tensor) -> list[Tensor]:
    return [states[:length] for states, length in zip(batch.float().cpu(), lengths.tolist(), strict=True)]


def batches_by_length(order: np.ndarray, costs: np.ndarray, budget: float) -> list[np.ndarray]:
    """Cut `order` into runs whose padded cost fits the budget. A clip above it gets a batch to itself."""
    batches, start, widest = [], 0, 0.0
    for position, cost in enumerate(costs[order].tolist()):
        widest = max(widest, cost)
        if position > start and widest * (position - start + 1) > budget:
            batches.append(order[start:position])
            start, widest = position, cost
    return [*batches, order[start:]] if len(order) else []
