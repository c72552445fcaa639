"""Confidence: the share of a sentence's words that can be expected to be right."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from signtok.config.settings import SearchSettings
from signtok.core.translation import Alternative, Doubt, without_marks
from signtok.metrics import shared_words
from signtok.model.ensemble import Ensemble, NBest
from signtok.search import Hypothesis
from signtok.search.ranking import choose

UNSURE_BELOW = (0.3, 0.5)  # The range within which dev places the line.
TOO_LONG = 2  # Times the longest training clip.
ALTERNATIVES = 3
CERTAIN = 0.99  # A beam that holds no alternative proves no more than this.


def sigmoid(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(values / 2)


class Evidence(NamedTuple):
    """The features that predict whether a sentence is right. In each, more is better."""

    agreement: float  # The log-odds of its words among the search's other sentences.
    likelihood: float  # Its units' mean log-probability.
    plausibility: float  # The n-gram score of its least expected unit.
    brevity: float
    typicality: float  # Of the clip's most out-of-distribution token.


class Calibration(BaseModel, frozen=True):
    """A logistic regression on `Evidence`. The defaults serve where there were no dev clips to fit it."""

    weights: Evidence = Evidence(0.6, 2.0, 0.0, 0.0, 0.0)
    bias: float = 0.0
    unsure_below: float = UNSURE_BELOW[1]

    def confidence(self, evidence: Evidence) -> float:
        return float(sigmoid(np.dot(self.weights, evidence) + self.bias))


class Verdict(NamedTuple):
    text: str
    confidence: float
    doubt: Doubt | None
    alternatives: tuple[Alternative, ...]


class Candidates:
    """The sentences that one clip's search found."""

    def __init__(self, ensemble: Ensemble, nbest: NBest, settings: SearchSettings) -> None:
        self.ensemble, self.nbest, self.settings = ensemble, nbest, settings
        self.best = choose(nbest.hypotheses, settings.length_penalty, settings.consensus)
        self.texts = [self.text(one) for one in nbest.hypotheses]
        scores = np.array([one.log_probability for one in nbest.hypotheses])
        self.shares = np.exp(scores - np.logaddexp.reduce(scores))

    def text(self, hypothesis: Hypothesis) -> str:
        return without_marks(self.ensemble.vocabulary.decode(hypothesis.units))

    def alternatives(self) -> Sequence[Hypothesis]:
        """The likeliest others. Different subwords can spell one sentence, which counts once."""
        distinct = {self.text(self.best): self.best}
        for index in np.argsort(-self.shares):
            distinct.setdefault(self.texts[index], self.nbest.hypotheses[index])
        return list(distinct.values())[1 : 1 + ALTERNATIVES]

    def evidence(self, hypothesis: Hypothesis) -> Evidence:
        text, ngrams = self.text(hypothesis), self.settings.ngram_weight and self.ensemble.ngrams
        agreement = np.clip(self.shares @ [shared_words(text, other) for other in self.texts], 0.01, CERTAIN)
        return Evidence(
            agreement=math.log(agreement / (1 - agreement)),
            likelihood=self.ensemble.likelihood(hypothesis, self.settings),
            plausibility=min(ngrams.each(hypothesis.units)) if ngrams else 0.0,
            brevity=-math.log(len(hypothesis.units) + 1),
            typicality=-math.log(max(self.nbest.max_token_score, 0.1)),
        )

    def verdict(self, calibration: Calibration, length: float) -> Verdict:
        """`length` is the clip's, as a multiple of the longest training clip's."""
        confidence = calibration.confidence(self.evidence(self.best))
        # A model of format 1 may have learned the mark as a word, from lines that were unsure.
        wrote_mark = self.text(self.best) != self.ensemble.vocabulary.decode(self.best.units)
        is_low = wrote_mark or confidence < calibration.unsure_below
        doubt: Doubt | None = "low confidence" if is_low else None
        excess = max(self.nbest.ood_score, length / TOO_LONG)
        trust = 1.0
        if excess > 1:
            # Dev held no such clip, so the calibration promises nothing here.
            trust = calibration.unsure_below / excess
            doubt = "longer than the training clips" if length > TOO_LONG else "unlike the training data"
        others = [
            Alternative(self.text(one), trust * min(confidence, calibration.confidence(self.evidence(one))))
            for one in self.alternatives()
        ]
        others.sort(key=lambda other: -other.confidence)
        return Verdict(self.text(self.best), trust * confidence, doubt, tuple(others))
