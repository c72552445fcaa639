"""LSTM or GRU translators with Bahdanau's additive attention or Luong's multiplicative one."""

from contextlib import nullcontext

import torch
from torch import Tensor, nn

from signtok.config.settings import TranslatorSettings
from signtok.decoders.base import DecoderState, Memory, Translator
from signtok.encoders.batch import Batch, InputFormat
from signtok.encoders.layers import Linear, attention_bias


def reverse_real_steps(states: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each clip of (clips, time, width) in time, leaving its padding at the end."""
    steps = torch.arange(states.shape[1], device=states.device)
    order = torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps)
    return states.gather(1, order[..., None].expand_as(states))


def _outputs(network: nn.RNNBase, states: Tensor) -> Tensor:
    # Under autocast, cuDNN takes float16 whatever was asked for, and that would need loss scaling.
    with torch.autocast("cuda", enabled=False) if torch.is_autocast_enabled("cuda") else nullcontext():
        return network(states.float())[0]


class EncoderLayer(nn.Module):
    """Each direction is a network of its own: packing, which would hide the padding, is slow on a CPU."""

    def __init__(self, settings: TranslatorSettings) -> None:
        super().__init__()
        network = nn.LSTM if settings.cell == "lstm" else nn.GRU
        size = settings.width // 2 if settings.bidirectional else settings.width
        self.ahead = network(settings.width, size, batch_first=True)
        self.back = network(settings.width, size, batch_first=True) if settings.bidirectional else None

    def forward(self, states: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The outputs (clips, time, width), and the state after each clip's last step (clips, width)."""
        last = torch.arange(len(states), device=states.device), lengths - 1
        ahead = _outputs(self.ahead, states)
        if self.back is None:
            return ahead, ahead[last]
        back = _outputs(self.back, reverse_real_steps(states, lengths))
        outputs = torch.cat([ahead, reverse_real_steps(back, lengths)], dim=2)
        return outputs, torch.cat([ahead[last], back[last]], dim=1)


class Cell(nn.Module):
    """One decoder layer. Its state is (clips, beams, width): the output, and an LSTM's memory cell."""

    def __init__(self, kind: str, width: int, has_input: bool) -> None:
        super().__init__()
        self.is_lstm = kind == "lstm"
        self.gate_size = (4 if self.is_lstm else 3) * width
        self.from_input = Linear(width, self.gate_size, bias=False) if has_input else None
        self.from_state = Linear(width, self.gate_size)
        with torch.no_grad():
            self.from_state.bias[width : 2 * width] = 1  # Begin by remembering.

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


class Recurrent(Translator):
    def __init__(self, settings: TranslatorSettings, source: InputFormat, unit_count: int) -> None:
        super().__init__(settings, source, unit_count)
        width, self.settings = self.width, settings
        self.encoder = nn.ModuleList(EncoderLayer(settings) for _ in range(settings.encoder_layers))
        # The first layer's input is the previous attention vector; the unit comes in by `from_unit`.
        self.cells = [
            Cell(settings.cell, width, has_input=number > 0 or settings.input_feeding)
            for number in range(settings.decoder_layers)
        ]
        self.decoder = nn.ModuleList(self.cells)
        self.from_unit = Linear(width, self.cells[0].gate_size, bias=False)
        self.key = Linear(width, width, bias=False)
        if settings.kind == "bahdanau":
            self.query = Linear(width, width)
            self.energy = Linear(width, 1, bias=False)
        self.combine = Linear(2 * width, width)

    def encode(self, batch: Batch) -> Memory:
        states, lengths = self.front(batch)
        if self.settings.reverse_source:
            states = reverse_real_steps(states, lengths)
        finals = []
        for number, layer in enumerate(self.encoder):
            outputs, final = layer(self.dropout(states), lengths)
            states = states + outputs if number and self.settings.residual else outputs
            finals.append(final)
        if self.settings.reverse_source:
            # Attention ignores order, but CTC reads the steps forwards.
            states = reverse_real_steps(states, lengths)
        return Memory(states, lengths, tuple(finals))

    def decode(self, memory: Memory, units: Tensor) -> Tensor:
        state = self.start(memory)
        gates = self.from_unit(self.dropout(self.embed(units.T)))[:, :, None]
        return torch.cat([self._advance(state, one) for one in gates.unbind()], dim=1)

    def start(self, memory: Memory) -> DecoderState:
        keys = self.key(memory.states)
        bias = attention_bias(memory.mask, keys.dtype)[:, None]
        zeros = torch.zeros_like(keys[:, :1])
        per_beam = [zeros]
        for number in range(len(self.cells)):
            per_beam += [memory.finals[min(number, len(memory.finals) - 1)][:, None].to(keys.dtype), zeros]
        return DecoderState([keys, memory.states.to(keys.dtype), bias], per_beam)

    def step(self, state: DecoderState, units: Tensor) -> Tensor:
        return self._advance(state, self.from_unit(self.embed(units)))

    def _advance(self, state: DecoderState, unit_gates: Tensor) -> Tensor:
        states, *carried = state.per_beam
        for number, cell in enumerate(self.cells):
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
