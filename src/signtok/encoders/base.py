"""What every encoder gives."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

from torch import Tensor, nn

from signtok.config.settings import TranslatorSettings
from signtok.encoders.batch import Batch, InputFormat
from signtok.encoders.front_end import FrontEnd, VectorEmbedding
from signtok.encoders.layers import length_mask
from signtok.encoders.pixel_embedding import PixelEmbedding


@dataclass(frozen=True)
class Memory:
    """The encoded clips. states: (clips, time, width). lengths: (clips,)."""

    states: Tensor
    lengths: Tensor
    finals: tuple[Tensor, ...] = ()  # Each recurrent layer's last state, (clips, width).

    @property
    def mask(self) -> Tensor:
        return length_mask(self.lengths, self.states.shape[1])


class Encoder(nn.Module, ABC):
    """It knows no text, so it can be trained under any decoder or head."""

    def __init__(self, source: InputFormat, settings: TranslatorSettings) -> None:
        super().__init__()
        self.width = settings.width
        self.front = FrontEnd(source, settings)

    def standardize_by(self, batches: Iterable[Batch]) -> None:
        """Before training: take each channel's mean and spread from a sample of the training clips."""
        if isinstance(self.front.embedding, VectorEmbedding | PixelEmbedding):
            self.front.embedding.standardize_by(batches)

    def embed(self, batch: Batch) -> Tensor:
        """Each token by itself, before any shortening: (clips, time, width)."""
        return self.front.embedding(batch)

    def forward(self, batch: Batch, embedded: Tensor | None = None) -> Memory:
        """`embedded` is what `embed` gave, for a caller that needs it too."""
        return self.encode(*self.front(self.embed(batch) if embedded is None else embedded, batch.lengths))

    @abstractmethod
    def encode(self, states: Tensor, lengths: Tensor) -> Memory:
        """From the front end's states (clips, time, width) and their lengths (clips,)."""
