"""Comparing systems on the same sentences, by the paired bootstrap (Koehn 2004)."""

from collections.abc import Sequence

import numpy as np

from signtok.metrics.scores import RESAMPLES, measures_of


def resampled(
    name: str, runs: Sequence[Sequence[str]], references: Sequence[str], convention: str
) -> np.ndarray:
    """(resamples,): one score, as the mean over a system's runs. Every system gets the same resamples."""
    count, scores = len(references), []
    for hypotheses in runs:
        rows, compute = measures_of(hypotheses, references, convention)[name]
        counts, rng = np.array(rows, float), np.random.default_rng(0)
        totals = (counts[rng.integers(count, size=count)].sum(axis=0) for _ in range(RESAMPLES))
        scores.append([compute(total.tolist()) for total in totals])
    return np.mean(scores, axis=0)


def p_value(one: np.ndarray, other: np.ndarray) -> float:
    """Two-sided: how often the difference between two systems' resamples has the rarer sign."""
    rarer = min((one >= other).sum(), (one <= other).sum())
    return min(1.0, 2 * (int(rarer) + 1) / (len(one) + 1))
