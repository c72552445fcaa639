"""A signtok tokenizer: where each hand's fingertips are from its wrist, and how the wrist moves."""

import numpy as np

import signtok


class Fingertips(signtok.Tokenizer):
    version = 1
    columns = ("pose", "video")

    class Options(signtok.TokenizerOptions):
        points: tuple[int, ...] = (4, 8, 12, 16, 20)

    def encode(self, data: signtok.ClipData) -> signtok.Tokens:
        pose = data.pose()
        hands = np.stack([pose.left_hand, pose.right_hand], axis=1)  # (time, 2, 21, 4)
        points, seen = hands[..., :2], hands[..., :1, 3:] > 0
        wrists = points[:, :, :1]
        size = np.linalg.norm(points[:, :, 9:10] - wrists, axis=3, keepdims=True).clip(1e-6)
        tips = (points[:, :, self.options.points] - wrists) * seen
        moves = np.diff(wrists, axis=0, prepend=wrists[:1]) * (seen & np.roll(seen, 1, axis=0))
        values = np.concatenate([tips, moves], axis=2) / size
        return signtok.Tokens.of_features(values.reshape(len(pose), -1), "fingertips")
