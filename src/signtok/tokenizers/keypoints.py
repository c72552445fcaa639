"""Keypoints of the hands and upper body, from a video or any pose source."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from functools import cached_property

import numpy as np

from signtok.config.settings import TokenizerSettings
from signtok.core.files import digest
from signtok.core.pose import BODY_MIRROR, FACE_MIRROR, FOUND, SIDES, Pose
from signtok.core.records import Clip
from signtok.core.timing import check_length
from signtok.core.tokens import Span, Tokens, hand_activity, mirror, shows_signer
from signtok.corpora.poses import read_pose
from signtok.media import probe
from signtok.store import Store
from signtok.tokenizers.base import CachedTokenizer, Work, tracking_work
from signtok.tokenizers.normalize import in_frame, object_2d, signer_frame
from signtok.tokenizers.smoothing import Smoother
from signtok.tracking.tracks import track_clip, tracker_fingerprint

VERSION = 1  # Raise it with any change to the tokens, and keep the old one for saved models.


@dataclass(frozen=True)
class Keypoints(CachedTokenizer):
    settings: TokenizerSettings
    smoother: Smoother = field(default_factory=Smoother)
    columns = ("pose", "video")
    bytes_a_frame = 500

    @cached_property
    def fingerprint(self) -> str:
        tracker = tracker_fingerprint(self.settings.tracker, self.settings.fps)
        smoother = astuple(self.smoother) if self.smoother else ()
        return digest(
            type(self).__name__, VERSION, self.settings.region, self.settings.normalize, tracker, *smoother
        )

    def check(self, clip: Clip) -> Work:
        path, fps = self.input_of(clip), self.settings.fps
        from_video = path == clip.video
        seconds = probe(clip).seconds if from_video else len(read_pose(clip, fps)) / fps
        check_length(path, seconds)
        frames = seconds * fps
        own = Work(frames * 2e-5, frames * self.bytes_a_frame)
        return own + tracking_work(frames) if from_video else own

    def compute(self, clip: Clip, store: Store) -> Tokens:
        if clip.pose:
            return self.assemble(read_pose(clip, self.settings.fps), {})
        # Without guessed hands, a video gives the same tokens as its .pose file.
        track = track_clip(clip, self.settings.tracker, self.settings.fps, store)
        return self.assemble(track.pose(guesses=False), {})

    def assemble(self, pose: Pose, shapes: Mapping[str, np.ndarray], face: bool = False) -> Tokens:
        """The region's spans. shapes: for each side, features (frames, size) to go with its keypoints."""
        pose = self.smoother(pose)
        points = {f"{side}_hand": pose.hand(side) for side in SIDES} | {"body": pose.body, "face": pose.face}
        spans = [Span("hand", "points", pose.hand(side)[0].size, side) for side in SIDES]
        if self.settings.region == "full":
            spans.append(Span("body", "points", pose.body[0].size, mirror_order=BODY_MIRROR))
            if face:
                spans.append(Span("face", "points", pose.face[0].size, mirror_order=FACE_MIRROR))
        origin, unit = signer_frame(pose)
        parts = {span.name: in_frame(points[span.name], origin, unit) for span in spans}
        left_handed = hand_activity(parts["left_hand"]) > hand_activity(parts["right_hand"])
        if self.settings.normalize == "object2d":
            parts = {name: object_2d(part) for name, part in parts.items()}
        for side, features in shapes.items():
            spans.append(Span("hand_shape", "features", features.shape[1], side))
            parts[spans[-1].name] = features
        if self.settings.region == "dominant":
            parts = mirror(parts, spans) if left_handed else parts
            spans = [span for span in spans if span.side == "right"]

        values = np.concatenate(
            [parts[span.name].reshape(len(pose), -1) for span in spans], 1, dtype=np.float16
        )
        seen = np.maximum(pose.left_hand, pose.right_hand)[..., 3].max(axis=1) > FOUND
        has_signer = shows_signer(seen)
        return Tokens(
            array=values,
            spans=tuple(spans),
            has_signer=has_signer,
            seconds=len(pose) / pose.fps,
            signers=pose.signers,
        )
