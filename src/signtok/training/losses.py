"""Losses whose gradients are known in closed form.

Scores over the vocabulary are the largest tensors of a step. Autograd would pass over them several
more times, in float32.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from signtok.encoders.layers import length_mask

TINY = 1e-30


class _WithGradient(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, scores: Tensor, loss: Tensor, gradient: Tensor) -> Tensor:
        context.save_for_backward(gradient)
        return loss.clone()

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        return context.saved_tensors[0].mul_(outer[0].item()), None, None


def unit_loss(scores: Tensor, targets: Tensor, smoothing: float) -> Tensor:
    """The summed cross-entropy. scores: (units, vocabulary). targets: (units,).

    Only the gradient is smoothed. The value is the plain one, which can be compared between runs.
    """
    gradient = scores.detach().softmax(dim=1)
    rows = torch.arange(len(targets), device=targets.device)
    loss = -gradient[rows, targets].float().clamp(min=TINY).log().sum()
    gradient -= smoothing / scores.shape[1]
    gradient[rows, targets] -= 1 - smoothing
    return _WithGradient.apply(scores, loss, gradient)


def ctc_loss(scores: Tensor, input_lengths: Tensor, targets: Tensor, lengths: Tensor, blank: int) -> Tensor:
    """The summed CTC loss; a clip too short for its sentence adds nothing.

    scores: (clips, time, vocabulary). targets: (clips, units). input_lengths, lengths: (clips,).
    """
    gradient = scores.detach().softmax(dim=2)
    # Only the blank and the batch's own units take part in any alignment.
    used, renumbered = functional.pad(targets, (0, 1), value=blank).unique(return_inverse=True)
    chosen = gradient.index_select(2, used).float().clamp(min=TINY).log().requires_grad_()
    losses = functional.ctc_loss(
        chosen.transpose(0, 1), renumbered, input_lengths, lengths, int(renumbered[0, -1]), "none", True
    )
    # What torch gives as this gradient is already the one for the scores before the softmax.
    (own,) = torch.autograd.grad(losses.sum(), chosen)
    counts = length_mask(input_lengths, scores.shape[1]) & (losses != 0)[:, None]  # (clips, time)
    gradient *= counts[..., None].to(gradient.dtype)
    gradient.index_copy_(2, used, own.to(gradient.dtype))
    return _WithGradient.apply(scores, losses.detach().sum(), gradient)
