"""Image sets as a run needs them: filtered, split, and with numbered classes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from signtok.config.settings import HandshapeSettings
from signtok.core import CorpusSource, SigntokError, log
from signtok.corpora import read_corpus
from signtok.corpora.images import HandImage, is_image_set, read_images
from signtok.handshape.patches import Patches, clip_patches, image_patches

HELD_OUT, MAX_HELD_OUT = 20, 1000  # One image in so many, for the curve.


def read_sets(paths: Sequence[Path], settings: HandshapeSettings, main: bool) -> list[HandImage]:
    """The settings' filters are for the main sets."""
    images = [image for path in paths for image in read_images(path, settings.sources if main else None)]
    if main and settings.labels is not None:
        wanted, count = set(settings.labels), len(images)
        images = [image for image in images if image.label in wanted]
        log.info("The 'labels' setting keeps %d of %d images", len(images), count)
    images = [image for image in images if image.split != "test"]
    if len({image.label for image in images if image.split != "dev"}) < 2:
        raise SigntokError(
            f"{', '.join(map(str, paths))} has fewer than two classes to train on. "
            "Check its labels and splits."
        )
    return images


def class_names(images: Sequence[HandImage]) -> list[str]:
    return sorted({image.label for image in images if image.split != "dev"})


def class_numbers(images: Sequence[HandImage], names: Sequence[str]) -> np.ndarray:
    """(images,), with -1 for an unknown class. Letter case counts only where it tells classes apart."""
    numbers = {name: number for number, name in enumerate(names)}
    folded = {name.casefold(): number for name, number in numbers.items()}
    return np.array([numbers.get(image.label, folded.get(image.label.casefold(), -1)) for image in images])


def held_out(images: Sequence[HandImage], labels: np.ndarray) -> np.ndarray:
    """(images,), bool: the table's dev images, or else a few of each class that can spare them."""
    chosen = np.array([image.split == "dev" for image in images])
    if not chosen.any():
        every, rng = max(HELD_OUT, len(images) // MAX_HELD_OUT), np.random.default_rng(0)
        for label in np.unique(labels):
            members = np.flatnonzero(labels == label)
            chosen[rng.choice(members, len(members) // every, replace=False)] = True
    return chosen


def target_patches(target: CorpusSource) -> Patches:
    """Hands to adapt to. No label is read, and a corpus's dev and test clips stay unseen."""
    if is_image_set(target.path):
        return image_patches(read_images(target.path, labelled=False))
    clips = [clip for clip in read_corpus(target, text_column=None) if clip.split not in ("dev", "test")]
    patches = clip_patches(clips)[0] if clips else None
    if not patches:
        raise SigntokError(
            f"No hands were found in the training clips of {target}. Run 'signtok check' on it."
        )
    return patches
