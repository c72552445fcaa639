"""A pre-norm Transformer."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from signtok.config.settings import TranslatorSettings
from signtok.core.errors import SigntokError
from signtok.decoders.base import DecoderState, Memory, Translator
from signtok.encoders.batch import Batch, InputFormat
from signtok.encoders.layers import Dropout, Linear, attention_bias, sinusoids


def split_heads(states: Tensor, groups: int, heads: int) -> Tensor:
    """(clips, time, groups * width) to (groups, clips, heads, steps, width / heads)."""
    return states.unflatten(2, (groups, heads, -1)).permute(2, 0, 3, 1, 4)


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    """Inputs are (clips, heads, steps, width / heads). Returns (clips, query steps, width)."""
    if queries.is_cpu and (queries.dtype == torch.bfloat16 or not queries.requires_grad):
        # On sequences this short, torch's fused CPU kernel wins only when training in float32.
        scores = torch.add(bias.to(queries.dtype), queries @ keys.mT, alpha=queries.shape[3] ** -0.5)
        mixed = scores.softmax(dim=3) @ values
    else:
        mixed = functional.scaled_dot_product_attention(queries, keys, values, bias.to(queries.dtype))
    return mixed.transpose(1, 2).flatten(2)


class Layer(nn.Module):
    """Self-attention, attention to the clip (in the decoder), and a feed-forward network."""

    def __init__(self, settings: TranslatorSettings, reads_memory: bool) -> None:
        super().__init__()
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
        """`cache` holds keys and values with room for these steps, which are the last that `bias` spans."""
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


class Transformer(Translator):
    def __init__(self, settings: TranslatorSettings, source: InputFormat, unit_count: int) -> None:
        super().__init__(settings, source, unit_count)
        if settings.width % settings.heads:
            raise SigntokError("translator.width must be a multiple of translator.heads. Change either.")
        self.encoder_layers = [Layer(settings, False) for _ in range(settings.encoder_layers)]
        self.decoder_layers = [Layer(settings, True) for _ in range(settings.decoder_layers)]
        self.encoder, self.decoder = nn.ModuleList(self.encoder_layers), nn.ModuleList(self.decoder_layers)
        self.encoder_norm = nn.LayerNorm(self.width)
        self.decoder_norm = nn.LayerNorm(self.width)

    def encode(self, batch: Batch) -> Memory:
        states, lengths = self.front(batch)
        bias = self._padding_bias(Memory(states, lengths))
        states = self.dropout(states + sinusoids(0, states.shape[1], states))
        for layer in self.encoder_layers:
            states = layer.feed_forward(layer.attend_to_self(states, bias))
        return Memory(self.encoder_norm(states), lengths)

    def decode(self, memory: Memory, units: Tensor) -> Tensor:
        states, length = self.embed(units), units.shape[1]
        states = self.dropout(states + sinusoids(0, length, states))
        earlier = torch.ones(length, length, dtype=torch.bool, device=units.device).tril()
        causal, padding = attention_bias(earlier, states.dtype), self._padding_bias(memory)
        for layer in self.decoder_layers:
            keys, values = layer.memory_keys_values(memory)
            states = layer.attend_to_memory(layer.attend_to_self(states, causal), keys, values, padding)
            states = layer.feed_forward(states)
        return self.decoder_norm(states)

    def start(self, memory: Memory) -> DecoderState:
        """A clip's beams share one cache of keys and values, and each beam has a mask over it that
        shows its own ancestors. Reordering beams then moves only the masks."""
        per_clip = [self._padding_bias(memory)]
        for layer in self.decoder_layers:
            keys, values = layer.memory_keys_values(memory)
            per_clip += [keys, values, keys[:, :, :0], values[:, :, :0]]
        return DecoderState(per_clip, [memory.states.new_zeros(len(memory.states), 1, 0)])

    def step(self, state: DecoderState, units: Tensor) -> Tensor:
        clips, beams = units.shape
        states = self.embed(units)
        states = states + sinusoids(state.position, 1, states)
        itself = attention_bias(torch.eye(beams, dtype=torch.bool, device=units.device), states.dtype)
        ancestors = torch.cat([state.per_beam[0], itself.expand(clips, -1, -1)], dim=2)
        for number, layer in enumerate(self.decoder_layers):
            first = 1 + 4 * number
            keys, values, *cache = state.per_clip[first : first + 4]
            if cache[0].shape[2] < ancestors.shape[2]:
                cache = [functional.pad(cached, (0, 0, 0, 6 * beams)) for cached in cache]
                state.per_clip[first + 2 : first + 4] = cache
            states = layer.attend_to_self(states, ancestors[:, None], cache)
            states = layer.feed_forward(layer.attend_to_memory(states, keys, values, state.per_clip[0]))
        state.per_beam, state.position = [ancestors], state.position + 1
        return self.decoder_norm(states)

    @staticmethod
    def _padding_bias(memory: Memory) -> Tensor:
        return attention_bias(memory.mask, memory.states.dtype)[:, None, None]
