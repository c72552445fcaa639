"""Choosing one sentence among the finished hypotheses."""

from collections.abc import Sequence

import numpy as np

from signtok.search.beam import Hypothesis

ORDERS = 4


def choose(hypotheses: Sequence[Hypothesis], length_penalty: float, consensus: bool) -> Hypothesis:
    """The most probable one, after dividing by length to the power of `length_penalty`; or, by
    `consensus`, the one that shares most n-grams with the probable ones (minimum Bayes risk)."""
    lengths = np.array([len(hypothesis.units) + 1 for hypothesis in hypotheses])
    scores = np.array([hypothesis.log_probability for hypothesis in hypotheses]) / lengths**length_penalty
    if consensus:
        scores *= lengths.mean() ** length_penalty
        scores = _agreement(hypotheses, lengths) @ np.exp(0.5 * (scores - scores.max()))
    return hypotheses[int(scores.argmax())]


def _agreement(hypotheses: Sequence[Hypothesis], lengths: np.ndarray) -> np.ndarray:
    """(hypotheses, references): each one's smoothed sentence BLEU against each other one."""
    log_precision = np.zeros((len(hypotheses), len(hypotheses)))
    for order in range(1, ORDERS + 1):
        columns: dict[tuple, int] = {}
        cells = []
        for row, hypothesis in enumerate(hypotheses):
            units, seen = [*hypothesis.units, -1], dict[tuple, int]()
            for gram in zip(*(units[start:] for start in range(order)), strict=False):
                # Numbering repeats makes a dot product count clipped matches.
                seen[gram] = seen.get(gram, 0) + 1
                cells.append((row, columns.setdefault((gram, seen[gram]), len(columns))))
        holds = np.zeros((len(hypotheses), len(columns)))
        if cells:
            holds[tuple(zip(*cells, strict=True))] = 1
        log_precision += np.log((holds @ holds.T + 1) / (holds.sum(axis=1, keepdims=True) + 1))
    brevity = np.minimum(0, 1 - lengths[None] / lengths[:, None])
    return np.exp(log_precision / ORDERS + brevity)
