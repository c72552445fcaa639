"""The tracker's six networks, each compiled on first use by each thread."""

import threading

from signtok.runtime.compiled import POOLED, ImageNetwork, precision
from signtok.runtime.weights import network_path

# Each network's outputs that are used, and the lowest value of its input.
_WIRING = {
    "pose_detection": (("Identity", "Identity_1"), -1.0),  # Boxes; logits.
    "palm_detection_lite": (("Identity", "Identity_1"), 0.0),
    "pose_landmark_full": (("Identity", "Identity_1", "Identity_3"), 0.0),  # Points; presence; heat map.
    "hand_recrop": (("output_crop",), 0.0),
    "hand_landmark_full": (("Identity", "Identity_1", "Identity_2", POOLED), 0.0),  # ...; handedness.
    "face_landmark": (("conv2d_21", "conv2d_31"), 0.0),  # Points; presence logit.
}
_this_thread = threading.local()


def network(name: str) -> ImageNetwork:
    key = f"{name} {precision()}"
    if not hasattr(_this_thread, key):
        setattr(_this_thread, key, ImageNetwork(network_path(name), *_WIRING[name]))
    return getattr(_this_thread, key)
