"""Keypoints of the hands and upper body, from a video or any pose source."""

from collections.abc import Mapping, Sequence

import numpy as np

from signtok.config.settings import TokenizerSettings
from signtok.core.handedness import is_left_dominant, mirror
from signtok.core.pose import BODY_MIRROR, FACE_MIRROR, SIDES, Pose
from signtok.core.tokens import Span, Tokens
from signtok.tokenizers.base import Cost, Tokenizer
from signtok.tokenizers.clip_data import ClipData
from signtok.tokenizers.normalize import in_frame, object_2d, signer_frame
from signtok.tokenizers.smoothing import smoothed


class Keypoints(Tokenizer):
    columns: tuple[str, ...] = ("pose", "video")
    oriented_regions = ("dominant",)

    @classmethod
    def cost(cls, settings: TokenizerSettings) -> Cost:
        return Cost(2e-5, 500)

    def identity(self) -> Sequence[object]:
        settings = self.settings
        smoothing = (settings.smooth, settings.fill_gaps) if settings.smooth or settings.fill_gaps else ()
        return settings.region, settings.normalize, self.tracker_fingerprint, *smoothing

    def encode(self, data: ClipData) -> Tokens:
        return self.assemble(data.pose(), {})

    def assemble(self, pose: Pose, shapes: Mapping[str, np.ndarray], face: bool = False) -> Tokens:
        """The region's spans. shapes: for each side, features (frames, size) to go with its keypoints."""
        pose = smoothed(pose, self.settings.smooth, self.settings.fill_gaps)
        points = {f"{side}_hand": pose.hand(side) for side in SIDES} | {"body": pose.body, "face": pose.face}
        spans = [Span("hand", "points", pose.hand(side)[0].size, side) for side in SIDES]
        if self.settings.region == "full":
            spans.append(Span("body", "points", pose.body[0].size, mirror_order=BODY_MIRROR))
            if face:
                spans.append(Span("face", "points", pose.face[0].size, mirror_order=FACE_MIRROR))
        origin, unit = signer_frame(pose)
        parts = {span.name: in_frame(points[span.name], origin, unit) for span in spans}
        hands = parts["left_hand"], parts["right_hand"]
        if self.settings.normalize == "object2d":
            parts = {name: object_2d(part) for name, part in parts.items()}
        for side, features in shapes.items():
            spans.append(Span("hand_shape", "features", features.shape[1], side))
            parts[spans[-1].name] = features
        if self.settings.region == "dominant":
            parts = mirror(parts, spans) if is_left_dominant(*hands) else parts
            spans = [span for span in spans if span.side == "right"]
        columns = [parts[span.name].reshape(len(pose), -1) for span in spans]
        return Tokens(array=np.concatenate(columns, 1, dtype=np.float16), spans=tuple(spans))
