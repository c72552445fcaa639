"""A hidden Markov model of each word, for text that names its signs in order.

It knows nothing of sentences, so it cannot recite one. It also finds where each sign of a training clip lies.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from signtok.core.handedness import right_handed
from signtok.core.tokens import Tokens
from signtok.matching.alignment import NEVER, best_sequence, forced_alignment, forward_scores
from signtok.matching.features import describe
from signtok.text.vocabulary import RESERVED

STATES = 6  # Of a word. State k of unit u is number u * STATES + k.
BEFORE, AFTER = [0, 1], [2, 3]  # The states of rest lie where no word does.
ROUNDS = 8
FIRST_REST = 0.15  # The share of a clip, at each end, that the flat start takes for rest.
SHRINKAGE = 0.004  # Of the total variance, added to that of each direction.
SKIP, PENALTY, MAX_REST_COST = 3.0, 30.0, 12.0  # In log-likelihood.

Sentence = Sequence[int]


def steps_of(tokens: Tokens, may_mirror: bool) -> np.ndarray:
    """(steps, features)."""
    return describe(right_handed(tokens.parts(), tokens.spans, may_mirror), tokens.spans, tokens.rate).steps()


def fits(steps: int, sentence: Sentence) -> bool:
    """Whether a clip is long enough for a path, which may skip every other state."""
    return 2 * steps > len(states_of(sentence))


def states_of(sentence: Sentence) -> np.ndarray:
    return np.array(
        [*BEFORE, *(unit * STATES + state for unit in sentence for state in range(STATES)), *AFTER]
    )


@dataclass(frozen=True)
class WordModels:
    """Each state is a Gaussian, and all share one covariance. Sums are kept, so that more can be added."""

    counts: np.ndarray  # (states,): how many steps each has seen.
    sums: np.ndarray  # (states, features)
    products: np.ndarray  # (features, features), summed over all steps.

    @classmethod
    def empty(cls, width: int) -> WordModels:
        return cls(np.zeros(0), np.zeros((0, width)), np.zeros((width, width)))

    def check(self, units: int, features: int) -> None:
        """Of what a file held."""
        shapes = (units * STATES,), (units * STATES, features), (features, features)
        if (self.counts.shape, self.sums.shape, self.products.shape) != shapes or not np.isfinite(
            self._linear[1]
        ).all():
            raise ValueError("its word models do not fit its vocabulary")

    def fitted(
        self, clips: Sequence[np.ndarray], sentences: Sequence[Sentence], units: int
    ) -> tuple[WordModels, list[np.ndarray]]:
        """With these clips added, by Viterbi training. Also each step's place in `states_of` its sentence."""
        chains = list(map(states_of, sentences))
        paths = [_flat_start(len(clip), len(chain)) for clip, chain in zip(clips, chains, strict=True)]
        products = sum(clip.T @ clip for clip in clips) + self.products
        for _ in range(ROUNDS):
            models = self._with(clips, chains, paths, units, products)
            pairs = zip(clips, chains, strict=True)
            paths = [forced_alignment(models.emissions(clip, chain), SKIP) for clip, chain in pairs]
        return self._with(clips, chains, paths, units, products), paths

    def emissions(self, steps: np.ndarray, states: np.ndarray | slice = slice(None)) -> np.ndarray:
        """(time, states): log-likelihoods, less what all states share."""
        weights, biases = self._linear
        return steps @ weights[states].T + biases[states]

    def scores(self, steps: np.ndarray, sentences: Sequence[Sentence]) -> np.ndarray:
        """Each sentence's log-likelihood on its best path, less that of the best sentence."""
        chains = list(map(states_of, sentences))
        ends = np.array(list(map(len, chains))) - 1
        padded = np.stack([np.pad(chain, (0, ends.max() + 1 - len(chain))) for chain in chains])
        emissions = self.emissions(steps)
        # A new signer may rest unlike any in training, and a word would be made up to explain it.
        rest, floor = emissions[:, : AFTER[-1] + 1], emissions.max(axis=1, keepdims=True) - MAX_REST_COST
        np.maximum(rest, floor, out=rest)
        totals = forward_scores(emissions[:, padded], SKIP)[-1, np.arange(len(ends)), ends]
        # Where no sentence fits into the clip, all are alike.
        totals = np.where(totals > NEVER / 2, totals, -np.inf) if totals.max() > NEVER / 2 else 0 * totals
        return totals - totals.max()

    def read(self, steps: np.ndarray) -> list[int]:
        """The likeliest units, in any order."""
        emissions = self.emissions(steps)
        words = emissions.reshape(len(steps), -1, STATES)[:, RESERVED:]
        found = best_sequence(
            zip(words, emissions[:, BEFORE + AFTER].max(axis=1), strict=True), SKIP, PENALTY
        )
        return [RESERVED + one.chain for one in found]

    def _with(
        self,
        clips: Sequence[np.ndarray],
        chains: Sequence[np.ndarray],
        paths: Sequence[np.ndarray],
        units: int,
        products: np.ndarray,
    ) -> WordModels:
        new = units * STATES - len(self.counts)
        counts, sums = np.pad(self.counts, (0, new)), np.pad(self.sums, ((0, new), (0, 0)))
        for clip, chain, path in zip(clips, chains, paths, strict=True):
            states, places = np.unique(chain[path], return_inverse=True)
            counts[states] += np.bincount(places)
            sums[states] += np.eye(len(states), dtype=np.float32)[places].T @ clip
        return WordModels(counts, sums, products)

    @cached_property
    def _linear(self) -> tuple[np.ndarray, np.ndarray]:
        """With one covariance, a state's log-likelihood is linear in the step."""
        total, centre = self.counts.sum(), self.sums.sum(axis=0) / self.counts.sum()
        within = (self.products - (self.sums.T / self.counts.clip(1)) @ self.sums) / total
        within += (SHRINKAGE * within.trace() + 1e-6) * np.eye(len(within))
        means = (self.sums + centre) / (self.counts[:, None] + 1) - centre
        weights = np.linalg.solve(within, means.T).T
        biases = -(weights * (means / 2 + centre)).sum(axis=1)
        return weights.astype(np.float32), biases.astype(np.float32)


def _flat_start(steps: int, states: int) -> np.ndarray:
    """Rest at both ends, and equal shares between."""
    times = (np.arange(steps) + 0.5) / steps
    edges = [0, len(BEFORE), states - len(AFTER), states]
    return np.interp(times, [0, FIRST_REST, 1 - FIRST_REST, 1], edges).astype(int)
