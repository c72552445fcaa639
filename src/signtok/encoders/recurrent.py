"""An LSTM or GRU encoder."""

import torch
from torch import Tensor, nn

from signtok.config.settings import TranslatorSettings
from signtok.encoders.base import Encoder, Memory
from signtok.encoders.batch import InputFormat
from signtok.encoders.layers import Dropout
from signtok.runtime.devices import without_autocast


def reverse_unpadded(states: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each clip of (clips, time, width) in time, leaving its padding at the end."""
    steps = torch.arange(states.shape[1], device=states.device)
    order = torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps)
    return states.gather(1, order[..., None].expand_as(states))


def _outputs(network: nn.RNNBase, states: Tensor) -> Tensor:
    # Under autocast, cuDNN takes float16 whatever was asked for, and that would need loss scaling.
    with without_autocast("cuda"):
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
        """The outputs (clips, time, width), and the state after each clip's last token (clips, width)."""
        last = torch.arange(len(states), device=states.device), lengths - 1
        ahead = _outputs(self.ahead, states)
        if self.back is None:
            return ahead, ahead[last]
        back = _outputs(self.back, reverse_unpadded(states, lengths))
        outputs = torch.cat([ahead, reverse_unpadded(back, lengths)], dim=2)
        return outputs, torch.cat([ahead[last], back[last]], dim=1)


class RecurrentEncoder(Encoder):
    def __init__(self, source: InputFormat, settings: TranslatorSettings) -> None:
        super().__init__(source, settings)
        self.settings, self.dropout = settings, Dropout(settings.dropout)
        self.layers = nn.ModuleList(EncoderLayer(settings) for _ in range(settings.encoder_layers))

    def encode(self, states: Tensor, lengths: Tensor) -> Memory:
        if self.settings.reverse_source:
            states = reverse_unpadded(states, lengths)
        finals = []
        for number, layer in enumerate(self.layers):
            outputs, final = layer(self.dropout(states), lengths)
            states = states + outputs if number and self.settings.residual else outputs
            finals.append(final)
        if self.settings.reverse_source:
            # Attention ignores order, but CTC reads the clip forwards.
            states = reverse_unpadded(states, lengths)
        return Memory(states, lengths, tuple(finals))
