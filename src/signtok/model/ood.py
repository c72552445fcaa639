"""Out-of-distribution detection: how far a clip lies from the training data.

A decoder is as fluent on a foreign sign language as on its own, so its probabilities cannot tell.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch
from safetensors.torch import load_file, save
from torch import Tensor

from signtok.core import atomic_write

SHRINKAGE = 0.01  # Of the mean variance, so that no direction is taken to be impossible.

Views = Sequence[Tensor]
"""One clip as the encoder's states and as its embedded tokens, each (time, width).

The first shows foreign signs best. But an encoder trained on few clips makes anything look like one of them.
"""


@dataclass(frozen=True)
class Gaussian:
    """Over the vectors of one view. mean: (width,). covariance: (width, width)."""

    mean: Tensor
    covariance: Tensor
    limit: float = 1.0  # A clip further away than this is unlike the training data.

    @classmethod
    def fit(cls, vectors: Tensor) -> Gaussian:
        return cls(vectors.mean(dim=0), vectors.T.cov(correction=0))

    def joined(self, other: Gaussian) -> Gaussian:
        """The Gaussian of both sets of vectors, with equal weight."""
        gap = (self.mean - other.mean) / 2
        return Gaussian(other.mean + gap, (self.covariance + other.covariance) / 2 + gap.outer(gap))

    def distance(self, vectors: Tensor) -> tuple[float, float]:
        """A clip's Mahalanobis distance, in limits: overall, and at its most distant vector."""
        squares = ((vectors - self.mean) @ self._whitening).square().sum(dim=1)
        return squares.mean().sqrt().item() / self.limit, squares.max().sqrt().item() / self.limit

    @cached_property
    def _whitening(self) -> Tensor:
        floor = SHRINKAGE * self.covariance.diagonal().mean() + 1e-8
        return torch.linalg.cholesky(self.covariance + floor * torch.eye(len(self.mean))).inverse().T


@dataclass(frozen=True)
class OodDetector:
    states: Gaussian
    tokens: Gaussian

    @classmethod
    def load(cls, path: Path, limit: float) -> OodDetector:
        """The model's config holds the first limit, so that a missing file is noticed."""
        saved = load_file(path)
        tokens = Gaussian(saved["token_mean"], saved["token_covariance"], saved["token_limit"].item())
        return cls(Gaussian(saved["mean"], saved["covariance"], limit), tokens)

    def save(self, path: Path) -> None:
        tensors = {
            "mean": self.states.mean,
            "covariance": self.states.covariance,
            "token_mean": self.tokens.mean,
            "token_covariance": self.tokens.covariance,
            "token_limit": torch.tensor(self.tokens.limit),
        }
        with atomic_write(path) as scratch:
            scratch.write_bytes(save({name: tensor.contiguous() for name, tensor in tensors.items()}))

    def score(self, views: Views) -> tuple[float, float]:
        """Overall, by the more distant view; and at the encoder's most distant state."""
        overall, worst = self.states.distance(views[0])
        return max(overall, self.tokens.distance(views[1])[0]), worst
