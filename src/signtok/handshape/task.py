"""Classifying hands as a task for the training loop, with the paper's multitask and adversarial losses."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from signtok.backbones.backbone import RANDOM, Backbone, backbone_file
from signtok.backbones.handshape_folder import HandshapeConfig
from signtok.config.settings import HandshapeSettings, TrainingSettings
from signtok.core.process import keep_freed_memory
from signtok.corpora.seen import SeenClips
from signtok.handshape.batches import augmented, balanced_order, load_batches
from signtok.handshape.network import HandshapeNetwork, reverse_gradient
from signtok.handshape.patches import Patches
from signtok.runtime.devices import fast_math
from signtok.trainer.members import Member
from signtok.trainer.task import Plan, Task

SCORING_BATCH = 32


class Labelled(NamedTuple):
    patches: Patches
    labels: np.ndarray  # (count,): each one's class, by number.


class HandBatch(NamedTuple):
    pictures: np.ndarray  # (count, size, size, 3): each set's in turn, then the target's.
    labels: list[np.ndarray]  # For each set.


Draw = tuple[list[int], list[np.ndarray]]  # A batch's seed, and its images' numbers in each set.


@dataclass(frozen=True, kw_only=True)
class HandshapeTask(Task):
    settings: HandshapeSettings
    classes: list[list[str]]
    sets: Sequence[Labelled]  # One for each head.
    dev: Labelled | None = None
    target: Patches | None = None
    seen: SeenClips
    first_weights: str  # Their digest.

    @property
    def training(self) -> TrainingSettings:
        return self.settings.training

    @cached_property
    def config(self) -> HandshapeConfig:
        assert self.settings.size is not None
        # The config is for others to read, and a path on this machine is not.
        weights = self.settings.weights and Path(self.settings.weights).name
        kept = self.settings.model_copy(update={"weights": weights})
        return HandshapeConfig(settings=kept, size=self.settings.size, classes=self.classes)

    def describe(self, plan: Plan) -> str:
        return (
            f"Training '{self.settings.backbone}' at {self.settings.size} pixels on "
            f"{len(self.sets[0].labels)} images of {len(self.classes[0])} classes, on {self.device.type}"
        )

    def seed(self, member: int) -> Sequence[int]:
        """As in runs of format 1, which can so go on."""
        return self.training.seed, *Member(Path(), member).checkpoint.name.encode()

    def build(self, member: int) -> HandshapeNetwork:
        name, size, weights = self.settings.backbone, self.config.size, self.settings.weights
        backbone = Backbone(name, size).load(backbone_file(name, size, weights)).for_device(self.device)
        backbone.is_pretrained = weights != RANDOM
        return HandshapeNetwork(backbone, self.config, adapts=self.target is not None)

    def batches(self, rng: np.random.Generator) -> list[Draw]:
        size, sources = self.settings.batch, self._sources
        count, seed = math.ceil(len(sources[0].labels) / size), int(rng.integers(1 << 62))
        orders = [
            balanced_order(source.labels, count * own, rng).reshape(count, own)
            for source, own in zip(sources, [size] + [size // 2] * len(sources), strict=False)
        ]
        return [([seed, number], [order[number] for order in orders]) for number in range(count)]

    def load(self, batches: Sequence[Draw]) -> Iterator[HandBatch]:
        return load_batches(self._cut, batches, self.device)

    def _cut(self, draw: Draw) -> HandBatch:
        rng, chosen = np.random.default_rng(draw[0]), list(zip(self._sources, draw[1], strict=True))
        pictures = [
            augmented(source.patches, index, self.config.size, self.settings, rng)
            for source, indices in chosen
            for index in indices
        ]
        labels = [source.labels[indices] for source, indices in chosen[: len(self.sets)]]
        return HandBatch(np.stack(pictures), labels)

    @cached_property
    def _sources(self) -> list[Labelled]:
        unlabelled = [Labelled(self.target, np.zeros(len(self.target), int))] if self.target else []
        return [*self.sets, *unlabelled]

    def loss(
        self, network: HandshapeNetwork, batch: HandBatch, rng: np.random.Generator, progress: float
    ) -> Tensor:
        settings, sizes = self.settings, [len(labels) for labels in batch.labels]
        *features, target = network.features(batch.pictures).split([*sizes, len(batch.pictures) - sum(sizes)])
        cross_entropy = partial(functional.cross_entropy, label_smoothing=self.training.label_smoothing)
        losses = [
            cross_entropy(network.scores(features[head], head), torch.from_numpy(labels).to(network.device))
            for head, labels in enumerate(batch.labels)
        ]
        loss = losses[0] + settings.also_weight * sum(losses[1:])
        if len(target):
            strength = 2 / (1 + math.exp(-10 * progress)) - 1
            ours = network.domain(reverse_gradient(features[0], strength)).float()
            theirs = network.domain(reverse_gradient(target, strength)).float()
            confusion = functional.softplus(ours).mean() + functional.softplus(-theirs).mean()
            loss = loss + settings.domain_weight * confusion / 2
        return loss

    def validate(self, network: HandshapeNetwork) -> dict[str, float]:
        if not self.dev:
            return {}
        return {"dev_top1": top_scores(log_probabilities(network, self.dev.patches), self.dev.labels)["top1"]}


@torch.inference_mode()
def log_probabilities(network: HandshapeNetwork, patches: Patches) -> np.ndarray:
    """(count, classes), from the main head."""
    keep_freed_memory()
    batches = np.split(np.arange(len(patches)), range(SCORING_BATCH, len(patches), SCORING_BATCH))
    pictures = load_batches(partial(patches.pictures, size=network.config.size), batches, network.device)
    with fast_math(network.eval().device):
        scores = [network.scores(network.features(one)) for one in pictures]
    return torch.cat(scores).log_softmax(dim=1).cpu().numpy()


def top_scores(scores: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """scores: (count, classes). labels: (count,), with -1 for a class that the network lacks."""
    hits = np.argsort(-scores, axis=1)[:, :5] == labels[:, None]
    return {"top1": 100 * float(hits[:, 0].mean()), "top5": 100 * float(hits.any(axis=1).mean())}
