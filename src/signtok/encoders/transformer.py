"""A pre-norm Transformer encoder, and the layer that the decoder shares."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from signtok.config.settings import TranslatorSettings
from signtok.core import SigntokError
from signtok.encoders.base import Encoder, Memory
from signtok.encoders.batch import InputFormat
from signtok.encoders.layers import Dropout, Linear, attention_bias, sinusoids


def split_heads(states: Tensor, groups: int, heads: int) -> Tensor:
    """(clips, time, groups * width) to (groups, clips, heads, time, width / heads)."""
    return states.unflatten(2, (groups, heads, -1)).permute(2, 0, 3, 1, 4)


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    """Inputs are (clips, heads, time, width / heads). Returns (clips, queries, width)."""
    if queries.is_cpu and (queries.dtype == torch.bfloat16 or not queries.requires_grad):
        # On sequences this short, torch's fused CPU kernel wins only when training in float32.
        scores = torch.add(bias.to(queries.dtype), queries @ keys.mT, alpha=queries.shape[3] ** -0.5)
        mixed = scores.softmax(dim=3) @ values
    else:
        mixed = functional.scaled_dot_product_attention(queries, keys, values, bias.to(queries.dtype))
    return mixed.transpose(1, 2).flatten(2)


class TransformerLayer(nn.Module):
    """Self-attention, attention to the clip (in the decoder), and a feed-forward network."""

    def __init__(self, settings: TranslatorSettings, reads_memory: bool) -> None:
        super().__init__()
        if settings.width % settings.heads:
            raise SigntokError("translator.width must be a multiple of translator.heads. Change either.")
        width, self.heads = settings.width, settings.heads
        self.dropout = Dropout(settings.dropout)
        self.own_norm = nn.LayerNorm(width)
        self.own_in = Linear(width, 3 * width, bias=False)
        self.own_out = Linear(width, width, bias=False)
        if reads_memory:
            self.memory_norm = nn.LayerNorm(width)
            self.memory_query = Linear(width, width, bias=False)
            self.memory_in = Linear(width, 2 * width, bias=False)
            self.memory_out = Linear(width, width, bias=False)
        self.feed_norm = nn.LayerNorm(width)
        self.feed_in = Linear(width, settings.expansion * width)
        self.feed_out = Linear(settings.expansion * width, width, bias=False)

    def memory_keys_values(self, memory: Memory) -> tuple[Tensor, ...]:
        return split_heads(self.memory_in(memory.states), 2, self.heads).contiguous().unbind()

    def attend_to_self(self, states: Tensor, bias: Tensor, cache: list[Tensor] | None = None) -> Tensor:
        """`cache` holds keys and values with room for these positions, the last that `bias` spans."""
        queries, keys, values = split_heads(self.own_in(self.own_norm(states)), 3, self.heads).unbind()
        if cache:
            filled = [cached[:, :, : bias.shape[3]] for cached in cache]
            for cached, new in zip(filled, (keys, values), strict=True):
                cached[:, :, -new.shape[2] :] = new
            keys, values = filled
        return states + self.dropout(self.own_out(attend(queries, keys, values, bias)))

    def attend_to_memory(self, states: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        queries = split_heads(self.memory_query(self.memory_norm(states)), 1, self.heads).squeeze(0)
        return states + self.dropout(self.memory_out(attend(queries, keys, values, bias)))

    def feed_forward(self, states: Tensor) -> Tensor:
        hidden = self.dropout(functional.relu(self.feed_in(self.feed_norm(states))))
        return states + self.dropout(self.feed_out(hidden))


def padding_bias(memory: Memory) -> Tensor:
    return attention_bias(memory.mask, memory.states.dtype)[:, None, None]


class TransformerEncoder(Encoder):
    def __init__(self, source: InputFormat, settings: TranslatorSettings) -> None:
        super().__init__(source, settings)
        self.dropout = Dropout(settings.dropout)
        layers = [TransformerLayer(settings, reads_memory=False) for _ in range(settings.encoder_layers)]
        self.layers: Any = nn.ModuleList(layers)
        self.norm = nn.LayerNorm(self.width)

    def encode(self, states: Tensor, lengths: Tensor) -> Memory:
        bias = padding_bias(Memory(states, lengths))
        states = self.dropout(states + sinusoids(0, states.shape[1], states))
        for layer in self.layers:
            states = layer.feed_forward(layer.attend_to_self(states, bias))
        return Memory(self.norm(states), lengths)
