"""The front end: embed any tokens, shorten the sequence, and mix neighbouring tokens."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from signtok.config.settings import TranslatorSettings
from signtok.core.tokens import Span
from signtok.encoders.batch import Batch, InputFormat
from signtok.encoders.geometry import describe_points
from signtok.encoders.layers import ConvBlock, Dropout, length_mask, mean_and_scale
from signtok.encoders.pixel_embedding import PixelEmbedding

OUTLIER = 6.0  # In standard deviations.


class SymbolEmbedding(nn.Module):
    def __init__(self, count: int, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding(count, width)
        nn.init.normal_(self.table.weight, std=width**-0.5)

    def forward(self, batch: Batch) -> Tensor:
        return self.table(batch.parts["symbols"]) * self.table.embedding_dim**0.5


class PartEmbedding(nn.Module):
    """Embeds one part. Both hands share one, so that each learns from the other's examples."""

    mean: Tensor
    scale: Tensor

    def __init__(self, span: Span, width: int, dropout: float) -> None:
        super().__init__()
        self.is_points = span.kind == "points"
        size = span.size
        if self.is_points:
            size = describe_points(torch.zeros(1, 1, size // 4, 4)).shape[2]
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("scale", torch.ones(size))
        self.dropout = Dropout(0 if self.is_points else dropout)
        self.project = nn.Linear(size, width)

    def rows(self, part: Tensor, side: str | None) -> tuple[Tensor, Tensor]:
        """The tokens that hold anything: their values (rows, size), and their flat places (rows,)."""
        present = (part[..., 3] if self.is_points else part.abs()).amax(dim=2) > 0
        places = present.flatten().nonzero()[:, 0]
        if self.is_points and len(places):
            part = describe_points(part * part.new_tensor([-1, 1, 1, 1]) if side == "left" else part)
        return part.flatten(0, 1).index_select(0, places).float().view(-1, len(self.mean)), places

    def standardize_by(self, rows: Tensor) -> None:
        if len(rows) < 2:
            self.scale.zero_()
        else:
            self.mean, self.scale = mean_and_scale(rows)

    def forward(self, part: Tensor, side: str | None) -> Tensor:
        if not self.scale.any():
            # Training never showed this part, so its weights would only add noise.
            part = torch.zeros_like(part)
        rows, places = self.rows(part, side)
        rows = rows.sub_(self.mean).mul_(self.scale).clamp_(-OUTLIER, OUTLIER)
        if self.training and self.dropout.probability:
            # One mask for a whole clip: neighbouring frames would fill in each other's gaps.
            rows *= self.dropout(rows.new_ones(len(part), rows.shape[1]))[places // part.shape[1]]
        rows = functional.silu(self.project(rows))
        states = rows.new_zeros(part.shape[0] * part.shape[1], rows.shape[1])
        return states.index_copy(0, places, rows).unflatten(0, part.shape[:2])


class VectorEmbedding(nn.Module):
    def __init__(self, spans: Sequence[Span], settings: TranslatorSettings) -> None:
        super().__init__()
        self.spans = spans
        # Hands carry most of the message, so body and face get less room.
        widths = [settings.width // (4 if span.kind == "points" and not span.side else 1) for span in spans]
        self.parts = nn.ModuleDict()
        for span, width in zip(spans, widths, strict=True):
            self.parts[span.part] = PartEmbedding(span, width, settings.feature_dropout)
        self.join = nn.Linear(sum(widths), settings.width)

    def standardize_by(self, batches: Iterable[Batch]) -> None:
        batches = list(batches)
        for part, embedding in self.parts.items():
            assert isinstance(embedding, PartEmbedding)
            spans = [span for span in self.spans if span.part == part]
            rows = [embedding.rows(one.parts[span.name], span.side)[0] for one in batches for span in spans]
            embedding.standardize_by(torch.cat(rows))

    def forward(self, batch: Batch) -> Tensor:
        parts = [self.parts[span.part](batch.parts[span.name], span.side) for span in self.spans]
        return self.join(torch.cat(parts, dim=2))


class FrontEnd(nn.Module):
    def __init__(self, source: InputFormat, settings: TranslatorSettings) -> None:
        super().__init__()
        width, self.shorten = settings.width, settings.shorten
        self.embedding: nn.Module
        if source.symbols:
            self.embedding = SymbolEmbedding(len(source.symbols), width)
        elif source.pictures:
            self.embedding = PixelEmbedding(source.pictures, settings)
        else:
            self.embedding = VectorEmbedding(source.spans, settings)
        self.fold = nn.Linear(self.shorten * width, width) if self.shorten > 1 else nn.Identity()
        self.norm = nn.Identity() if source.symbols else nn.LayerNorm(width)
        self.blocks = nn.ModuleList(ConvBlock(width, settings.dropout) for _ in range(settings.conv_blocks))

    def forward(self, states: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """From what `embedding` gave: states (clips, time, width) and lengths (clips,), both shortened."""
        if self.shorten > 1:
            states = states * length_mask(lengths, states.shape[1])[..., None]
            states = functional.pad(states, (0, 0, 0, -states.shape[1] % self.shorten))
            states = self.fold(states.unflatten(1, (-1, self.shorten)).flatten(2))
            lengths = (lengths + self.shorten - 1) // self.shorten
        states = self.norm(states).float()
        mask = length_mask(lengths, states.shape[1])
        for block in self.blocks:
            states = block(states, mask)
        return states, lengths
