"""A drawn hand performs signs, with its own size, colour and pace in each clip."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from signtok.demo.language import Sign
from signtok.tracking.regions import rotation

FPS, WIDTH, HEIGHT = 25, 256, 224
SKINS = ((236, 188, 160), (224, 172, 135), (198, 140, 104), (160, 108, 78))

# In palm lengths from the wrist, with y down: each finger's knuckle, direction, length and radius.
FINGERS = (
    ((0.27, -0.22), 0.85, 0.92, 0.125),
    ((0.31, -0.95), 0.16, 0.88, 0.102),
    ((0.09, -1.00), 0.00, 0.97, 0.104),
    ((-0.12, -0.96), -0.15, 0.90, 0.098),
    ((-0.31, -0.86), -0.34, 0.72, 0.088),
)
PALM = np.array(
    [(-0.24, 0), (0.22, 0), (0.36, -0.35), (0.33, -0.92), (0.08, -0.98), (-0.32, -0.85), (-0.34, -0.3)]
)
BONE_SHARES = np.array([0.44, 0.31, 0.25])


def perform(signs: Sequence[Sign], rng: np.random.Generator) -> Iterator[np.ndarray]:
    """RGB frames (HEIGHT, WIDTH, 3)."""
    skin = np.array(SKINS[rng.integers(len(SKINS))]) * rng.uniform(0.92, 1.05)
    shade = np.linspace(1.0, 0.75, HEIGHT)[:, None, None]
    wall = (shade * rng.uniform((40, 70, 90), (110, 150, 190))).astype(np.uint8).repeat(WIDTH, axis=1)
    size, home = rng.uniform(50, 62), rng.uniform((112, 160), (144, 176))
    last = None
    for sign in signs:
        curls, tilt = [finger == "0" for finger in sign.fingers], np.radians(sign.tilt + rng.normal(0, 4))
        # A pose: five curls, the tilt, and the wrist's place.
        first, final = (np.array([*curls, tilt, *(home + way * np.array(sign.motion))]) for way in (-12, 12))
        lead_in = np.empty((0, 8)) if last is None else np.linspace(last, first, 4)[1:-1]
        for pose in (*lead_in, *np.linspace(first, final, rng.integers(5, 9))):
            yield draw_hand(wall.copy(), pose[:5], pose[5], pose[6:] + rng.normal(0, 0.7, 2), size, skin)
        last = final


def draw_hand(
    image: np.ndarray, curls: np.ndarray, tilt: float, wrist: np.ndarray, size: float, skin: np.ndarray
) -> np.ndarray:
    """A right hand with its palm to the camera, from shaded capsules. curls: (5,), from 0 to 1."""

    def draw(points: np.ndarray, radius: float, filled: bool = False) -> None:
        pixels = ((points @ rotation(tilt).T * size + wrist) * 16).round().astype(np.int32)
        for share, light in ((1.0, 0.62), (0.86, 0.82), (0.62, 0.94), (0.3, 1.0)):
            colour = (skin * light).tolist()
            thickness = max(1, round(2 * radius * size * share))
            cv2.polylines(image, [pixels], filled, colour, thickness, cv2.LINE_AA, 4)
        if filled:
            cv2.fillPoly(image, [pixels], skin.tolist(), cv2.LINE_AA, 4)

    fingers = [(_joints(number, curl), FINGERS[number][3]) for number, curl in enumerate(curls)]
    draw(np.array([(0, 0.1), (0, 2.5)]), 0.3)
    draw(PALM, 0.1, filled=True)
    for joints, radius in reversed(fingers):
        for bone in range(3):
            draw(joints[bone : bone + 2], radius * (1 - 0.06 * bone))
    return cv2.GaussianBlur(image, (3, 3), 0.8)


def _joints(number: int, curl: float) -> np.ndarray:
    """(4, 2): knuckle to tip. Fingers bend towards the camera, and the thumb across the palm."""
    knuckle, direction, length, _ = FINGERS[number]
    if number == 0:
        angles, reach = direction - curl * np.array([0.6, 1.5, 2.1]), np.ones(3)
    else:
        angles, reach = np.full(3, direction * (1 - 0.5 * curl)), np.cos(curl * np.array([1.1, 2.8, 3.6]))
    bones = np.stack([np.sin(angles), -np.cos(angles)], axis=1) * (reach * BONE_SHARES * length)[:, None]
    return np.cumsum([knuckle, *bones], axis=0)
