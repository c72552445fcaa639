"""Balanced, augmented batches of hands."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import cv2
import numpy as np
import torch
from loky.backend import get_context
from torch.utils.data import DataLoader

from signtok.config.settings import HandshapeSettings
from signtok.handshape.patches import Patches
from signtok.parallel.prefetch import prefetch
from signtok.parallel.workers import core_count
from signtok.tracking.regions import rotation

MAX_LOADERS = 8
WORTH_LOADERS = 200  # Batches. Each process takes seconds to start.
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
    flip = np.diag([-1 if rng.random() < settings.mirror else 1, 1])
    stretch = flip + rng.normal(0, 0.08 * strength, (2, 2))
    shift = rng.normal(0, 0.04 * strength, 2)
    picture = patches.picture(index, size, np.column_stack([stretch @ turn, shift]))
    return recolour(picture, rng) if settings.colour else picture


def recolour(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Random brightness, contrast, saturation and hue, as one pass over the pixels."""
    brightness, contrast, saturation = np.exp(rng.normal(0, (0.25, 0.25, 0.3)))
    tint = np.eye(3)
    tint[1:, 1:] = saturation * rotation(rng.normal(0, 0.2))
    grey = _TO_YIQ[0] @ cv2.mean(picture)[:3]
    matrix = np.column_stack([contrast * _FROM_YIQ @ tint @ _TO_YIQ, np.full(3, (1 - contrast) * grey)])
    return cv2.transform(picture, brightness * matrix)


def load_batches(make: Callable[[Any], Any], batches: Sequence[Any], device: torch.device) -> Iterator[Any]:
    """What `make` gives for each, while the network works. One thread keeps up with a CPU, but not a GPU."""
    workers = min(core_count(), MAX_LOADERS) if device.type == "cuda" and len(batches) > WORTH_LOADERS else 0
    loader: Any = DataLoader(
        batches,  # type: ignore[arg-type]
        batch_size=None,
        collate_fn=make,
        num_workers=workers,
        # Unlike multiprocessing's own, loky's does not run the user's script again in each worker.
        multiprocessing_context=get_context("loky") if workers else None,
        generator=torch.Generator(),  # Else it draws from the caller's.
    )
    return prefetch(iter(loader), 2)
