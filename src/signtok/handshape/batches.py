"""Balanced, augmented batches of hands, cut by threads while the network works."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Generic, TypeVar

import cv2
import numpy as np
import torch
from torch import Tensor

from signtok.config.settings import HandshapeSettings
from signtok.handshape.patches import Patches
from signtok.parallel.workers import core_count
from signtok.tracking.regions import rotation

Batch = TypeVar("Batch")
# Brightness, then two axes of colour: hue turns about the first, and saturation is the distance from it.
_TO_YIQ = np.array([[0.299, 0.587, 0.114], [0.596, -0.274, -0.322], [0.211, -0.523, 0.312]])
_FROM_YIQ = np.linalg.inv(_TO_YIQ)


def balanced_order(labels: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count,): indices that take every class in turn, and within a class every image in turn."""
    by_class = np.argsort(labels, kind="stable")
    classes = np.split(by_class, np.flatnonzero(np.diff(labels[by_class])) + 1)
    turns = math.ceil(count / len(classes))
    columns = [np.resize(rng.permutation(classes[index]), turns) for index in rng.permutation(len(classes))]
    return np.stack(columns, axis=1).ravel()[:count]


def augmented(
    patches: Patches, index: int, size: int, settings: HandshapeSettings, rng: np.random.Generator
) -> np.ndarray:
    """(size, size, 3), uint8."""
    strength = settings.geometry
    turn = rotation(rng.normal(0, 0.2 * strength)) * math.exp(rng.normal(0, 0.1 * strength))
    # Mirrored, a hand looks much as it does from its other side.
    stretch = np.diag([-1 if rng.random() < settings.mirror else 1, 1]) + rng.normal(
        0, 0.08 * strength, (2, 2)
    )
    picture = patches.picture(
        index, size, np.column_stack([stretch @ turn, rng.normal(0, 0.04 * strength, 2)])
    )
    return recolour(picture, rng) if settings.colour else picture


def recolour(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Random brightness, contrast, saturation and hue, as one pass over the pixels."""
    brightness, contrast, saturation = np.exp(rng.normal(0, (0.25, 0.25, 0.3)))
    tint = np.eye(3)
    tint[1:, 1:] = saturation * rotation(rng.normal(0, 0.2))
    grey = _TO_YIQ[0] @ cv2.mean(picture)[:3]
    matrix = np.column_stack([contrast * _FROM_YIQ @ tint @ _TO_YIQ, np.full(3, (1 - contrast) * grey)])
    return cv2.transform(picture, brightness * matrix)


def plain_batches(patches: Patches, size: int, batch: int = 32) -> "ReadAhead[Tensor]":
    def make(number: int) -> Tensor:
        indices = range(len(patches))[number * batch : (number + 1) * batch]
        return torch.from_numpy(np.stack([patches.picture(index, size) for index in indices]))

    return ReadAhead(make, math.ceil(len(patches) / batch))


@cache
def _loaders() -> tuple[ThreadPoolExecutor, int]:
    cv2.setNumThreads(1)
    # One keeps up with a CPU. A GPU needs what the machine has.
    count = min(core_count(), 8) if torch.cuda.is_available() else 1
    return ThreadPoolExecutor(count), count


class ReadAhead(Sequence[Batch], Generic[Batch]):
    """Asking for a batch starts the next ones. Each depends only on its number, so any can come first."""

    def __init__(self, make: Callable[[int], Batch], count: int, stride: int = 1) -> None:
        self._make, self._count, self._stride = make, count, stride
        self._started: dict[int, Future[Batch]] = {}

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, number: int) -> Batch:  # type: ignore[override]
        if not 0 <= number < self._count:
            raise IndexError(number)
        pool, ahead = _loaders()
        for coming in range(number, self._count, self._stride)[: ahead + 1]:
            if coming not in self._started:
                self._started[coming] = pool.submit(self._make, coming)
        return self._started.pop(number).result()
