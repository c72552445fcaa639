"""What every decoder gives to training and search."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from torch import Tensor, nn

from signtok.config.settings import TranslatorSettings
from signtok.encoders.base import Memory
from signtok.encoders.layers import Dropout, OutputLayer
from signtok.search.beam import beams_of
from signtok.text.vocabulary import Vocabulary


@dataclass
class DecoderState:
    """per_clip: tensors (clips, ...) that a clip's beams share. per_beam: tensors (clips, beams, ...)."""

    per_clip: list[Tensor]
    per_beam: list[Tensor]
    position: int = 0

    def select(self, clips: Tensor | None, parents: Tensor) -> None:
        """Keep `clips` (all, if None), and give each new beam its parent's state. parents: (kept, beams)."""
        if clips is not None:
            self.per_clip = [tensor.index_select(0, clips) for tensor in self.per_clip]
        self.per_beam = [tensor[beams_of(clips, parents)] for tensor in self.per_beam]


class Decoder(nn.Module, ABC):
    """It brings its own vocabulary, and with it the ids that pad, start and end a sentence."""

    vocabulary: Vocabulary

    @abstractmethod
    def forward(self, memory: Memory, units: Tensor, wanted: Tensor) -> Tensor:
        """Whole sentences at once. units, wanted: (clips, length). Returns logits (wanted, vocabulary)."""

    @abstractmethod
    def start(self, memory: Memory) -> DecoderState:
        """The state before the first unit, with one beam a clip."""

    @abstractmethod
    def advance(self, state: DecoderState, units: Tensor) -> Tensor:
        """Move `state` on by one unit. units: (clips, beams). Returns logits (clips, beams, vocabulary)."""


class EmbeddingDecoder(Decoder):
    """A decoder that learns its own table of units."""

    def __init__(self, vocabulary: Vocabulary, settings: TranslatorSettings) -> None:
        super().__init__()
        self.vocabulary, self.dropout = vocabulary, Dropout(settings.dropout)
        self.units = nn.Embedding(len(vocabulary), settings.width)
        nn.init.normal_(self.units.weight, std=settings.width**-0.5)
        self.output = OutputLayer(settings.width, len(vocabulary))
        nn.init.zeros_(self.output.bias)
        if settings.tie_output:
            self.output.weight = self.units.weight

    def forward(self, memory: Memory, units: Tensor, wanted: Tensor) -> Tensor:
        states = self.decode(memory, units).flatten(0, 1)
        return self.output(states.index_select(0, wanted.flatten().nonzero()[:, 0]))

    @abstractmethod
    def decode(self, memory: Memory, units: Tensor) -> Tensor:
        """(clips, length, width), before the output layer."""

    def embed(self, units: Tensor) -> Tensor:
        return self.units(units) * self.units.embedding_dim**0.5
