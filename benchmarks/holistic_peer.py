"""MediaPipe Holistic on every frame. Needs an environment of its own: pip install mediapipe==0.10.21 av

    python holistic_peer.py OUT VIDEO...

Writes OUT/<name>.npy, (frames, 2, 21, 2): the left and the right hand in pixels, or NaN.
"""

import sys
from pathlib import Path

import av
import numpy as np
from mediapipe.python.solutions import holistic


def hands_in(model, frame):
    found, hands = model.process(frame.to_ndarray(format="rgb24")), np.full((2, 21, 2), np.nan)
    for hand, marks in zip(hands, (found.left_hand_landmarks, found.right_hand_landmarks), strict=True):
        if marks:
            hand[:] = [(mark.x * frame.width, mark.y * frame.height) for mark in marks.landmark]
    return hands


with holistic.Holistic(model_complexity=1) as model:
    for name in sys.argv[2:]:
        model.reset()
        with av.open(name) as video:
            frames = [hands_in(model, frame) for frame in video.decode(video=0)]
        np.save(Path(sys.argv[1], f"{Path(name).stem}.npy"), frames)
