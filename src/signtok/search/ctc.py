"""CTC prefix scores (Watanabe et al. 2017), which tie a hypothesis to what the encoder saw."""

import torch
from torch import Tensor
from torch.nn import functional

from signtok.search.beam import beams_of
from signtok.text import SpecialIds

IMPOSSIBLE = -1e4  # Finite, so that sums and differences stay numbers.
UNIT_FLOOR = -50.0  # A clip too short for its sentence still gets one, from the decoder.


class CtcPrefixScorer:
    """For each beam and each t up to the clip's length, it keeps the log-probability that the first t tokens
    spell the beam's prefix and end in its last unit (`on_unit`) or in a blank (`on_blank`)."""

    def __init__(self, log_probabilities: Tensor, mask: Tensor, special: SpecialIds) -> None:
        """log_probabilities: (clips, time, vocabulary). mask: (clips, time), False on padding."""
        self.special = special
        # Padding is a certain blank, which changes no sum.
        self.emissions = log_probabilities.double().masked_fill(~mask[..., None], IMPOSSIBLE)
        self.emissions[:, :, self.special.pad].masked_fill_(~mask, 0)
        self.probabilities = self.emissions.exp()
        self.on_blank = _running_sum(self.emissions[:, None, :, self.special.pad])
        self.on_unit = torch.full_like(self.on_blank, IMPOSSIBLE)
        self.last: Tensor | None = None

    def advance(self, units: Tensor) -> Tensor:
        # (clips, beams, time): each beam's own unit at every token.
        own = self.emissions.mT.gather(1, units[..., None].expand(-1, -1, self.emissions.shape[1]))
        prefix = own.new_zeros(*units.shape, 1)
        if self.last is not None:
            either = torch.logaddexp(self.on_unit, self.on_blank)
            ready = torch.where((units == self.last)[..., None], self.on_blank, either)[..., :-1]
            prefix = (ready + own).logsumexp(dim=2, keepdim=True)
            self.on_unit = _accumulate(ready, own)
            self.on_blank = _accumulate(self.on_unit[..., :-1], self.emissions[:, None, :, self.special.pad])
        self.last = units

        either = torch.logaddexp(self.on_unit, self.on_blank)
        peak = either.amax(dim=2, keepdim=True)
        scores = ((either[..., :-1] - peak).exp() @ self.probabilities).log() + peak
        # The same unit again needs a blank in between.
        scores.scatter_(2, units[..., None], (self.on_blank[..., :-1] + own).logsumexp(dim=2, keepdim=True))
        scores[:, :, self.special.end] = either[:, :, -1]
        scores = (scores - prefix).masked_fill(prefix < IMPOSSIBLE / 2, UNIT_FLOOR)
        return scores.clamp(UNIT_FLOOR, 0).float()

    def select(self, clips: Tensor | None, parents: Tensor) -> None:
        assert self.last is not None
        if clips is not None:
            self.emissions, self.probabilities = self.emissions[clips], self.probabilities[clips]
        beams = beams_of(clips, parents)
        self.on_unit, self.on_blank, self.last = self.on_unit[beams], self.on_blank[beams], self.last[beams]


def _running_sum(values: Tensor) -> Tensor:
    return functional.pad(values.cumsum(dim=2), (1, 0))


def _accumulate(entering: Tensor, staying: Tensor) -> Tensor:
    """Solve r[t+1] = (r[t] + entering[t]) * staying[t], r[0] = 0, for all t at once, in logarithms."""
    sums = _running_sum(staying)
    result = sums[..., 1:] + (entering - sums[..., :-1]).logcumsumexp(dim=2)
    return functional.pad(result, (1, 0), value=IMPOSSIBLE)
