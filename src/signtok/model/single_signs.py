"""A model of single signs: it writes only taught signs, and says when a clip shows none of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from signtok.config.settings import SearchSettings
from signtok.core.tokens import Tokens
from signtok.core.translation import Alternative, Doubt, Word
from signtok.matching.templates import Match, Templates, variants
from signtok.model.confidence import ALTERNATIVES, EVEN, Verdict, sigmoid
from signtok.model.ensemble import Ensemble

COHORT = 5  # The next nearest signs, which a match must stand out from.
SCALE = 0.1  # The distance that changes the odds of a sign by a factor of e.
LIKENESS_WEIGHT = 3.0
ROW_ALLOWANCE = 0.04  # In a row, each sign is one more chance of a false alarm.
UNLISTED = 2.0  # How far a sign that the network's search did not find lies below its last, in log-odds.


class SignCalibration(BaseModel, frozen=True):
    """The defaults serve where no clip could be held out."""

    bias: float = 0.6
    unknown_below: float = -0.38  # In `Judgement.likeness`.
    network_weight: float = 0.0  # Of the translator's log-probabilities. At 0 the model has no translator.


class Judgement(NamedTuple):
    """Of one sign in a clip."""

    ranking: np.ndarray  # The taught signs, likeliest first.
    margins: np.ndarray  # In that order, each one's log-odds against the best of the others.
    likeness: float  # To the first: how near it is, and how much nearer than the cohort.

    @classmethod
    def of(cls, distances: np.ndarray, adjusted: np.ndarray | None = None) -> Judgement:
        """distances: (signs,), by the templates. adjusted: the same, with the network's opinion."""
        adjusted = distances if adjusted is None else adjusted
        ranking = adjusted.argsort(kind="stable")
        rivals = np.where(np.arange(len(ranking)) == 0, adjusted[ranking[1]], adjusted[ranking[0]])
        own, cohort = distances[ranking[0]], np.sort(distances[ranking[1:]])[:COHORT]
        return cls(ranking, (rivals - adjusted[ranking]) / SCALE, float(cohort.mean() - 1.5 * own))

    @property
    def log_odds(self) -> np.ndarray:
        """That each sign of the ranking is right, before the calibration's bias."""
        return self.margins + LIKENESS_WEIGHT * self.likeness


@dataclass(frozen=True)
class SignReader:
    names: Sequence[str]
    templates: Templates
    may_mirror: bool

    def read(
        self, clips: Sequence[Tokens], ensemble: Ensemble | None, search: SearchSettings
    ) -> Iterator[tuple[list[Match], np.ndarray | None]]:
        """Each clip's signs, and the translator's opinion if there is one."""
        opinions = self._opinions(clips, ensemble, search) if ensemble else [None] * len(clips)
        for tokens, opinion in zip(clips, opinions, strict=True):
            yield self.templates.read(variants(tokens, self.may_mirror)), opinion

    def _opinions(
        self, clips: Sequence[Tokens], ensemble: Ensemble, search: SearchSettings
    ) -> Iterator[np.ndarray]:
        """The log-probability of each sign, (signs,). NaN for one that was added after the translator."""
        vocabulary = ensemble.vocabulary
        spelled = [tuple(vocabulary.encode(name)) for name in self.names]
        is_new = [vocabulary.special.unknown in units for units in spelled]
        for nbest in ensemble.search(clips, search):
            found = {tuple(one.units): one.log_probability for one in nbest.hypotheses}
            unlisted = min(found.values()) - UNLISTED
            yield np.where(is_new, np.nan, [found.get(units, unlisted) for units in spelled])

    def judge(self, matches: Sequence[Match], opinion: np.ndarray | None, weight: float) -> list[Judgement]:
        """A translator has seen only single signs, so it has no say in a row of them."""
        if opinion is None or len(matches) > 1:
            return [Judgement.of(one.distances) for one in matches]
        distances, known = matches[0].distances, ~np.isnan(opinion)
        own = -distances[known] / SCALE
        both = own + weight * opinion[known]
        # It only reorders its own signs. The best of them comes no nearer, so later signs lose nothing.
        adjusted = distances.copy()
        adjusted[known] = -SCALE * (both - both.max() + own.max())
        return [Judgement.of(distances, adjusted)]

    def verdict(
        self,
        tokens: Tokens,
        matches: Sequence[Match],
        opinion: np.ndarray | None,
        calibration: SignCalibration,
    ) -> Verdict:
        """Its words' times count from the clip's start."""
        judged = self.judge(matches, opinion, calibration.network_weight)
        line = calibration.unknown_below - ROW_ALLOWANCE * np.log2(len(judged))
        is_unknown = np.array([one.likeness < line for one in judged])
        chances = sigmoid(np.stack([one.log_odds for one in judged]) + calibration.bias)  # (words, signs)
        # The calibration knows only taught signs, so it promises nothing for a clip that may show another.
        chances *= np.where(is_unknown, np.minimum(1, EVEN / chances[:, 0].clip(1e-9)), 1)[:, None]
        names, best = [self.names[one.ranking[0]] for one in judged], chances[:, 0]
        words = [
            Word(name, *_times(match, tokens), float(chance))
            for name, match, chance in zip(names, matches, best, strict=True)
        ]
        weakest, others = int(best.argmin()), []
        for sign, chance in zip(
            judged[weakest].ranking[1:], chances[weakest, 1 : 1 + ALTERNATIVES], strict=False
        ):
            text = " ".join([*names[:weakest], self.names[sign], *names[weakest + 1 :]])
            others.append(Alternative(text, float((best.sum() - best[weakest] + chance) / len(best))))
        doubt: Doubt | None = "low confidence" if best[weakest] < EVEN else None
        doubt = "unknown sign" if is_unknown.any() else doubt
        return Verdict(" ".join(names), float(best.mean()), doubt, tuple(others), tuple(words))


def _times(match: Match, tokens: Tokens) -> tuple[float | None, float | None]:
    return (match.start / tokens.rate, match.stop / tokens.rate) if tokens.seconds else (None, None)
