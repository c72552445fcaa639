"""Arrays that another program made."""

import numpy as np

from signtok.core.errors import SigntokError
from signtok.core.files import digest
from signtok.core.records import Clip
from signtok.core.tokens import Span, Tokens
from signtok.corpora.arrays import open_array
from signtok.corpora.disk import PICKLES, TABLES
from signtok.store import Store
from signtok.tokenizers.base import CachedTokenizer, Work

MAX_VALUE = float(np.finfo(np.float16).max)
AS_KEYPOINTS = "If it holds keypoints, name it in a 'pose' column, or give their --layout."


class Features(CachedTokenizer):
    columns = ("features",)

    @property
    def fingerprint(self) -> str:
        return digest("Features", 1)

    def check(self, clip: Clip) -> Work:
        size = self._open(clip).size
        return Work(size * 1e-8, size * 2)

    def compute(self, clip: Clip, store: Store) -> Tokens:
        array = self._open(clip)
        if not (np.abs(array) <= MAX_VALUE).all():
            raise SigntokError(
                f"{clip.features} holds NaN, or values beyond ±{MAX_VALUE:.0f}. Replace or scale them. "
                f"{AS_KEYPOINTS}"
            )
        values = array.reshape(len(array), -1).astype(np.float16)
        return Tokens(array=values, spans=(Span("features", "features", values.shape[1]),))

    def _open(self, clip: Clip) -> np.ndarray:
        path = self.input_of(clip)
        if path.is_dir() or path.suffix.lower() in (*TABLES, *PICKLES):
            raise SigntokError(f"{path} is not a .npy file. Save features with numpy.save. {AS_KEYPOINTS}")
        if clip.start or clip.end:
            raise SigntokError(
                f"{path} has no rate, so times cannot cut it. Cut the array, and leave them out."
            )
        return open_array(path)
