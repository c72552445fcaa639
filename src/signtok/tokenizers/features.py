"""Arrays that another program made."""

from collections.abc import Sequence

from signtok.core import SigntokError
from signtok.core.tokens import Tokens
from signtok.tokenizers.base import Tokenizer
from signtok.tokenizers.clip_data import AS_KEYPOINTS, ClipData


class Features(Tokenizer):
    columns = ("features",)

    def identity(self) -> Sequence[object]:
        return ()

    def encode(self, data: ClipData) -> Tokens:
        array = data.features()
        try:
            return Tokens.of_features(array.reshape(len(array), -1))
        except SigntokError as error:
            raise SigntokError(f"{data.clip.features}: {error} {AS_KEYPOINTS}") from None
