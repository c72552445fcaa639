"""From sets of labelled images to a hand-shape network."""

import itertools
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from signtok.backbones.handshape_folder import FILES
from signtok.config.settings import HandshapeSettings
from signtok.core.corpus_source import CorpusSource
from signtok.core.files import digest
from signtok.core.messages import duration_text, log
from signtok.corpora.images import image_hashes
from signtok.corpora.seen import SeenClips
from signtok.handshape.fitting import complete_settings, first_network, fit, inherited, plan_budget
from signtok.handshape.patches import image_patches
from signtok.handshape.sets import class_names, class_numbers, held_out, read_sets, target_patches
from signtok.handshape.task import HandshapeTask, Labelled, log_probabilities, top_scores
from signtok.parallel.workers import core_count
from signtok.runtime.devices import cpu_threads
from signtok.trainer.curves import save_curves
from signtok.trainer.distributed import distributed_context
from signtok.trainer.loop import Plan, saved_status
from signtok.trainer.workspace import Workspace


def train_handshapes(
    paths: Sequence[Path],
    out: Path,
    also: Sequence[Path],
    adapt_to: CorpusSource | None,
    asked: HandshapeSettings,
    overwrite: bool,
    config: str | Path | None,
) -> dict[str, Any]:
    """Returns `top1` and `top5` on the held-out images, their `count`, and `resumed_from_step`."""
    workspace = Workspace(out, overwrite, FILES, [config, asked.weights])
    workspace.check()
    settings = complete_settings(asked, adapt_to is not None)
    sets = [
        read_sets(paths, settings, main=True),
        *(read_sets([path], settings, main=False) for path in also),
    ]
    network = first_network(settings, [class_names(images) for images in sets], adapt_to is not None)

    # All at once, so that one message lists every unreadable image.
    pooled = [image for images in sets for image in images]
    hashes = image_hashes(pooled)
    with distributed_context().main_process_first():
        everything = image_patches(pooled, hashes)
        target = target_patches(adapt_to) if adapt_to else None
    labelled, start = [], 0
    for images, names in zip(sets, network.config.classes, strict=True):
        labelled.append(
            Labelled(everything.take(range(start, start + len(images))), class_numbers(images, names))
        )
        start += len(images)
    is_dev = held_out(sets[0], labelled[0].labels)
    seen, first_weights = inherited(settings)
    is_trained = np.concatenate([~is_dev, *(one.labels >= 0 for one in labelled[1:])])
    seen |= SeenClips(images=dict.fromkeys(itertools.compress(hashes, is_trained), "train"))
    is_scored = is_dev & [seen.images.get(one) != "train" for one in hashes[: len(is_dev)]]
    seen |= SeenClips(images=dict.fromkeys(itertools.compress(hashes, is_scored), "dev"))
    if copies := int(is_dev.sum() - is_scored.sum()):
        log.warning("%d held-out images are copies of training images. Scores leave them out.", copies)
    dev, main = (
        Labelled(labelled[0].patches.take(part), labelled[0].labels[part]) for part in (is_scored, ~is_dev)
    )
    others = [
        Labelled(one.patches.take(one.labels >= 0), one.labels[one.labels >= 0]) for one in labelled[1:]
    ]
    task = HandshapeTask(network.config, [main, *others], dev if is_scored.any() else None, target)

    began = time.monotonic()
    with workspace.held(), cpu_threads(core_count()):
        labels = [one.labels.tolist() for one in task.sets]
        identity = digest(everything.identity, target and target.identity, labels, network.config.identity())
        content = digest(everything.content, target and target.content, first_weights)
        budget = workspace.plan(
            identity, content, lambda: Plan(1, plan_budget(settings, len(main.labels)))
        ).budget
        checkpoint = workspace.folder / "0.checkpoint.safetensors"
        resumed_from_step = saved_status(checkpoint).step
        log.info(
            f"Training '{settings.backbone}' at {settings.size} pixels on {len(main.labels)} images of "
            f"{len(network.config.classes[0])} classes, on {network.device.type}"
        )
        status = fit(network, task, budget, checkpoint)
        if not distributed_context().is_main_process:
            return {}
        scores = top_scores(log_probabilities(network, dev.patches), dev.labels) if task.dev else {}
        scores |= {"count": len(dev.labels), "seen_in_training": copies}
        with workspace.saving() as folder:
            save_curves(folder, [status.curve])
            network.save(folder, network.config.model_copy(update={"dev_scores": scores}), seen)
    log.info(
        "Fitted in %s. The network and curves.png are in %s", duration_text(time.monotonic() - began), out
    )
    speed = status.step * settings.batch / status.seconds
    return scores | {"resumed_from_step": resumed_from_step, "steps": status.step, "images_a_second": speed}
