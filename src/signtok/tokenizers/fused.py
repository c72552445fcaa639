"""The hand network's inner features for each hand, with keypoints of hands, body and face."""

from signtok.core.pose import SIDES
from signtok.core.records import Clip
from signtok.core.tokens import Tokens
from signtok.store import Store
from signtok.tokenizers.keypoints import Keypoints
from signtok.tracking.tracks import track_clip


class Fused(Keypoints):
    columns = ("video",)  # type: ignore[assignment]
    bytes_a_frame = 5300

    def compute(self, clip: Clip, store: Store) -> Tokens:
        track = track_clip(clip, self.settings.tracker, self.settings.fps, store)
        return self.assemble(
            track.pose(guesses=True), dict(zip(SIDES, track.features().swapaxes(0, 1), strict=True)), True
        )
