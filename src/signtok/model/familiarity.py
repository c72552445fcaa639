"""How far a clip lies from the training data, as the encoder sees both.

A decoder is as fluent on a foreign sign language as on its own, so its probabilities cannot tell.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch
from safetensors.torch import load_file, save
from torch import Tensor

from signtok.core.files import replacing

SHRINKAGE = 0.01  # Of the mean variance, so that no direction is taken to be impossible.


@dataclass(frozen=True)
class Familiarity:
    """A Gaussian over the encoder's steps. mean: (width,). covariance: (width, width)."""

    mean: Tensor
    covariance: Tensor
    limit: float = 1.0  # A clip further away than this is unlike the training data.

    @classmethod
    def fit(cls, states: Tensor) -> "Familiarity":
        """states: (steps, width)."""
        return cls(states.mean(dim=0), states.T.cov(correction=0))

    @classmethod
    def load(cls, path: Path, limit: float) -> "Familiarity":
        return cls(**load_file(path), limit=limit)

    def save(self, path: Path) -> None:
        with replacing(path) as scratch:
            scratch.write_bytes(save({"mean": self.mean, "covariance": self.covariance.contiguous()}))

    def joined(self, other: "Familiarity") -> "Familiarity":
        """The Gaussian of both sets of steps, with equal weight."""
        gap = (self.mean - other.mean) / 2
        covariance = (self.covariance + other.covariance) / 2 + gap.outer(gap)
        return Familiarity(other.mean + gap, covariance)

    def strangeness(self, states: Tensor) -> tuple[float, float]:
        """The Mahalanobis distance of one clip (steps, width), in limits: overall, and at its worst step."""
        squares = ((states - self.mean) @ self._whitening).square().sum(dim=1)
        return squares.mean().sqrt().item() / self.limit, squares.max().sqrt().item() / self.limit

    @cached_property
    def _whitening(self) -> Tensor:
        floor = SHRINKAGE * self.covariance.diagonal().mean() + 1e-8
        return torch.linalg.cholesky(self.covariance + floor * torch.eye(len(self.mean))).inverse().T
