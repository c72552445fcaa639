"""From a clip's tokens to a padded batch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from signtok.config.settings import Settings, TokenizerSettings, TranslatorSettings
from signtok.core.handedness import (
    can_mirror,
    has_hands,
    is_left_dominant,
    mirror,
    right_handed,
    with_mended_hands,
)
from signtok.core.tokens import Parts, Span, Tokens
from signtok.text import Vocabulary


@dataclass(frozen=True)
class Batch:
    """parts: by span, (clips, time, ...), padded with zeros. lengths: (clips,)."""

    parts: dict[str, Tensor]
    lengths: Tensor

    @classmethod
    def collate(cls, clips: Sequence[Parts], device: torch.device | None = None) -> Batch:
        lengths = [token_count(parts) for parts in clips]
        padded = {}
        for name, first in clips[0].items():
            batch = np.zeros((len(clips), max(lengths), *first.shape[1:]), first.dtype)
            for row, parts in zip(batch, clips, strict=True):
                row[: len(parts[name])] = parts[name]
            padded[name] = torch.from_numpy(batch).to(device)
        return cls(padded, torch.tensor(lengths, device=device))


def token_count(parts: Parts) -> int:
    return len(next(iter(parts.values())))


@dataclass(frozen=True)
class InputFormat:
    """What a translator's input is made of."""

    spans: tuple[Span, ...]
    symbols: Vocabulary | None = None
    pictures: TokenizerSettings | None = None  # For pixels: names the network that reads them.
    may_mirror: bool = True
    mends_hands: bool = False

    @classmethod
    def of(cls, spans: tuple[Span, ...], symbols: Vocabulary | None, settings: Settings) -> InputFormat:
        first = settings.tokenizers[0]
        pictures = first if spans[0].kind == "pixels" else None
        return cls(
            spans, symbols, pictures, first.mirror, settings.translator.mend_hands and has_hands(spans)
        )

    def min_weight_count(self, shape: TranslatorSettings) -> int:
        """Of any front end for this input. A file that is smaller cannot hold one, so none need be built."""
        channels = sum(span.size for span in self.spans if span.kind != "pixels")
        return shape.width * (shape.width * (shape.conv_blocks + shape.shorten - 1) + channels // 16)

    def parts(self, tokens: Tokens) -> Parts:
        """Symbols become their numbers, (time,)."""
        if self.mends_hands:
            parts = right_handed(tokens.parts(), self.spans, self.may_mirror)
            return with_mended_hands(parts, self.spans, tokens.rate)
        if self.symbols is None:
            return self._right_handed(tokens.parts())
        return {"symbols": np.array(self.symbols.numbers(tokens.values.tolist()), np.int64)}

    def _right_handed(self, parts: Parts) -> Parts:
        """Put the dominant hand on the right, so that a clip and its mirror image read alike."""
        hand = next((span for span in self.spans if span.side == "left" and span.kind == "points"), None)
        if hand is None or not can_mirror(self.spans):
            return parts
        is_mirrored = is_left_dominant(parts[hand.name], parts[hand.twin], self.may_mirror)
        return mirror(parts, self.spans) if is_mirrored else parts
