"""Small layers, written for speed on a CPU."""

import math
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

POOL_SIZE = 1 << 21
ONEDNN_ROWS = 256  # Fewer do not repay the conversion.
_PREFERS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"


@cache
def _mask_pool(probability: float, size: int, dtype: torch.dtype) -> Tensor:
    draws = torch.rand(size, generator=torch.Generator().manual_seed(0))
    return ((draws >= probability) / (1 - probability)).to(dtype)


class Dropout(nn.Module):
    """Masks are slices of one pre-drawn pool: drawing each afresh costs a CPU more than the layer."""

    def __init__(self, probability: float) -> None:
        super().__init__()
        self.probability = probability

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.probability:
            return values
        if not values.is_cpu:
            return functional.dropout(values, self.probability)
        count = values.numel()
        pool = _mask_pool(self.probability, max(POOL_SIZE, 2 << count.bit_length()), values.dtype)
        start = int(torch.randint(len(pool) - count, ()))
        return values * pool[start : start + count].view(values.shape)


class Linear(nn.Linear):
    """Translates large batches through oneDNN, since torch's default leaves AVX-512 unused on AMD."""

    def forward(self, states: Tensor) -> Tensor:
        is_large = states.numel() >= ONEDNN_ROWS * self.in_features
        if not (_PREFERS_ONEDNN and is_large and states.is_cpu and torch.is_inference_mode_enabled()):
            return super().forward(states)
        rows = super().forward(states.flatten(0, -2).contiguous().to_mkldnn()).to_dense()
        return rows.unflatten(0, states.shape[:-1])


class OutputLayer(Linear):
    """It has a row for each unit, so optimizers treat it as they treat an embedding."""

    is_table = True


def sinusoids(start: int, count: int, like: Tensor) -> Tensor:
    """Position signals (count, width), in the width, type and device of `like`."""
    width = like.shape[-1]
    frequencies = torch.exp(torch.arange(0, width, 2) * (-math.log(1000.0) / width))
    angles = torch.arange(start, start + count)[:, None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], dim=1).to(like)


def mean_and_scale(rows: Tensor) -> tuple[Tensor, Tensor]:
    """What standardizes each channel of (rows, channels)."""
    spread = rows.std(dim=0)
    # The floor keeps a channel that hardly varied in training from exploding later.
    return rows.mean(dim=0), 1 / (spread + 0.1 * spread.mean() + 1e-6)


def length_mask(lengths: Tensor, longest: int) -> Tensor:
    """(clips, time), bool: True on a clip's tokens, False on padding."""
    return torch.arange(longest, device=lengths.device) < lengths[:, None]


def attention_bias(allowed: Tensor, dtype: torch.dtype) -> Tensor:
    """0 where attention is allowed, and minus infinity elsewhere."""
    return torch.where(allowed, 0.0, -math.inf).to(dtype)


class ConvBlock(nn.Module):
    """A residual, gated, depthwise convolution over time."""

    def __init__(self, width: int, dropout: float, kernel: int = 5) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, 2 * width)
        self.mix = nn.Conv2d(width, width, (1, kernel), padding=(0, kernel // 2), groups=width)
        self.project = nn.Linear(width, width)
        self.dropout = Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """states: (clips, time, width). mask: (clips, time), False on padding."""
        hidden = functional.glu(self.expand(self.norm(states))) * mask[..., None]
        # As a channels-last picture of height 1, which is several times faster than Conv1d.
        hidden = self.mix(hidden.mT.unsqueeze(2)).squeeze(2).mT
        return states + self.dropout(self.project(functional.silu(hidden)))
