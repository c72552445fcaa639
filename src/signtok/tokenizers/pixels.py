"""Pictures, for a network that is trained with the translator. The store keeps only where to cut them."""

from dataclasses import dataclass, replace

import numpy as np

from signtok.config.settings import TokenizerSettings
from signtok.core.records import Clip
from signtok.core.tokens import Array, Span, Tokens
from signtok.media import read_frames
from signtok.store import Store
from signtok.tokenizers.base import Work
from signtok.tokenizers.pictures import PictureTokenizer
from signtok.tracking.hand_pictures import region_pictures


@dataclass(frozen=True)
class Crops:
    """Cut from the video each time that they are read."""

    clip: Clip
    settings: TokenizerSettings
    size: int
    framings: Array  # (frames, 2, 4)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.framings.shape[0], self.size, self.size, 3

    def __array__(self, dtype: object = None, copy: object = None) -> np.ndarray:
        fps, region = self.settings.fps, self.settings.region
        pictures = region_pictures(self.clip, fps, region, self.size, np.asarray(self.framings))
        return np.fromiter(pictures, (np.uint8, self.shape[1:]), self.shape[0])


@dataclass(frozen=True)
class Pixels(PictureTokenizer):
    def network_identity(self) -> object:
        return None

    def own_work(self, frames: float) -> Work:
        return Work(frames * 1e-3, frames * 32)

    def compute(self, clip: Clip, store: Store) -> Tokens:
        framings, has_signer, signers = self.frame(clip, store)
        if framings is None:
            framings = np.zeros((sum(1 for _ in read_frames(clip, self.settings.fps)), 2, 4), np.float32)
        spans, seconds = (Span("pixels", "pixels", self.size),), len(framings) / self.settings.fps
        return Tokens(array=framings, spans=spans, has_signer=has_signer, signers=signers, seconds=seconds)

    def ready(self, clip: Clip, store: Store) -> Tokens | None:
        framings = super().ready(clip, store)
        return framings and self._as_pictures(clip, framings)

    def tokenize(self, clip: Clip, store: Store) -> Tokens:
        return self._as_pictures(clip, super().tokenize(clip, store))

    def _as_pictures(self, clip: Clip, framings: Tokens) -> Tokens:
        return replace(framings, array=Crops(clip, self.settings, self.size, framings.array))
