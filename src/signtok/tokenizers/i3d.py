"""Features of a network that convolves in time: one token for eight frames."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from signtok.core.tokens import Span
from signtok.tokenizers.base import Work
from signtok.tokenizers.cnn import Cnn

STRIDE = 8
# Token i is made from frames 8i - 44 to 8i + 62 at most, so a window's outer tokens are thrown away.
BEFORE, AFTER = 48, 56
WINDOW = 320


@dataclass(frozen=True)
class I3d(Cnn):
    def own_work(self, frames: float) -> Work:
        work = super().own_work(frames)
        return replace(work, size=work.size / STRIDE)

    def tokens_of(self, pictures: Iterator[np.ndarray]) -> tuple[np.ndarray, tuple[Span, ...]]:
        """The same tokens as one pass over the whole clip would give."""
        blocks, frames, skip = [], list(itertools.islice(pictures, WINDOW + 1)), 0
        while len(frames) > WINDOW:
            blocks.append(self.network(np.stack(frames[:WINDOW]))[skip : (WINDOW - AFTER) // STRIDE])
            advance, skip = WINDOW - AFTER - BEFORE, BEFORE // STRIDE
            frames = frames[advance:] + list(itertools.islice(pictures, advance))
        # The last frame is held, up to a whole number of strides and at least one token.
        frames += frames[-1:] * max(-len(frames) % STRIDE, 2 * STRIDE - len(frames))
        values = np.concatenate([*blocks, self.network(np.stack(frames))[skip:]])
        return values, (Span("motion", "features", values.shape[1]),)
