"""What the tokenizers share whose network looks at a region of each frame."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from signtok.config.settings import TokenizerSettings
from signtok.core import SigntokError, digest
from signtok.tokenizers.base import Cost, Files, Tokenizer
from signtok.tokenizers.clip_data import ClipData
from signtok.tracking import crops

SECONDS_A_PIXEL = 3e-7  # Inception-v3's rough cost on one laptop core, for estimates.


class PictureTokenizer(Tokenizer):
    """`backbones.backbone` is imported late. It needs torch, and a worker on a CPU does not."""

    backbone: str  # The default, until the settings are complete.
    in_time = False  # Whether the network convolves in time.
    oriented_regions = ("dominant", "both")

    def __init__(self, settings: TokenizerSettings, device: str = "auto", saved: Files | None = None) -> None:
        self.backbone, self.size = settings.backbone or self.backbone, self.size_of(settings)
        if (self.backbone == "i3d") > self.in_time or (self.in_time and self.size % 32):
            raise SigntokError(
                "The 'i3d' backbone needs tokenizer.kind=i3d, whose size is a multiple of 32. Change either."
            )
        settings = settings.model_copy(update={"backbone": self.backbone, "size": self.size})
        super().__init__(settings, device, saved)

    @classmethod
    def size_of(cls, settings: TokenizerSettings) -> int:
        from signtok.backbones.backbone import native_size

        return settings.size or native_size(settings.backbone or cls.backbone)

    @classmethod
    def check_supplies(cls, settings: TokenizerSettings) -> None:
        from signtok.backbones.backbone import check_supplied

        check_supplied(settings.backbone or cls.backbone, settings.weights, "tokenizer.weights")

    @classmethod
    def cost(cls, settings: TokenizerSettings) -> Cost:
        return Cost(cls.size_of(settings) ** 2 * SECONDS_A_PIXEL, uses_track=settings.region != "full")

    def find_weights(self) -> Path:
        from signtok.backbones.backbone import backbone_file

        return backbone_file(self.backbone, self.size, self.settings.weights, self.in_time)

    @cached_property
    def fingerprint(self) -> str:
        label, region = (*self.label, crops.VERSION), self.settings.region
        sides = [] if self.settings.mirror or region == "full" else ["unmirrored"]
        return digest(label, region, self.size, self.tracker_fingerprint, *self.identity(), *sides)

    def framings(self, data: ClipData) -> np.ndarray:
        """(frames, 2, 4), as `Track.framings`. Whole frames need no track."""
        if self.settings.region == "full":
            return np.zeros((0, 2, 4))
        return data.track().framings(self.settings.mirror)

    def views(self, frames: Iterable[np.ndarray], framings: np.ndarray) -> Iterator[list[np.ndarray]]:
        """For each frame, pictures (size, size, 3): of the whole, or of each hand of the region."""
        if self.settings.region == "full":
            return ([crops.shrink(frame, self.size)] for frame in frames)
        pairs = zip(frames, framings[:, : 2 if self.settings.region == "both" else 1].tolist(), strict=True)
        return ([crops.Framing(*one).cut(frame, self.size) for one in hands] for frame, hands in pairs)

    def pictures(self, frames: Iterable[np.ndarray], framings: np.ndarray) -> Iterator[np.ndarray]:
        """One for each frame, with its views side by side."""
        return (crops.shrink(np.hstack(views), self.size) for views in self.views(frames, framings))
