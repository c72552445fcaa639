"""The features of a trained hand-shape network. It knows single hands, so each has its own pass."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from signtok.core.records import Clip
from signtok.core.tokens import Span
from signtok.tokenizers.cnn import Cnn
from signtok.tracking.hand_pictures import hand_pictures

# The dominant hand counts as the right, whichever it is.
SIDES: dict[str, list[str | None]] = {"full": [None], "dominant": ["right"], "both": ["right", "left"]}


@dataclass(frozen=True)
class Handshape(Cnn):
    def pictures(self, clip: Clip, framings: np.ndarray | None) -> Iterator[np.ndarray]:
        """(views, size, size, 3) for each frame."""
        if framings is None:
            return (picture[None] for picture in super().pictures(clip, framings))
        return hand_pictures(clip, self.settings.fps, self.settings.region, self.size, framings)

    def tokens_of(self, pictures: Iterator[np.ndarray]) -> tuple[np.ndarray, tuple[Span, ...]]:
        values = self.features(itertools.chain.from_iterable(pictures))
        sides = SIDES[self.settings.region]
        spans = tuple(Span("hand_shape", "features", values.shape[1], side) for side in sides)
        return values.reshape(-1, len(spans) * values.shape[1]), spans
