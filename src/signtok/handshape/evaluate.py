"""Scores of a hand-shape network, and pictures of where it fails."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from signtok.core import Clip, SigntokError, atomic_write, check_outputs, log
from signtok.corpora.images import JUNK, HandImage, image_hashes, read_images
from signtok.corpora.seen import SeenClips, clips_to_score, is_leak, read_seen, require_unseen
from signtok.corpora.splits import split_name
from signtok.handshape.network import HandshapeNetwork
from signtok.handshape.patches import Patches, image_patches
from signtok.handshape.sets import class_numbers
from signtok.handshape.task import log_probabilities, top_scores

MISTAKES, COLUMNS = 24, 6
MAX_PLOTTED = 120  # Classes.


def evaluate_handshapes(folder: Path, path: Path, split: str, out: Path, overwrite: bool) -> dict[str, Any]:
    network, every = HandshapeNetwork.load(folder), read_images(path)
    files = {name: out / f"{name}.png" for name in ("confusion", "mistakes")}
    check_outputs(files.values(), (image.path for image in every), overwrite)
    split = split_name(split)
    seen = SeenClips.parse(read_seen(folder, network.config.format, {}), folder)
    images, hashes, seen_count = _unseen(every, split, path, seen)
    names = network.config.classes[0]
    labels = class_numbers(images, names)
    unknown = sorted({image.label for image, label in zip(images, labels, strict=True) if label < 0})
    if (labels < 0).all():
        raise SigntokError(
            f"{folder} knows none of the classes of {path}. It has {', '.join(names[:8])}..., "
            f"and the set has {', '.join(unknown[:8])}.... Give the set the same labels."
        )
    if unknown:
        count, lacking = (labels < 0).sum(), ", ".join(unknown)
        log.warning("%d images count as wrong, since the network lacks their classes: %s.", count, lacking)
    patches = image_patches(images, hashes)
    scores = log_probabilities(network, patches)
    if JUNK in names and names.index(JUNK) not in labels:
        scores[:, names.index(JUNK)] = -np.inf  # Every image of this set shows a shape.

    with rc_context({"text.parse_math": False}):  # A label such as $1$ stays text.
        figures = {
            "confusion": _confusion(scores, labels, names),
            "mistakes": _mistakes(scores, names, images, patches),
        }
        for name, figure in figures.items():
            with atomic_write(files[name], overwrite=overwrite) as scratch:
                figure.savefig(scratch, dpi=110)
    return top_scores(scores, labels) | {
        "count": len(images),
        "split": split,
        "seen_in_training": seen_count,
        "signature": f"handshape|n:{len(images)}|classes:{len(names)}",
        "unknown_classes": unknown,
        **{name: str(file) for name, file in files.items()},
    }


def _unseen(
    images: Sequence[HandImage], split: str, path: Path, seen: SeenClips
) -> tuple[list[HandImage], list[str], int]:
    """The images that may be scored, their hashes, and how many are left out."""
    hash_of = cache(lambda place: image_hashes([images[place]])[0])

    def seen_in(clip: Clip) -> str | None:
        return seen.images.get(hash_of(int(clip.id)))

    stand_ins = [Clip(id=str(place), split=image.split) for place, image in enumerate(images)]
    chosen = clips_to_score(stand_ins, split, path, seen_in)
    places = [int(clip.id) for clip in chosen if not is_leak(seen_in(clip), split)]
    require_unseen(len(places), len(chosen), path, split, "images")
    return [images[place] for place in places], list(map(hash_of, places)), len(chosen) - len(places)


def _confusion(scores: np.ndarray, labels: np.ndarray, names: Sequence[str]) -> Figure:
    known = labels >= 0
    truths, guesses = labels[known], scores[known].argmax(axis=1)
    commonest = np.argsort(-np.bincount([*truths, *guesses]), kind="stable")
    shown = np.sort(commonest[: min(len({*truths, *guesses}), MAX_PLOTTED)])
    counts = np.zeros((len(names), len(names)))
    np.add.at(counts, (truths, guesses), 1)
    shares = (counts / counts.sum(axis=1, keepdims=True).clip(1))[np.ix_(shown, shown)]
    side = 3 + 0.16 * len(shown)
    figure = Figure(figsize=(side + 1, side), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(100 * shares, cmap="Blues", vmin=0, vmax=100)
    figure.colorbar(image, label="% of the true class", shrink=0.7)
    ticks = [names[number] for number in shown]
    axes.set_xticks(range(len(shown)), ticks, rotation=90 if max(map(len, ticks)) > 1 else 0, fontsize=8)
    axes.set_yticks(range(len(shown)), ticks, fontsize=8)
    axes.set(xlabel="Read as", ylabel="True class")
    return figure


def _mistakes(
    scores: np.ndarray, names: Sequence[str], images: Sequence[HandImage], patches: Patches
) -> Figure:
    """The surest mistakes, as the network saw them. Each confusion is shown once before any is repeated."""
    labels, guesses = class_numbers(images, names), scores.argmax(axis=1)
    seen, ranked = Counter[tuple[str, int]](), list[tuple[int, int, int]]()
    for index in np.argsort(-scores.max(axis=1)).tolist():
        if guesses[index] != labels[index]:
            pair = images[index].label, guesses[index]
            seen[pair] += 1
            ranked.append((seen[pair], len(ranked), index))
    figure = Figure(figsize=(1.9 * COLUMNS, 2.5 * MISTAKES / COLUMNS), layout="constrained")
    figure.suptitle(f"The surest of {len(ranked)} mistakes" if ranked else "No mistakes")
    for place, (_, _, index) in enumerate(sorted(ranked)[:MISTAKES], 1):
        axes = figure.add_subplot(MISTAKES // COLUMNS, COLUMNS, place, xticks=[], yticks=[])
        axes.imshow(patches.picture(index, 160))
        sureness = np.exp(scores[index].max())
        axes.set_title(f"{images[index].label} read as {names[guesses[index]]} ({sureness:.0%})", fontsize=9)
        axes.set_xlabel(Path(images[index].path).name[-28:], fontsize=7)
    return figure
