"""What every translator gives to training and search."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from torch import Tensor, nn

from signtok.config.settings import TranslatorSettings
from signtok.encoders.batch import Batch, InputFormat
from signtok.encoders.front_end import FrontEnd
from signtok.encoders.layers import Dropout, Linear, length_mask
from signtok.search.beam import beams_of


@dataclass(frozen=True)
class Memory:
    """The encoded clips. states: (clips, time, width). lengths: (clips,)."""

    states: Tensor
    lengths: Tensor
    finals: tuple[Tensor, ...] = ()  # Each recurrent layer's last state, (clips, width).

    @property
    def mask(self) -> Tensor:
        return length_mask(self.lengths, self.states.shape[1])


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


class Translator(nn.Module, ABC):
    def __init__(self, settings: TranslatorSettings, source: InputFormat, unit_count: int) -> None:
        super().__init__()
        self.width = settings.width
        self.front = FrontEnd(source, settings)
        self.dropout = Dropout(settings.dropout)
        self.units = nn.Embedding(unit_count, self.width)
        nn.init.normal_(self.units.weight, std=self.width**-0.5)
        self.output = Linear(self.width, unit_count)
        nn.init.zeros_(self.output.bias)
        if settings.tie_output:
            self.output.weight = self.units.weight
        self.ctc = Linear(self.width, unit_count) if settings.ctc_weight else None

    @abstractmethod
    def encode(self, batch: Batch) -> Memory: ...

    @abstractmethod
    def decode(self, memory: Memory, units: Tensor) -> Tensor:
        """Whole sentences at once. units: (clips, length). Returns (clips, length, width), for `output`."""

    @abstractmethod
    def start(self, memory: Memory) -> DecoderState:
        """The state before the first unit, with one beam a clip."""

    @abstractmethod
    def step(self, state: DecoderState, units: Tensor) -> Tensor:
        """Advance `state` by one unit. units: (clips, beams). Returns (clips, beams, width)."""

    def embed(self, units: Tensor) -> Tensor:
        return self.units(units) * self.width**0.5

    def tables(self) -> list[Tensor]:
        """Weights with a row for each symbol or unit, which optimizers treat apart from matrices."""
        embeddings = [module for module in self.modules() if isinstance(module, nn.Embedding)]
        return [module.weight for module in (*embeddings, self.output, self.ctc) if module is not None]

    def init_glorot(self) -> None:
        for weight in self.parameters():
            if weight.ndim == 2:
                nn.init.xavier_normal_(weight)
