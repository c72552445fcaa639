"""Pictures, for a network that is trained with the translator. The store keeps only where to cut them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from signtok.config.settings import TokenizerSettings
from signtok.core import Clip
from signtok.core.tokens import Array, Span, Tokens
from signtok.media import read_frames
from signtok.tokenizers.base import Cost, Files
from signtok.tokenizers.clip_data import ClipData
from signtok.tokenizers.pictures import PictureTokenizer


class Framings(PictureTokenizer):
    """The stored part of `Pixels`."""

    backbone = "resnet18"

    @classmethod
    def cost(cls, settings: TokenizerSettings) -> Cost:
        return Cost(size=32, uses_track=settings.region != "full")

    def identity(self) -> Sequence[object]:
        return [None]

    def encode(self, data: ClipData) -> Tokens:
        if self.settings.region == "full":
            framings = np.zeros((sum(1 for _ in data.frames()), 2, 4), np.float32)
        else:
            framings = self.framings(data)
        return Tokens(array=framings, spans=(Span("pixels", "pixels", self.size),))


class Pixels(Framings):
    is_stored = False

    def __init__(self, settings: TokenizerSettings, device: str = "auto", saved: Files | None = None) -> None:
        super().__init__(settings, device, saved)
        self.parts = [Framings(self.settings, device, {})]
        if saved is None:
            self.find_weights()  # For the translator to start from. Faulty ones show before long work.

    def encode(self, data: ClipData) -> Tokens:
        return replace(data.parts[0], array=Crops(self, data.clip, data.parts[0].array))


@dataclass(frozen=True)
class Crops:
    """Cut from the video each time that they are read."""

    tokenizer: Pixels
    clip: Clip
    framings: Array  # (frames, 2, 4)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.framings.shape[0], self.tokenizer.size, self.tokenizer.size, 3

    def __array__(self, dtype: object = None, copy: object = None) -> np.ndarray:
        frames = read_frames(self.clip, self.tokenizer.settings.fps)
        pictures = self.tokenizer.pictures(frames, np.asarray(self.framings))
        return np.fromiter(pictures, (np.uint8, self.shape[1:]), self.shape[0])
