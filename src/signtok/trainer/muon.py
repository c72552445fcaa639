"""Muon (Jordan et al. 2024): momentum, with each matrix's update made orthogonal.

torch.optim.Muon takes one matrix at a time and always in bfloat16, which most laptops only emulate.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
# Odd quintics, each the minimax fit to 1 on the range that the one before leaves. Together they
# take singular values from 0.01...1 to 0.72...1.28, in three iterations where the usual recipe has five.
POLYNOMIALS = ((8.0172, -22.941, 16.6113), (3.612, -2.6521, 0.5123), (2.661, -1.9451, 0.4357))


def orthogonalize(matrices: Tensor) -> Tensor:
    """matrices: (count, rows, columns), with rows <= columns."""
    for iteration, (linear, cubic, quintic) in enumerate(POLYNOMIALS):
        gram = matrices @ matrices.mT
        if iteration == 0:
            # This bounds the largest singular value more tightly than the matrix's own norm.
            bound = 1.05 * gram.float().norm(dim=(1, 2), keepdim=True) + 1e-20
            matrices, gram = matrices * bound.rsqrt().to(gram.dtype), gram * (1 / bound).to(gram.dtype)
        factor = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, factor, matrices, beta=linear)
    return matrices


class Muon(torch.optim.Optimizer):
    def __init__(
        self, matrices: Iterable[Tensor], lr: float, weight_decay: float, dtype: torch.dtype
    ) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                by_shape[weight.shape].append(weight)
        for (rows, columns), weights in by_shape.items():
            updates = weights[0].new_empty(len(weights), rows, columns, dtype=self.dtype)
            for weight, update in zip(weights, updates, strict=True):
                if not self.state[weight]:
                    self.state[weight]["momentum"] = torch.zeros_like(weight)
                momentum = self.state[weight]["momentum"].lerp_(weight.grad, 1 - MOMENTUM)
                update.copy_(weight.grad.lerp_(momentum, MOMENTUM))
            updates = orthogonalize(updates) if rows <= columns else orthogonalize(updates.mT).mT.contiguous()
            # This size of step matches AdamW's, so that one learning rate serves both.
            scale = group["lr"] * 0.2 * max(rows, columns) ** 0.5
            for weight, update in zip(weights, updates, strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"]).add_(update, alpha=-scale)
