"""A CNN in the translator's front end, trained with it."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from signtok.backbones.backbone import Backbone, backbone_file
from signtok.config.settings import TokenizerSettings, TranslatorSettings
from signtok.encoders.batch import Batch
from signtok.encoders.layers import Dropout, mean_and_scale


class PixelEmbedding(nn.Module):
    """The CNN holds the activations of at most `frame_budget` frames, however long the clips are."""

    mean: Tensor
    scale: Tensor

    def __init__(self, pictures: TokenizerSettings, settings: TranslatorSettings) -> None:
        super().__init__()
        assert pictures.backbone and pictures.size
        self.frame_budget = pictures.frame_budget
        self.pretrained = pictures.backbone, pictures.size, pictures.weights
        self.backbone = Backbone(pictures.backbone, pictures.size).for_device(torch.device("cpu")).eval()
        self.register_buffer("mean", torch.zeros(self.backbone.width))
        self.register_buffer("scale", torch.ones(self.backbone.width))
        self.dropout = Dropout(settings.dropout)
        self.project = nn.Linear(self.backbone.width, settings.width)

    def train(self, mode: bool = True) -> PixelEmbedding:
        super().train(mode)
        for module in self.modules():
            # A clip's frames are too much alike to estimate statistics from.
            if isinstance(module, nn.BatchNorm2d):
                module.eval()
        return self

    @torch.no_grad()
    def standardize_by(self, batches: Iterable[Batch]) -> None:
        """This also puts the pretrained weights in place."""
        self.backbone.load(backbone_file(*self.pretrained)).eval()
        rows = [self._features(batch.parts["pixels"][0, ::4]) for batch in batches]
        self.mean, self.scale = mean_and_scale(torch.cat([*rows, rows[0][:1]]))

    def forward(self, batch: Batch) -> Tensor:
        pictures = batch.parts["pixels"]  # (clips, time, size, size, 3); black where there is nothing.
        frames = pictures.flatten(0, 1)
        places = frames.flatten(1).amax(dim=1).nonzero()[:, 0]
        rows = self.project(self.dropout((self._features(frames[places]) - self.mean) * self.scale))
        states = rows.new_zeros(len(frames), rows.shape[1])
        return states.index_copy(0, places, rows).unflatten(0, pictures.shape[:2])

    def _features(self, frames: Tensor) -> Tensor:
        if not len(frames):
            return self.mean[None][:0]
        *earlier, last = frames.split(self.frame_budget)
        # Backward runs the last part first, and computes each earlier one again in its turn.
        parts = [checkpoint(self.backbone, part, use_reentrant=False) for part in earlier]
        return torch.cat([*parts, self.backbone(last)]).float()
