"""Confidence: the share of a sentence's words that can be expected to be right."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel
from rapidfuzz.distance import LCSseq

from signtok.config.settings import SearchSettings
from signtok.core.translation import Alternative, Doubt, Word, without_marks
from signtok.metrics import shared_words
from signtok.model.ensemble import Ensemble, NBest
from signtok.search import Hypothesis
from signtok.search.ranking import choose

EVEN = 0.5  # The confidence of a toss-up.
TOO_LONG = 2  # Times the longest training clip.
ALTERNATIVES = 3
HMM_TEMPERATURE = 2.5  # Translator and word models saw the same clip, so their sum counts it twice.
WORD_SPREAD = 0.7  # A search is surer of its words than it should be.
CERTAIN = 0.99  # A beam that holds no alternative proves no more than this.


def sigmoid(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(values / 2)


def shift_to_mean(log_odds: np.ndarray, mean: float) -> float:
    """What must be added to all log-odds for their chances to have this mean."""
    low, high = -60.0, 60.0
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if sigmoid(log_odds + middle).mean() < mean else (low, middle)
    return middle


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
    unsure_below: float = EVEN

    def confidence(self, evidence: Evidence) -> float:
        return float(sigmoid(np.dot(self.weights, evidence) + self.bias))


# With word models. It is meant for new signers and sentences, which dev seldom has enough of.
IN_ORDER_CALIBRATION = Calibration(weights=Evidence(1.2, 0.65, 0.0, 0.0, 0.0), bias=-0.15, unsure_below=0.85)


class Verdict(NamedTuple):
    text: str
    confidence: float
    doubt: Doubt | None
    alternatives: tuple[Alternative, ...]
    words: tuple[Word, ...]


class Candidates:
    """The sentences that one clip's search found."""

    def __init__(self, ensemble: Ensemble, nbest: NBest, settings: SearchSettings) -> None:
        self.ensemble, self.nbest, self.settings = ensemble, nbest, settings
        self.best = choose(nbest.hypotheses, settings.length_penalty, settings.consensus)
        self.texts = [self.text(one) for one in nbest.hypotheses]
        scores = np.array([one.log_probability for one in nbest.hypotheses])
        scores /= HMM_TEMPERATURE if settings.hmm_weight else 1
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

    def words(self, confidence: float) -> tuple[Word, ...]:
        """Their confidences have this mean. Each ranks by the share of sentences that have it there too."""
        words = self.text(self.best).split()
        agreement = np.zeros(len(words))
        for share, other in zip(self.shares, self.texts, strict=True):
            for block in LCSseq.editops(words, other.split()).as_matching_blocks():
                agreement[block.a : block.a + block.size] += share
        agreement = agreement.clip(0.01, CERTAIN)
        log_odds = WORD_SPREAD * np.log(agreement / (1 - agreement))
        chances = sigmoid(log_odds + shift_to_mean(log_odds, confidence)) if words else ()
        return tuple(Word(word, None, None, float(one)) for word, one in zip(words, chances, strict=True))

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
            trust = min(calibration.unsure_below, EVEN) / excess
            doubt = "longer than the training clips" if length > TOO_LONG else "unlike the training data"
        others = [
            Alternative(self.text(one), trust * min(confidence, calibration.confidence(self.evidence(one))))
            for one in self.alternatives()
        ]
        others.sort(key=lambda other: -other.confidence)
        confidence *= trust
        return Verdict(self.text(self.best), confidence, doubt, tuple(others), self.words(confidence))
