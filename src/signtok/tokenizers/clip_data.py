"""What a tokenizer reads. It cannot tell a file from frames in memory, or a stored track from a new one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from signtok.config.settings import TokenizerSettings, TrackerSettings
from signtok.core import Box, Clip, SigntokError
from signtok.core.pose import FOUND, Pose
from signtok.core.tokens import Tokens, shows_signer
from signtok.corpora.arrays import open_array
from signtok.corpora.disk import PICKLES, TABLES
from signtok.corpora.poses import read_pose
from signtok.media.frames import read_frames
from signtok.store.store import Store
from signtok.tracking.tracks import Track, any_hand, track_clip

AS_KEYPOINTS = "If it holds keypoints, name it in a 'pose' column, or give their --layout."
Tracks = dict[tuple[TrackerSettings, float], Track]  # One clip's, by tracker and rate.


@dataclass
class ClipData:
    """Each view has the tokenizer's rate and the clip's times and box, and is made only when asked for."""

    clip: Clip
    settings: TokenizerSettings
    store: Store | None = None
    tracks: Tracks = field(default_factory=dict)  # Those that are at hand.
    parts: Sequence[Tokens] = ()  # What the tokenizer's `parts` gave.
    _facts: dict[str, Any] = field(default_factory=dict)

    def frames(self) -> Iterator[np.ndarray]:
        """RGB (height, width, 3), uint8."""
        for count, frame in enumerate(read_frames(self.clip, self.settings.fps), 1):
            self._facts["seconds"] = count / self.settings.fps
            yield frame

    def track(self) -> Track:
        key = self.settings.tracker, self.settings.fps
        if key not in self.tracks:
            self.tracks[key] = track_clip(self.clip, *key, self.store)
        self._note(self.tracks[key].found().max(axis=1), self.tracks[key].signers)
        return self.tracks[key]

    def pose(self) -> Pose:
        """From a source of keypoints, or else from the track. A video gives the same as its .pose file."""
        if not self.clip.pose:
            return self.track().pose()
        pose = read_pose(self.clip, self.settings.fps)
        self._note(np.maximum(pose.left_hand, pose.right_hand)[..., 3].max(axis=1) > FOUND, pose.signers)
        return pose

    def features(self) -> np.ndarray:
        """The array in the `features` column, (time, ...)."""
        path = self.clip.features
        assert path is not None
        if path.is_dir() or path.suffix.lower() in (*TABLES, *PICKLES):
            raise SigntokError(f"{path} is not a .npy file. Save features with numpy.save. {AS_KEYPOINTS}")
        if self.clip.start or self.clip.end:
            raise SigntokError(
                f"{path} has no rate, so times cannot cut it. Cut the array, and leave them out."
            )
        return open_array(path)

    def described(self, tokens: Tokens) -> Tokens:
        """With what the views have shown: the clip's length, and whether and where anybody signs."""
        if self._facts.keys() == {"seconds"}:  # Only frames were read.
            self._facts["has_signer"] = any_hand(self.clip, self.settings.tracker)
        return replace(tokens, **self._facts)

    def _note(self, has_hand: np.ndarray, signers: tuple[Box, ...]) -> None:
        seconds = len(has_hand) / self.settings.fps
        self._facts = {"has_signer": shows_signer(has_hand), "seconds": seconds, "signers": signers}
