"""A backbone with a head for each set of classes, and the folder that it is saved in."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_model
from torch import Tensor, nn

from signtok.backbones.backbone import Backbone
from signtok.backbones.handshape_folder import BACKBONE, CONFIG, HEADS, HandshapeConfig, read_handshape_config
from signtok.core import SigntokError, write_json
from signtok.core.folders import COPY_AGAIN
from signtok.core.outputs import located
from signtok.corpora.seen import SeenClips
from signtok.runtime.devices import choose_device, seeded
from signtok.runtime.tensors import save_weights

DOMAIN_WIDTH = 256


class _Reversal(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, strength: float) -> Tensor:
        context.strength = strength
        return features.view_as(features)

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor, None]:
        return outer[0] * -context.strength, None


def reverse_gradient(features: Tensor, strength: float) -> Tensor:
    """Ganin & Lempitsky 2015: the identity, whose gradient is multiplied by -strength."""
    return _Reversal.apply(features, strength)


class Heads(nn.Module):
    def __init__(self, width: int, class_counts: Sequence[int], dropout: float) -> None:
        super().__init__()
        # Backbones' features differ in scale by orders of magnitude, and one learning rate must suit all.
        self.norm = nn.BatchNorm1d(width, eps=1e-2, affine=False)
        self.dropout = nn.Dropout(dropout)
        self.classes = nn.ModuleList(nn.Linear(width, count) for count in class_counts)


class HandshapeNetwork(nn.Module):
    def __init__(self, backbone: Backbone, config: HandshapeConfig, adapts: bool = False) -> None:
        super().__init__()
        self.backbone, self.config = backbone, config
        self.heads = Heads(backbone.width, [len(names) for names in config.classes], config.settings.dropout)
        if adapts:
            self.domain = nn.Sequential(
                *(nn.Linear(backbone.width, DOMAIN_WIDTH), nn.ReLU(), nn.Dropout(0.5)),
                *(nn.Linear(DOMAIN_WIDTH, DOMAIN_WIDTH), nn.ReLU(), nn.Dropout(0.5)),
                nn.Linear(DOMAIN_WIDTH, 1),
            )

    @property
    def device(self) -> torch.device:
        return self.backbone.pixel_mean.device

    def features(self, pictures: np.ndarray) -> Tensor:
        """(count, size, size, 3), uint8, to (count, width), in rows of about one length for any width."""
        features = self.backbone(torch.from_numpy(pictures).to(self.device)).float()
        return self.heads.norm(features) * (16 / self.backbone.width**0.5)

    def scores(self, features: Tensor, head: int = 0) -> Tensor:
        return self.heads.classes[head](self.heads.dropout(features)).float()

    def save(self, folder: Path, config: HandshapeConfig, seen: SeenClips) -> None:
        seen.save(folder)
        save_weights(self.backbone, folder / BACKBONE)
        save_weights(self.heads, folder / HEADS)
        write_json(folder / CONFIG, config.model_dump(mode="json"))

    @classmethod
    def load(cls, folder: Path) -> HandshapeNetwork:
        config = read_handshape_config(folder)
        device = choose_device(config.settings.training.later_device)
        with seeded():
            backbone = Backbone(config.settings.backbone, config.size).load(located(folder, BACKBONE))
            network = cls(backbone.for_device(device), config)
        try:
            load_model(network.heads, located(folder, HEADS))
        except (OSError, RuntimeError, SafetensorError) as error:
            raise SigntokError(f"{folder / HEADS} is damaged. {COPY_AGAIN}") from error
        return network.to(device).eval()
