"""From sets of labelled images to a hand-shape network."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from signtok.config.settings import HandshapeSettings
from signtok.core import CorpusSource, digest, log
from signtok.corpora.images import image_hashes
from signtok.corpora.seen import SeenClips
from signtok.handshape.defaults import complete_settings, inherited, plan_budget
from signtok.handshape.network import HandshapeNetwork
from signtok.handshape.patches import Patches, image_patches
from signtok.handshape.sets import class_names, class_numbers, held_out, read_sets, target_patches
from signtok.handshape.task import HandshapeTask, Labelled, log_probabilities, top_scores
from signtok.trainer.task import Plan, Status


@dataclass(frozen=True, kw_only=True)
class ImagesTask(HandshapeTask):
    pooled: Patches  # Of all the sets, with the held-out images.
    copies: int  # Held-out images that are copies of training images.

    def identity(self) -> tuple[str, str]:
        labels, target = [one.labels.tolist() for one in self.sets], self.target
        identity = digest(self.pooled.identity, target and target.identity, labels, self.config.identity())
        return identity, digest(self.pooled.content, target and target.content, self.first_weights)

    def plan(self) -> Plan:
        return Plan(1, plan_budget(self.settings, len(self.sets[0].labels)))

    def save(
        self, networks: Sequence[HandshapeNetwork], statuses: Sequence[Status], folder: Path
    ) -> dict[str, Any]:
        (network,), (status,), dev = networks, statuses, self.dev
        scores = top_scores(log_probabilities(network, dev.patches), dev.labels) if dev else {}
        scores |= {"count": len(dev.labels) if dev else 0, "seen_in_training": self.copies}
        network.save(folder, self.config.model_copy(update={"dev_scores": scores}), self.seen)
        rate = status.step * self.settings.batch / status.seconds
        return scores | {"steps": status.step, "images_a_second": rate}


def images_task(
    paths: list[Path], also: list[Path], adapt_to: CorpusSource | None, user_settings: HandshapeSettings
) -> ImagesTask:
    settings = complete_settings(user_settings, adapt_to is not None)
    sets = [read_sets(paths, settings, main=True)]
    sets += [read_sets([path], settings, main=False) for path in also]
    classes = list(map(class_names, sets))
    # All at once, so that one message lists every unreadable image.
    images = list(itertools.chain.from_iterable(sets))
    hashes = image_hashes(images)
    pooled = image_patches(images, hashes)
    # For each image: its set, and its class there.
    owners = np.repeat(range(len(sets)), list(map(len, sets)))
    labels = np.concatenate(list(map(class_numbers, sets, classes, strict=True)))
    is_dev = np.pad(held_out(sets[0], labels[owners == 0]), (0, len(images) - len(sets[0])))
    is_trained = ~is_dev & (labels >= 0)

    seen, first_weights = inherited(settings)
    seen |= SeenClips(images=dict.fromkeys(itertools.compress(hashes, is_trained), "train"))
    is_scored = is_dev & [seen.images.get(one) != "train" for one in hashes]
    seen |= SeenClips(images=dict.fromkeys(itertools.compress(hashes, is_scored), "dev"))
    if copies := int(is_dev.sum() - is_scored.sum()):
        log.warning("%d held-out images are copies of training images. Scores leave them out.", copies)

    def labelled(chosen: np.ndarray) -> Labelled:
        return Labelled(pooled.take(chosen), labels[chosen])

    return ImagesTask(
        settings=settings,
        classes=classes,
        sets=[labelled(is_trained & (owners == number)) for number in range(len(sets))],
        dev=labelled(is_scored) if is_scored.any() else None,
        target=target_patches(adapt_to) if adapt_to else None,
        seen=seen,
        pooled=pooled,
        first_weights=first_weights,
        copies=copies,
    )
