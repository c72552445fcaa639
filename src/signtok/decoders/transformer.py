"""A pre-norm Transformer decoder."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from signtok.config.settings import TranslatorSettings
from signtok.decoders.base import DecoderState, EmbeddingDecoder
from signtok.encoders.base import Memory
from signtok.encoders.layers import attention_bias, sinusoids
from signtok.encoders.transformer import TransformerLayer, padding_bias
from signtok.text.vocabulary import Vocabulary


class TransformerDecoder(EmbeddingDecoder):
    def __init__(self, vocabulary: Vocabulary, settings: TranslatorSettings) -> None:
        super().__init__(vocabulary, settings)
        layers = [TransformerLayer(settings, reads_memory=True) for _ in range(settings.decoder_layers)]
        self.layers: Any = nn.ModuleList(layers)
        self.norm = nn.LayerNorm(settings.width)

    def decode(self, memory: Memory, units: Tensor) -> Tensor:
        states, length = self.embed(units), units.shape[1]
        states = self.dropout(states + sinusoids(0, length, states))
        earlier = torch.ones(length, length, dtype=torch.bool, device=units.device).tril()
        causal, padding = attention_bias(earlier, states.dtype), padding_bias(memory)
        for layer in self.layers:
            keys, values = layer.memory_keys_values(memory)
            states = layer.attend_to_memory(layer.attend_to_self(states, causal), keys, values, padding)
            states = layer.feed_forward(states)
        return self.norm(states)

    def start(self, memory: Memory) -> DecoderState:
        """A clip's beams share one cache of keys and values, and each beam has a mask over it that
        shows its own ancestors. Reordering beams then moves only the masks."""
        per_clip = [padding_bias(memory)]
        for layer in self.layers:
            keys, values = layer.memory_keys_values(memory)
            per_clip += [keys, values, keys[:, :, :0], values[:, :, :0]]
        return DecoderState(per_clip, [memory.states.new_zeros(len(memory.states), 1, 0)])

    def advance(self, state: DecoderState, units: Tensor) -> Tensor:
        clips, beams = units.shape
        states = self.embed(units)
        states = states + sinusoids(state.position, 1, states)
        itself = attention_bias(torch.eye(beams, dtype=torch.bool, device=units.device), states.dtype)
        ancestors = torch.cat([state.per_beam[0], itself.expand(clips, -1, -1)], dim=2)
        for number, layer in enumerate(self.layers):
            first = 1 + 4 * number
            keys, values, *cache = state.per_clip[first : first + 4]
            if cache[0].shape[2] < ancestors.shape[2]:
                cache = [functional.pad(cached, (0, 0, 0, 6 * beams)) for cached in cache]
                state.per_clip[first + 2 : first + 4] = cache
            states = layer.attend_to_self(states, ancestors[:, None], cache)
            states = layer.feed_forward(layer.attend_to_memory(states, keys, values, state.per_clip[0]))
        state.per_beam, state.position = [ancestors], state.position + 1
        return self.output(self.norm(states))
