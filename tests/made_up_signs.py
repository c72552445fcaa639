"""Keypoints of made-up signs, as HRNet gives them. A sign's name decides its shape, place and motion."""

import zlib

import numpy as np

NAMES = ["apple", "bread", "cat", "dog", "egg", "fish", "goat", "hat", "ink", "jam"]
RIGHT_HAND = slice(112, 133)
REST = np.array([90, 290])  # The shoulders are 100 apart, at a height of 100.


def _sign(name, rng):
    """The right hand, (frames, 21, 2)."""
    own = np.random.default_rng(zlib.crc32(name.encode()))
    shape, place, way = own.normal(0, 9, (21, 2)), own.uniform((90, 70), (190, 130)), own.normal(0, 15, 2)
    times = np.linspace(-1, 1, rng.integers(16, 24))[:, None, None]
    return shape + rng.normal(0, 1, (21, 2)) + place + rng.normal(0, 4, 2) + times * way


def perform(text, seed):
    """The signs of `text` in a row, with the hand at rest before and after. (frames, 133, 3)."""
    rng = np.random.default_rng([zlib.crc32(text.encode()), seed])
    rest = np.tile(REST + np.random.default_rng(0).normal(0, 9, (21, 2)), (5, 1, 1))
    hand = rest
    for piece in [*(_sign(name, rng) for name in text.split()), rest]:
        hand = np.concatenate([hand, np.linspace(hand[-1], piece[0], 4)[1:-1], piece])
    points = np.zeros((len(hand), 133, 3), np.float32)
    points[:, 5:7] = (200, 100, 1), (100, 100, 1)
    points[:, RIGHT_HAND] = np.pad(
        hand + rng.normal(0, 0.3, hand.shape), [(0, 0), (0, 0), (0, 1)], constant_values=1
    )
    return points


def by_left_hand(points):
    """The mirror image."""
    mirrored = points.copy()
    mirrored[:, 91:112], mirrored[:, RIGHT_HAND] = points[:, RIGHT_HAND], points[:, 91:112]
    mirrored[:, 91:112, 0] = 300 - mirrored[:, 91:112, 0]
    return mirrored


def write_take(path, text, seed=0, change=lambda points: points):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, change(perform(text, seed)))
    return path


def write_signs(folder, names, takes, first=0):
    for name in names:
        for take in range(first, first + takes):
            write_take(folder / name / f"{take}.npy", name, take)
    return folder


def rows_of(folder, texts, first=0, **columns):
    """A table's rows, with a take of each text."""
    return [
        {"pose": write_take(folder / f"{seed}.npy", text, seed), "text": text, **columns}
        for seed, text in enumerate(texts, first)
    ]
