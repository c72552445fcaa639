"""A frozen network's features for each frame."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from signtok.backbones.frozen import FrozenNetwork
from signtok.core.records import Clip
from signtok.core.tokens import Span, Tokens
from signtok.store import Store
from signtok.tokenizers.base import Work
from signtok.tokenizers.pictures import PictureTokenizer
from signtok.tracking.hand_pictures import region_pictures

SECONDS_A_PIXEL = 3e-7  # Inception-v3's rough cost on one laptop core, for estimates.
BYTES_A_FRAME = 4096


@dataclass(frozen=True)
class Cnn(PictureTokenizer):
    network: FrozenNetwork

    def network_identity(self) -> object:
        return self.network.backbone, self.network.digest

    def own_work(self, frames: float) -> Work:
        self.network.forward()  # Faulty weights show now, and workers find the network compiled.
        on_gpu = self.network.device is not None
        return Work(
            frames * (1e-3 if on_gpu else self.size**2 * SECONDS_A_PIXEL),
            frames * BYTES_A_FRAME,
            on_gpu=on_gpu,
        )

    def compute(self, clip: Clip, store: Store) -> Tokens:
        framings, has_signer, signers = self.frame(clip, store)
        frames = 0

        def counted() -> Iterator[np.ndarray]:
            nonlocal frames
            for frames, picture in enumerate(self.pictures(clip, framings), 1):  # noqa: B007
                yield picture

        values, spans = self.tokens_of(counted())
        return Tokens(
            array=values,
            spans=spans,
            has_signer=has_signer,
            signers=signers,
            seconds=frames / self.settings.fps,
        )

    def pictures(self, clip: Clip, framings: np.ndarray | None) -> Iterator[np.ndarray]:
        return region_pictures(clip, self.settings.fps, self.settings.region, self.size, framings)

    def tokens_of(self, pictures: Iterator[np.ndarray]) -> tuple[np.ndarray, tuple[Span, ...]]:
        values = self.features(pictures)
        return values, (Span("picture", "features", values.shape[1]),)

    def features(self, pictures: Iterable[np.ndarray]) -> np.ndarray:
        """(pictures, width). A black picture stands for a missing hand, and gets zeros at no cost."""
        shown, waiting, blocks = list[bool](), list[np.ndarray](), []
        for picture in pictures:
            shown.append(bool(picture.any()))
            waiting += [picture] * shown[-1]
            if len(waiting) == self.network.batch:
                blocks.append(self.network(np.stack(waiting)))
                waiting = []
        if waiting or not blocks:
            blocks.append(self.network(np.stack(waiting or [picture]))[: len(waiting)])
        rows = np.concatenate(blocks)
        values = np.zeros((len(shown), rows.shape[1]), np.float16)
        values[shown] = rows
        return values
