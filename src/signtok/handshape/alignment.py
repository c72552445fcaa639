"""Which frames show which shape, given only the order of the shapes."""

import numpy as np

JUNK_CLASS = 0


def flat_start(frames: int, shapes: np.ndarray) -> np.ndarray:
    """(frames,): equal shares. The frame at each border is junk, if the shapes can spare it."""
    position = np.arange(frames) * len(shapes) // frames
    labels = shapes[position]
    if frames >= 3 * len(shapes):
        labels[np.flatnonzero(np.diff(position))] = JUNK_CLASS
    return labels


def align(scores: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """Viterbi: the best labels (frames,) under scores (frames, classes).

    Each shape takes one frame or more, in order. Junk may come before, between and after them.
    """
    states = np.full(2 * len(shapes) + 1, JUNK_CLASS)
    states[1::2] = shapes
    emissions = scores[:, states].astype(np.float64)
    best = np.full(len(states), -np.inf)
    best[:2] = emissions[0, :2]
    moves = np.zeros(emissions.shape, np.int8)
    ways = np.full((3, len(states)), -np.inf)  # Stay, go on, or go on past junk.
    for frame in range(1, len(scores)):
        ways[0], ways[1, 1:], ways[2, 3::2] = best, best[:-1], best[1:-2:2]
        moves[frame] = ways.argmax(axis=0)
        best = ways.max(axis=0) + emissions[frame]
    path = [len(states) - 2 + int(best[-2:].argmax())]
    for frame in range(len(scores) - 1, 0, -1):
        path.append(path[-1] - int(moves[frame, path[-1]]))
    return states[path[::-1]]
