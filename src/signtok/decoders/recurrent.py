"""LSTM or GRU decoders with Bahdanau's additive attention or Luong's multiplicative one."""

from typing import Any

import torch
from torch import Tensor, nn

from signtok.config.settings import TranslatorSettings
from signtok.decoders.base import DecoderState, EmbeddingDecoder
from signtok.encoders.base import Memory
from signtok.encoders.layers import Linear, attention_bias
from signtok.text.vocabulary import Vocabulary


class Cell(nn.Module):
    """One decoder layer. Its state is (clips, beams, width): the output, and an LSTM's memory cell."""

    def __init__(self, kind: str, width: int, has_input: bool) -> None:
        super().__init__()
        self.is_lstm = kind == "lstm"
        self.gate_size = (4 if self.is_lstm else 3) * width
        self.from_input = Linear(width, self.gate_size, bias=False) if has_input else None
        self.from_state = Linear(width, self.gate_size)
        with torch.no_grad():
            self.from_state.bias[width : 2 * width] = 1  # The forget gate's bias.

    def forward(self, gates: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
        """gates: the input's share of the gates, (clips, beams, gate_size)."""
        width = hidden.shape[2]
        if self.is_lstm:
            switches, fresh = (gates + self.from_state(hidden)).split([3 * width, width], dim=2)
            write, keep, show = switches.sigmoid().chunk(3, dim=2)
            cell = torch.addcmul(keep * cell, write, fresh.tanh())
            return show * cell.tanh(), cell
        switches, fresh = gates.split([2 * width, width], dim=2)
        own_switches, own_fresh = self.from_state(hidden).split([2 * width, width], dim=2)
        reset, keep = (switches + own_switches).sigmoid().chunk(2, dim=2)
        return torch.lerp(torch.addcmul(fresh, reset, own_fresh).tanh(), hidden, keep), cell


class RecurrentDecoder(EmbeddingDecoder):
    def __init__(self, vocabulary: Vocabulary, settings: TranslatorSettings) -> None:
        super().__init__(vocabulary, settings)
        width, self.settings = settings.width, settings
        # The first layer's input is the previous attention vector; the unit comes in by `from_unit`.
        cells = [
            Cell(settings.cell, width, has_input=number > 0 or settings.input_feeding)
            for number in range(settings.decoder_layers)
        ]
        self.layers: Any = nn.ModuleList(cells)
        self.from_unit = Linear(width, cells[0].gate_size, bias=False)
        self.key = Linear(width, width, bias=False)
        if settings.kind == "bahdanau":
            self.query = Linear(width, width)
            self.energy = Linear(width, 1, bias=False)
        self.combine = Linear(2 * width, width)

    def decode(self, memory: Memory, units: Tensor) -> Tensor:
        state = self.start(memory)
        gates = self.from_unit(self.dropout(self.embed(units.T)))[:, :, None]
        return torch.cat([self._next_state(state, one) for one in gates.unbind()], dim=1)

    def start(self, memory: Memory) -> DecoderState:
        keys = self.key(memory.states)
        bias = attention_bias(memory.mask, keys.dtype)[:, None]
        zeros = torch.zeros_like(keys[:, :1])
        per_beam, finals = [zeros], [final[:, None].to(keys.dtype) for final in memory.finals] or [zeros]
        for number in range(len(self.layers)):
            per_beam += [finals[min(number, len(finals) - 1)], zeros]
        return DecoderState([keys, memory.states.to(keys.dtype), bias], per_beam)

    def advance(self, state: DecoderState, units: Tensor) -> Tensor:
        return self.output(self._next_state(state, self.from_unit(self.embed(units))))

    def _next_state(self, state: DecoderState, unit_gates: Tensor) -> Tensor:
        states, *carried = state.per_beam
        for number, cell in enumerate(self.layers):
            gates = unit_gates
            if cell.from_input is not None:
                gates = cell.from_input(self.dropout(states)) if number else cell.from_input(states) + gates
            pair = slice(2 * number, 2 * number + 2)
            carried[pair] = cell(gates, *carried[pair])
            hidden = carried[2 * number]
            states = states + hidden if number and self.settings.residual else hidden
        context = self._attend(states, *state.per_clip)
        attended = self.dropout(self.combine(torch.cat([states, context], dim=2)).tanh())
        state.per_beam = [attended, *carried]
        return attended

    def _attend(self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        """queries: (clips, beams, width). keys and values: (clips, time, width)."""
        if self.settings.kind == "bahdanau":
            scores = self.energy((self.query(queries)[:, :, None] + keys[:, None]).tanh_()).squeeze(3)
        else:
            scores = queries @ keys.mT
        return (scores + bias).softmax(dim=2) @ values
