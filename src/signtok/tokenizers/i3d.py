"""Features of a network that convolves in time: one token for eight frames."""

import itertools
from collections.abc import Iterator

import numpy as np

from signtok.config.settings import TokenizerSettings
from signtok.core.tokens import Tokens
from signtok.tokenizers.base import Cost
from signtok.tokenizers.clip_data import ClipData
from signtok.tokenizers.cnn import Cnn

STRIDE = 8
# Token i is made from frames 8i - 44 to 8i + 62 at most, so a window's outer tokens are thrown away.
BEFORE, AFTER = 48, 56
WINDOW = 320


class I3d(Cnn):
    backbone, in_time = "i3d", True

    @classmethod
    def cost(cls, settings: TokenizerSettings) -> Cost:
        return super().cost(settings)._replace(size=Cost().size / STRIDE)

    def encode(self, data: ClipData) -> Tokens:
        return Tokens.of_features(self.windowed(self.pictures(data.frames(), self.framings(data))), "motion")

    def windowed(self, pictures: Iterator[np.ndarray]) -> np.ndarray:
        """The same features as one pass over the whole clip would give."""
        blocks, frames, skip = [], list(itertools.islice(pictures, WINDOW + 1)), 0
        while len(frames) > WINDOW:
            blocks.append(self.network(np.stack(frames[:WINDOW]))[skip : (WINDOW - AFTER) // STRIDE])
            advance, skip = WINDOW - AFTER - BEFORE, BEFORE // STRIDE
            frames = frames[advance:] + list(itertools.islice(pictures, advance))
        # The last frame is held, up to a whole number of strides and at least one token.
        frames += frames[-1:] * max(-len(frames) % STRIDE, 2 * STRIDE - len(frames))
        return np.concatenate([*blocks, self.network(np.stack(frames))[skip:]])
