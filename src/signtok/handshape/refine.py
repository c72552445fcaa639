"""A CNN-HMM after DeepHand (Koller et al. 2016): train on frame labels, align again, and repeat."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from signtok.backbones.handshape_folder import FILES
from signtok.config.settings import HandshapeSettings
from signtok.core.corpus_source import CorpusSource
from signtok.core.errors import SigntokError
from signtok.core.files import digest
from signtok.core.messages import log
from signtok.core.outputs import atomic_write
from signtok.core.records import Clip
from signtok.corpora import read_corpus
from signtok.corpora.copies import footage_of_files
from signtok.corpora.images import JUNK
from signtok.handshape.alignment import align, flat_start
from signtok.handshape.fitting import complete_settings, first_network, fit, inherited, plan_budget
from signtok.handshape.network import HandshapeNetwork
from signtok.handshape.patches import Patches, clip_patches
from signtok.handshape.task import HandshapeTask, Labelled, log_probabilities
from signtok.parallel.workers import core_count
from signtok.runtime.devices import cpu_threads
from signtok.trainer.curves import save_curves
from signtok.trainer.distributed import distributed_context
from signtok.trainer.loop import Plan, saved_status
from signtok.trainer.workspace import Workspace

EPOCHS_A_ROUND = (
    0.4  # Neighbouring frames are much alike, and a network that saw all would learn its own errors.
)
ALIGNING_COST = 0.35  # Of the minutes; only an estimate.


def refine_handshapes(
    corpus: CorpusSource,
    out: Path,
    column: str,
    unit: str | None,
    asked: HandshapeSettings,
    overwrite: bool,
    config: str | Path | None,
) -> dict[str, Any]:
    """Returns counts, and for each alignment the share of frames whose label it `changed`."""
    workspace = Workspace(out, overwrite, FILES, [config, asked.weights])
    workspace.check()
    settings = complete_settings(asked)
    clips = [clip for clip in read_corpus(corpus, column.lower()) if clip.split not in ("dev", "test")]
    if not clips:
        raise SigntokError(f"{corpus} has no training clips. Correct its 'split' column.")
    sequences = split_shapes([clip.text for clip in clips], unit)
    classes = [JUNK, *sorted({shape for sequence in sequences for shape in sequence} - {JUNK})]
    network = first_network(settings, [classes])

    with distributed_context().main_process_first():
        patches, counts = clip_patches(clips)
    usable = _usable(clips, sequences, counts, corpus)
    patches, counts = patches.take(np.repeat(usable, counts)), counts[usable]
    numbers = {name: number for number, name in enumerate(classes)}
    shapes = [np.array([numbers[shape] for shape in sequences[index]]) for index in np.flatnonzero(usable)]
    labels = np.concatenate([flat_start(count, one) for count, one in zip(counts, shapes, strict=True)])

    seen, first_weights = inherited(settings)
    learned = itertools.compress(clips, usable)
    seen = seen.with_footage(
        {"train": (one for clip in learned for one in footage_of_files(clip, ["video"]))}
    )

    with workspace.held(), cpu_threads(core_count()):
        identity = digest(patches.identity, labels.tolist(), network.config.identity())
        budget = plan_budget(settings, len(labels), settings.rounds, EPOCHS_A_ROUND)
        if budget.seconds and settings.rounds > 1:
            budget = replace(budget, seconds=budget.seconds * (1 - ALIGNING_COST))
        budget = workspace.plan(identity, first_weights, lambda: Plan(1, budget)).budget
        checkpoints = [
            workspace.folder / f"{number}.checkpoint.safetensors" for number in range(settings.rounds)
        ]
        resumed_from_step = sum(saved_status(checkpoint).step for checkpoint in checkpoints)
        changed, curves = [], []
        for number, checkpoint in enumerate(checkpoints):
            if number:
                kept = workspace.folder / f"{number}.labels.npy"
                before, labels = (
                    labels,
                    distributed_context().broadcast(
                        partial(_realigned, network, patches, counts, shapes, kept)
                    ),
                )
                changed.append(float(np.mean(labels != before)))
                log.info("Alignment %d changed the label of %.0f%% of frames", number, 100 * changed[-1])
            curves.append(
                fit(
                    network, HandshapeTask(network.config, [Labelled(patches, labels)]), budget, checkpoint
                ).curve
            )
        if not distributed_context().is_main_process:
            return {}
        with workspace.saving() as folder:
            save_curves(folder, curves, "Round")
            network.save(folder, network.config, seen)
    return {
        "clips": len(shapes),
        "unaligned": [clip.id for clip, used in zip(clips, usable, strict=True) if not used],
        "frames": len(labels),
        "classes": len(classes) - 1,
        "changed": changed,
        "resumed_from_step": resumed_from_step,
    }


def _realigned(
    network: HandshapeNetwork, patches: Patches, counts: np.ndarray, shapes: Sequence[np.ndarray], kept: Path
) -> np.ndarray:
    """Each frame's label (frames,), saved as `kept` for a run that is interrupted."""
    if not kept.exists():
        # Balanced batches have already divided the classes' priors out of these.
        by_clip = np.split(log_probabilities(network, patches), counts.cumsum()[:-1])
        with atomic_write(kept) as scratch:
            np.save(scratch, np.concatenate(list(map(align, by_clip, shapes))))
    return np.load(kept)


def split_shapes(cells: Sequence[str], unit: str | None) -> list[list[str]]:
    """Shapes are words. Unasked, they are letters only where each cell is one word, and most differ."""
    if unit is None:
        unit = (
            "char" if all(" " not in cell for cell in cells) and 2 * len(set(cells)) > len(cells) else "word"
        )
        log.info("Each %s is taken as one hand shape; --unit chooses", "letter" if unit == "char" else "word")
    return [cell.split() if unit == "word" else list(cell.replace(" ", "")) for cell in cells]


def _usable(
    clips: Sequence[Clip], sequences: Sequence[Sequence[str]], counts: np.ndarray, corpus: object
) -> np.ndarray:
    """(clips,), bool."""
    usable = counts >= [len(sequence) for sequence in sequences]
    if not usable.any():
        raise SigntokError(
            f"No clip of {corpus} shows a hand in a frame for each shape. Check --column and --unit."
        )
    for index in np.flatnonzero(~usable).tolist():
        message = (
            f"'{clips[index].id}' is left out: {counts[index]} frames with a hand are too few for its shapes."
        )
        log.warning("%s", clips[index].problem(message))
    return usable
