import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from signtok.matching.alignment import best_sequence, forced_alignment, forward_scores, warped_distances
from signtok.matching.features import resample


def test_warping_forgives_pace_but_not_order():
    clip, slower_start, backwards = np.array([[0.0, 1, 2, 2], [0, 0, 1, 2], [2, 2, 1, 0]])
    costs = np.stack([np.abs(clip[:, None] - other) for other in (slower_start, backwards)], axis=2)
    # Backwards: the first pair twice (4), then 1, 0, 0, 1 down the edge, and 1 + 2 along it. Eight in weight.
    assert warped_distances(costs) == pytest.approx([0, 8 / 8])


@given(st.integers(0, 999), st.integers(4, 6), st.integers(2, 5))
def test_viterbi_finds_the_best_of_all_paths(seed, steps, states):
    scores = np.random.default_rng(seed).normal(size=(steps, states))
    moves = [one for one in itertools.product(range(3), repeat=steps - 1) if sum(one) == states - 1]
    paths = {tuple(np.cumsum([0, *one])): 0.5 * one.count(2) for one in moves}
    totals = {path: scores[range(steps), path].sum() - skips for path, skips in paths.items()}
    assert tuple(forced_alignment(scores, 0.5)) == max(totals, key=totals.get)
    assert forward_scores(scores, 0.5)[-1, -1] == pytest.approx(max(totals.values()))


def test_chains_are_found_in_order_with_the_gaps_between_them():
    shown = [None, (1, 0), (1, 1), (1, 1), (0, 0), (0, 1), None, None, (1, 0), (1, 1)]  # (chain, state)
    scores = np.full((len(shown), 2, 2), -5.0)
    for step, state in enumerate(shown):
        if state:
            scores[step, *state] = 0
    assert best_sequence(((own, -2.0) for own in scores), 9, 1) == [(1, 1, 4), (0, 4, 6), (1, 8, 10)]
    assert best_sequence(((own, -2.0) for own in scores), 9, 7) == []


def test_resampling_takes_means():
    values = np.array([[0.0], [3], [9]])
    assert resample(values, 2)[:, 0] == pytest.approx([(0 + 1.5) / 1.5, (1.5 + 9) / 1.5])
    assert resample(values, 6)[:, 0] == pytest.approx([0, 0, 3, 3, 9, 9])
