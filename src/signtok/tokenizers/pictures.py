"""What the tokenizers share that look at a region of each frame."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from signtok.config.settings import TokenizerSettings
from signtok.core.files import digest
from signtok.core.records import Box, Clip
from signtok.core.timing import check_length
from signtok.core.tokens import shows_signer
from signtok.media import probe
from signtok.store import Store
from signtok.tokenizers.base import CachedTokenizer, Work, tracking_work
from signtok.tracking import crops
from signtok.tracking.hand_pictures import hand_framings
from signtok.tracking.tracks import any_hand, track_clip, tracker_fingerprint

VERSION = 1  # Raise it with any change to the tokens, and keep the old one for saved models.


@dataclass(frozen=True)
class PictureTokenizer(CachedTokenizer):
    settings: TokenizerSettings
    columns = ("video",)

    @property
    def size(self) -> int:
        assert self.settings.size is not None
        return self.settings.size

    @cached_property
    def fingerprint(self) -> str:
        tracker = tracker_fingerprint(self.settings.tracker, self.settings.fps)
        recipes = type(self).__name__, VERSION, crops.VERSION
        return digest(recipes, self.settings.region, self.size, tracker, self.network_identity())

    @abstractmethod
    def network_identity(self) -> object: ...

    @abstractmethod
    def own_work(self, frames: float) -> Work: ...

    def check(self, clip: Clip) -> Work:
        path, seconds = self.input_of(clip), probe(clip).seconds
        check_length(path, seconds)
        frames = seconds * self.settings.fps
        if self.settings.region == "full":
            return self.own_work(frames) + tracking_work(0)
        return self.own_work(frames) + tracking_work(frames) + Work(tracks=frozenset([self.settings]))

    def frame(self, clip: Clip, store: Store) -> tuple[np.ndarray | None, bool, tuple[Box, ...]]:
        """The hands' framings, unless the region is the whole frame; and `has_signer` and `signers`."""
        if self.settings.region == "full":
            return None, any_hand(clip, self.settings.tracker), ()
        track = track_clip(clip, self.settings.tracker, self.settings.fps, store)
        return hand_framings(track), shows_signer(track.found().max(axis=1)), track.signers
