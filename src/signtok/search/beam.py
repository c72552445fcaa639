"""One batched beam search for every translator and ensemble."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from signtok.text import SpecialIds


class Scorer(Protocol):
    def advance(self, units: Tensor) -> Tensor:
        """Take each beam's newest unit (clips, beams); give the next one's log-probabilities
        (clips, beams, vocabulary), in a tensor that the caller may change."""

    def select(self, clips: Tensor | None, parents: Tensor) -> None:
        """Keep `clips` (all, if None); each new beam continues the one that `parents` names."""


class Hypothesis(NamedTuple):
    units: list[int]
    log_probability: float  # Of the units and the end after them.


def beams_of(clips: Tensor | None, parents: Tensor) -> tuple[Tensor, Tensor]:
    """The index that applies a `select` to any tensor (clips, beams, ...)."""
    return (torch.arange(len(parents), device=parents.device) if clips is None else clips)[:, None], parents


def beam_search(
    scorers: Sequence[tuple[float, Scorer]], clip_count: int, width: int, max_units: int, special: SpecialIds
) -> list[list[Hypothesis]]:
    """Each clip's finished hypotheses, under the weighted sum of the scorers.

    A clip stops when `width` hypotheses have finished and no live one can beat the best of them.
    The length penalty plays no part here, so one search serves to try every value of it.
    """
    finished: list[list[Hypothesis]] = [[] for _ in range(clip_count)]
    clips = torch.arange(clip_count)
    history = torch.full((clip_count, 1, 1), special.start)  # (clips, beams, length)
    totals = torch.zeros(clip_count, 1)
    best, counts = torch.full((clip_count,), -math.inf), torch.zeros(clip_count)
    for length in itertools.count():
        scores = _weighted_sum(scorers, history[:, :, -1])
        endings = totals + (scores[:, :, special.end] if length else -math.inf)
        scores[:, :, list(special)] = -math.inf
        totals, parents, units = _best_continuations(scores, totals, width)
        if length == max_units:
            totals = torch.full_like(totals, -math.inf)

        ends = endings > totals[:, -1:]
        if ends.any():
            owners = clips[:, None].expand_as(ends)[ends].tolist()
            found = map(Hypothesis, history[ends][:, 1:].tolist(), endings[ends].tolist(), strict=True)
            for owner, hypothesis in zip(owners, found, strict=True):
                finished[owner].append(hypothesis)
            best = torch.maximum(best, endings.masked_fill(~ends, -math.inf).amax(dim=1))
            counts += ends.sum(dim=1)

        live = ((counts < width) | (totals[:, 0] > best)) & (totals[:, 0] > -math.inf)
        if not live.any():
            break
        kept = None if live.all() else live.nonzero()[:, 0]
        history = torch.cat([history[beams_of(None, parents)], units[..., None]], dim=2)
        if kept is not None:
            clips, history, totals, parents = clips[kept], history[kept], totals[kept], parents[kept]
            best, counts = best[kept], counts[kept]
        for _, scorer in scorers:
            scorer.select(kept, parents)
    return finished


def _weighted_sum(scorers: Sequence[tuple[float, Scorer]], units: Tensor) -> Tensor:
    (weight, first), *others = scorers
    scores = first.advance(units)
    if weight != 1:
        scores *= weight
    for weight, scorer in others:
        scores.add_(scorer.advance(units), alpha=weight)
    return scores


def _best_continuations(scores: Tensor, totals: Tensor, width: int) -> tuple[Tensor, Tensor, Tensor]:
    """The new totals, parent beams and units, each (clips, beams), best first."""
    # The best `width` pairs lie among the `width` units whose best beam is best: a far smaller sort.
    scores += totals[..., None]
    shortlist = scores.amax(dim=1).topk(min(width, scores.shape[2]), sorted=False).indices
    pairs = scores.gather(2, shortlist[:, None].expand(-1, scores.shape[1], -1)).flatten(1)
    totals, picks = pairs.topk(min(width, pairs.shape[1]))
    return totals, picks // shortlist.shape[1], shortlist.gather(1, picks % shortlist.shape[1])
