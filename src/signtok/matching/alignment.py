"""Dynamic programming over time: warping two clips onto each other, and Viterbi paths through states."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

NEVER = -1e9


def warped_distances(costs: np.ndarray) -> np.ndarray:
    """Dynamic time warping of many pairs. costs: (time, time, ...). Returns each pair's mean cost (...)."""
    length = len(costs)
    above = np.full((length + 1, *costs.shape[2:]), np.inf, costs.dtype)
    above[0] = 0
    for row in costs:
        here = np.empty_like(above)
        here[0] = np.inf
        # A diagonal step counts twice, so that every path has the same total weight.
        entering = np.minimum(above[1:], above[:-1] + row) + row
        for column in range(length):
            np.minimum(entering[column], here[column] + row[column], out=here[column + 1, ...])
        above = here
    return above[-1] / (2 * length)


def forward_scores(scores: np.ndarray, skip: float) -> np.ndarray:
    """The best path from the first state to each. At each step it stays, moves on, or skips one state.

    scores: (time, ..., states), of each state at each step. Returns the paths' totals, in that shape.
    """
    totals = np.full((*scores.shape[:-1], scores.shape[-1] + 2), NEVER, scores.dtype)
    totals[0, ..., 2] = scores[0, ..., 0]
    for before, here, own in zip(totals, totals[1:], scores[1:], strict=False):
        here[..., 2:] = own + np.maximum(
            np.maximum(before[..., 2:], before[..., 1:-1]), before[..., :-2] - skip
        )
    return totals[..., 2:]


def forced_alignment(scores: np.ndarray, skip: float) -> np.ndarray:
    """The state at each step (time,) on the best path through all. scores: (time, states)."""
    totals = np.pad(forward_scores(scores, skip), ((0, 0), (2, 0)), constant_values=NEVER).tolist()
    path = [scores.shape[1] - 1]
    for before in reversed(totals[:-1]):
        skipped, moved, stayed = before[path[-1] : path[-1] + 3]
        choices = stayed, moved, skipped - skip
        path.append(max(path[-1] - choices.index(max(choices)), 0))
    return np.array(path[::-1])


class Stretch(NamedTuple):
    chain: int
    start: int
    stop: int


def best_sequence(steps: Iterable[tuple[np.ndarray, float]], skip: float, penalty: float) -> list[Stretch]:
    """One-pass decoding (Ney 1984): the chains of states that, one after another, explain the clip best.

    Each step has scores (chains, states), and one for lying in no chain. Entering a chain costs `penalty`.
    """
    outside, endings = 0.0, list[Stretch | None]()
    for step, (own, between) in enumerate(steps):
        if not step:
            totals = np.full((len(own), own.shape[1] + 2), NEVER, own.dtype)
            starts = np.zeros(totals.shape, np.int32)  # When each state's best path entered its chain.
        totals[:, 1], starts[:, 1] = outside - penalty, step
        stayed, moved, skipped = totals[:, 2:], totals[:, 1:-1], totals[:, :-2] - skip
        best = np.maximum(np.maximum(stayed, moved), skipped)
        entered = np.where(best == moved, starts[:, 1:-1], starts[:, :-2])
        starts[:, 2:] = np.where(best == stayed, starts[:, 2:], entered)
        totals[:, 2:] = best + own
        chain, outside = int(totals[:, -1].argmax()), outside + between
        endings.append(
            Stretch(chain, int(starts[chain, -1]), step + 1) if totals[chain, -1] > outside else None
        )
        outside = max(outside, totals[chain, -1])
    found, stop = [], len(endings)
    while stop:
        if ending := endings[stop - 1]:
            found.append(ending)
        stop = ending.start if ending else stop - 1
    return found[::-1]
