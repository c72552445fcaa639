"""The features of a trained hand-shape network. It knows single hands, so each has its own pass."""

import itertools
from typing import ClassVar

from signtok.backbones.handshape_folder import BACKBONE, read_handshape_config
from signtok.config.settings import TokenizerSettings
from signtok.core import SigntokError
from signtok.core.outputs import located
from signtok.core.tokens import Span, Tokens
from signtok.tokenizers.base import Files
from signtok.tokenizers.clip_data import ClipData
from signtok.tokenizers.cnn import Cnn

# The dominant hand counts as the right, whichever it is.
REGION_SIDES: dict[str, list[str | None]] = {"full": [None], "dominant": ["right"], "both": ["right", "left"]}


class Handshape(Cnn):
    backbone = "tracker"
    defaults: ClassVar = {"region": "both"}

    def __init__(self, settings: TokenizerSettings, device: str = "auto", saved: Files | None = None) -> None:
        """`weights` names a network's folder; or its backbone's file, if `backbone` and `size` are set."""
        if saved is None:
            self.check_supplies(settings)
            weights = settings.paths[0].absolute()
            if not (weights.is_file() and settings.backbone and settings.size):
                config, weights = read_handshape_config(weights), located(weights, BACKBONE)
                network = {"backbone": config.settings.backbone, "size": config.size}
                settings = settings.model_copy(update=network)
            saved = {"weights": weights}
        super().__init__(settings, device, saved)

    @classmethod
    def check_supplies(cls, settings: TokenizerSettings) -> None:
        if not settings.weights:
            raise SigntokError(
                "The 'handshape' tokenizer needs a network. Make one with 'signtok handshape train', "
                "and name its folder with --set tokenizer.weights=FOLDER."
            )

    def encode(self, data: ClipData) -> Tokens:
        values = self.features(itertools.chain.from_iterable(self.views(data.frames(), self.framings(data))))
        sides = REGION_SIDES[self.settings.region]
        spans = tuple(Span("hand_shape", "features", values.shape[1], side) for side in sides)
        return Tokens(array=values.reshape(-1, len(spans) * values.shape[1]), spans=spans)
