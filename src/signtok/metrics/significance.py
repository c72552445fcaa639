"""Confidence intervals, and a paired significance test. Both hold for five sentences too."""

import math
from collections.abc import Sequence

import numpy as np

from signtok.metrics.measures import Measure

RESAMPLES = 1000
TAIL = 0.025  # On each side of a 95% interval.


def interval(runs: Sequence[Measure]) -> tuple[float, float]:
    """For the mean score of one system's runs on the same sentences.

    A plain bootstrap takes it that no sentence is better or worse than those it saw, and so gives five right
    answers the interval 100 to 100. This Bayesian bootstrap adds one pseudo-sentence: a perfect one for
    one end, and an all-wrong one for the other (Gaffke's bound). For right or wrong answers it gives
    the Clopper-Pearson interval, and for many sentences the plain bootstrap's.
    """
    rng, count, scores = np.random.default_rng(0), len(runs[0].rows), np.zeros((RESAMPLES, 2))
    # The pseudo-sentence's share decides most among few. Its quantiles are steadier than draws would be.
    shares = 1 - ((np.arange(RESAMPLES) + 0.5) / RESAMPLES) ** (1 / count)
    for ends, share in zip(scores, shares, strict=True):
        weights = rng.standard_exponential(count)
        weights *= count * (1 - share) / weights.sum()
        for rows, compute, extremes in runs:
            totals = weights @ rows + count * share * extremes
            ends += [compute(total) / len(runs) for total in totals.tolist()]
    value, scores = float(np.mean([run.value for run in runs])), scores.round(9)
    low, high = np.quantile(scores.min(axis=1), TAIL), np.quantile(scores.max(axis=1), 1 - TAIL)
    return min(float(low), value), max(float(high), value)  # BLEU's smoothing can put the score outside.


def binomial_interval(right: int, count: int) -> tuple[float, float]:
    """Clopper-Pearson, in percent: what `interval` approaches, without its noise."""

    def lowest(hits: int) -> float:
        """The share at which so many hits, or more, have the chance `TAIL`."""
        outcomes, low, high = np.arange(hits, count + 1), 0.0, 1.0
        ways = log_factorials[count] - log_factorials[outcomes] - log_factorials[count - outcomes]
        for _ in range(40 if hits else 0):
            share = (low + high) / 2
            chance = np.exp(ways + outcomes * math.log(share) + (count - outcomes) * math.log1p(-share)).sum()
            low, high = (share, high) if chance < TAIL else (low, share)
        return 100 * low

    log_factorials = np.array([math.lgamma(number + 1) for number in range(count + 1)])
    return lowest(right), 100 - lowest(count - right)


def p_value(one: Sequence[Measure], other: Sequence[Measure]) -> float:
    """Two-sided, by approximate randomization: how often swapping sentences between two systems' runs
    gives as large a difference."""
    pairs = [(one[at % len(one)], other[at % len(other)]) for at in range(max(len(one), len(other)))]
    sums = [(our.rows.sum(axis=0), their.rows.sum(axis=0), their.rows - our.rows) for our, their in pairs]
    compute, count = one[0].compute, len(one[0].rows)

    def difference(swapped: np.ndarray) -> float:
        total = 0.0
        for ours, theirs, gaps in sums:
            moved = swapped @ gaps
            total += compute((ours + moved).tolist()) - compute((theirs - moved).tolist())
        return abs(total)

    rng, seen = np.random.default_rng(0), difference(np.zeros(count))
    as_large = sum(difference(rng.integers(2, size=count)) >= seen - 1e-9 for _ in range(RESAMPLES))
    return (as_large + 1) / (RESAMPLES + 1)
