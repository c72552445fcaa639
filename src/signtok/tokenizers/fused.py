"""The hand network's inner features for each hand, with keypoints of hands, body and face."""

from signtok.config.settings import TokenizerSettings
from signtok.core.pose import SIDES
from signtok.core.tokens import Tokens
from signtok.tokenizers.base import Cost
from signtok.tokenizers.clip_data import ClipData
from signtok.tokenizers.keypoints import Keypoints


class Fused(Keypoints):
    columns = ("video",)

    @classmethod
    def cost(cls, settings: TokenizerSettings) -> Cost:
        return Cost(2e-5, 5300)

    def encode(self, data: ClipData) -> Tokens:
        track = data.track()
        shapes = dict(zip(SIDES, track.features().swapaxes(0, 1), strict=True))
        return self.assemble(track.pose(guesses=True), shapes, face=True)
