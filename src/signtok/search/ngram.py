"""An n-gram model of the training sentences, as a scorer for the search.

This is shallow fusion. Training signers spell clearly, so the network learns little about the language.
A new signer's letters are less clear, and the language model decides the doubtful ones.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from signtok.search.beam import beams_of
from signtok.text import SpecialIds, Vocabulary

ORDER = 4
BACK_OFF = 3  # Witten-Bell smoothing, leaning this much harder on shorter contexts, as small corpora need.

Gram = tuple[int, ...]


class NgramModel:
    def __init__(self, rows: Sequence[Sequence[int]], vocabulary: Vocabulary) -> None:
        """rows: each n-gram's units, then its count."""
        self.rows, self.vocabulary = rows, vocabulary
        self._counts: dict[Gram, Counter[int]] = defaultdict(Counter)
        for *context, unit, count in rows:
            for start in range(ORDER):
                self._counts[tuple(context[start:])][unit] += count
        self._probabilities = lru_cache(maxsize=4096)(self._interpolate)
        unigrams = self._probabilities(())
        self._entropy = -unigrams @ np.log(unigrams)

    @classmethod
    def learn(cls, sentences: Iterable[Sequence[int]], vocabulary: Vocabulary) -> NgramModel:
        counts = Counter(gram for units in sentences for gram in _grams(units, vocabulary.special))
        return cls([[*gram, count] for gram, count in sorted(counts.items())], vocabulary)

    def scores(self, context: Gram) -> np.ndarray:
        """(vocabulary,): log-probabilities, plus a unit's usual cost, so that length is not punished."""
        return np.log(self._probabilities(context)) + self._entropy

    def each(self, units: Sequence[int]) -> list[float]:
        """The score of each unit of a sentence, and of its end."""
        return [float(self.scores(gram[:-1])[gram[-1]]) for gram in _grams(units, self.vocabulary.special)]

    def total(self, units: Sequence[int]) -> float:
        return sum(self.each(units))

    def joined(self, other: NgramModel) -> NgramModel:
        """The model of both sets of sentences. Counts of one n-gram add up as the rows are read."""
        return NgramModel([*self.rows, *other.rows], max(self.vocabulary, other.vocabulary, key=len))

    def _interpolate(self, context: Gram) -> np.ndarray:
        size = len(self.vocabulary)
        shorter = self._probabilities(context[1:]) if context else np.full(size, 1 / size)
        counts = self._counts.get(context)
        if not counts:
            return shorter
        mixed = shorter * BACK_OFF * len(counts)
        mixed[list(counts)] += list(counts.values())
        return mixed / mixed.sum()


class NgramScorer:
    def __init__(self, model: NgramModel, clip_count: int) -> None:
        self.model = model
        self.contexts = torch.full((clip_count, 1, ORDER - 1), model.vocabulary.special.start)

    def advance(self, units: Tensor) -> Tensor:
        self.contexts = torch.cat([self.contexts[..., 1:], units[..., None]], dim=2)
        scores = [[self.model.scores(tuple(context)) for context in clip] for clip in self.contexts.tolist()]
        return torch.from_numpy(np.array(scores, np.float32))

    def select(self, clips: Tensor | None, parents: Tensor) -> None:
        self.contexts = self.contexts[beams_of(clips, parents)]


def _grams(units: Sequence[int], special: SpecialIds) -> list[Gram]:
    padded = (*[special.start] * (ORDER - 1), *units, special.end)
    return [padded[start : start + ORDER] for start in range(len(units) + 1)]
