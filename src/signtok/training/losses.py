"""Cross-entropy with label smoothing, with its gradient in closed form.

The scores are (units, vocabulary), the largest tensor of a step. Autograd would pass over it
several more times, in float32.
"""

from typing import Any

import torch
from torch import Tensor


class _SmoothedCrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, scores: Tensor, targets: Tensor, smoothing: float) -> Tensor:
        gradient = scores.softmax(dim=1)
        rows = torch.arange(len(targets), device=targets.device)
        loss = -gradient[rows, targets].float().clamp(min=1e-30).log().sum()
        gradient -= smoothing / scores.shape[1]
        gradient[rows, targets] -= 1 - smoothing
        context.save_for_backward(gradient)
        return loss

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        return context.saved_tensors[0].mul_(outer[0].item()), None, None


def unit_loss(scores: Tensor, targets: Tensor, smoothing: float) -> Tensor:
    """The summed cross-entropy. scores: (units, vocabulary). targets: (units,).

    Only the gradient is smoothed. The value is the plain one, which can be compared between runs.
    """
    return _SmoothedCrossEntropy.apply(scores, targets, smoothing)
