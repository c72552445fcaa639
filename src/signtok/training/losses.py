"""Cross-entropy with label smoothing and consistency, with its gradient in closed form.

The scores are (units, vocabulary), the largest tensor of a step. Autograd would pass over it a
dozen times, which on a CPU costs as much as the layers themselves.
"""

from typing import Any

import torch
from torch import Tensor


class _SmoothedCrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, scores: Tensor, targets: Tensor, smoothing: float, consistency: float
    ) -> Tensor:
        gradient = scores.softmax(dim=1)
        rows = torch.arange(len(targets), device=targets.device)
        right = gradient[rows, targets].float()
        if consistency:
            first, second = gradient.chunk(2)
            gap = first - second
            first.add_(gap, alpha=consistency)
            second.sub_(gap, alpha=consistency)
        gradient -= smoothing / scores.shape[1]
        gradient[rows, targets] -= 1 - smoothing
        context.save_for_backward(gradient)
        return -right.clamp(min=1e-30).log().sum()

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        return context.saved_tensors[0].mul_(outer[0].item()), None, None, None


def unit_loss(scores: Tensor, targets: Tensor, smoothing: float, consistency: float) -> Tensor:
    """The summed cross-entropy. scores: (units, vocabulary). targets: (units,).

    The value is the plain one, comparable between runs; the gradient includes both regularizers.
    With `consistency`, the two halves of the rows are two noisy views of the same units, and each is
    also trained towards the other's prediction.
    """
    return _SmoothedCrossEntropy.apply(scores, targets, smoothing, consistency)
