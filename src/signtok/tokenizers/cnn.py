"""A frozen network's features for each frame."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from signtok.backbones.frozen import FrozenNetwork
from signtok.core.tokens import Tokens
from signtok.tokenizers.clip_data import ClipData
from signtok.tokenizers.pictures import PictureTokenizer


class Cnn(PictureTokenizer):
    backbone, has_weights = "inception_v3", True

    @cached_property
    def network(self) -> FrozenNetwork:
        from signtok.runtime.devices import choose_device

        gpu = "cuda" if choose_device(self.device).type == "cuda" else None
        return FrozenNetwork(self.backbone, self.size, self.files["weights"], self.in_time, gpu)

    def warm_up(self) -> bool:
        self.network.forward()  # Workers then find it compiled.
        return self.network.device is not None

    def identity(self) -> Sequence[object]:
        return [(self.backbone, self.network.digest)]

    def encode(self, data: ClipData) -> Tokens:
        return Tokens.of_features(self.features(self.pictures(data.frames(), self.framings(data))), "picture")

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
