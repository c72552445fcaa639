"""Classifying hands as a task for the training loop, with the paper's multitask and adversarial losses."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from signtok.backbones.handshape_folder import HandshapeConfig
from signtok.handshape.batches import ReadAhead, augmented, balanced_order, plain_batches
from signtok.handshape.network import HandshapeNetwork, reverse_gradient
from signtok.handshape.patches import Patches
from signtok.runtime.devices import fast_math, keep_freed_memory
from signtok.trainer.distributed import distributed_context


class Labelled(NamedTuple):
    patches: Patches
    labels: np.ndarray  # (count,): each one's class, by number.


class Batch(NamedTuple):
    pictures: Tensor  # (count, size, size, 3): each set's in turn, then the target's.
    labels: list[Tensor]  # For each set.


@dataclass
class HandshapeTask:
    config: HandshapeConfig
    sets: Sequence[Labelled]  # One for each head.
    dev: Labelled | None = None
    target: Patches | None = None
    progress: Callable[[], float] = lambda: 0.0

    def batches(self, rng: np.random.Generator) -> ReadAhead[Batch]:
        settings = self.config.settings
        count, seed = math.ceil(len(self.sets[0].labels) / settings.batch), int(rng.integers(1 << 62))
        sources = list(self.sets)
        if self.target:
            sources.append(Labelled(self.target, np.zeros(len(self.target), int)))
        sizes = [settings.batch] + [settings.batch // 2] * (len(sources) - 1)
        orders = [
            balanced_order(source.labels, count * size, rng).reshape(count, size)
            for source, size in zip(sources, sizes, strict=True)
        ]

        def make(number: int) -> Batch:
            own = np.random.default_rng([seed, number])
            chosen = [(source, order[number]) for source, order in zip(sources, orders, strict=True)]
            pictures = [
                augmented(source.patches, index, self.config.size, settings, own)
                for source, indices in chosen
                for index in indices
            ]
            labels = [torch.from_numpy(source.labels[indices]) for source, indices in chosen]
            return Batch(torch.from_numpy(np.stack(pictures)), labels[: len(self.sets)])

        return ReadAhead(make, count, distributed_context().size)

    def loss(self, network: HandshapeNetwork, batch: Batch, rng: np.random.Generator) -> Tensor:
        settings, sizes = self.config.settings, [len(labels) for labels in batch.labels]
        *features, target = network.features(batch.pictures).split([*sizes, len(batch.pictures) - sum(sizes)])
        losses = [
            functional.cross_entropy(
                network.scores(features[head], head),
                labels.to(network.device),
                label_smoothing=settings.training.label_smoothing,
            )
            for head, labels in enumerate(batch.labels)
        ]
        loss = losses[0] + settings.also_weight * sum(losses[1:])
        if len(target):
            strength = 2 / (1 + math.exp(-10 * self.progress())) - 1
            ours, theirs = (
                network.domain(reverse_gradient(one, strength)).float() for one in (features[0], target)
            )
            confusion = functional.softplus(ours).mean() + functional.softplus(-theirs).mean()
            loss = loss + settings.domain_weight * confusion / 2
        return loss

    def weight(self, batch: Batch) -> float:
        return 1.0

    def validate(self, network: HandshapeNetwork) -> dict[str, float]:
        if not self.dev:
            return {}
        return {"dev_top1": top_scores(log_probabilities(network, self.dev.patches), self.dev.labels)["top1"]}


@torch.inference_mode()
def log_probabilities(network: HandshapeNetwork, patches: Patches) -> np.ndarray:
    """(count, classes), from the main head."""
    keep_freed_memory()
    with fast_math(network.eval().device):
        scores = [
            network.scores(network.features(one)) for one in plain_batches(patches, network.config.size)
        ]
    return torch.cat(scores).log_softmax(dim=1).cpu().numpy()


def top_scores(scores: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """scores: (count, classes). labels: (count,), with -1 for a class that the network lacks."""
    hits = np.argsort(-scores, axis=1)[:, :5] == labels[:, None]
    return {"top1": 100 * float(hits[:, 0].mean()), "top5": 100 * float(hits.any(axis=1).mean())}
