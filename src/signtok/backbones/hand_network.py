"""The tracker's hand network (MediaPipe's, an EfficientNet-Lite) in torch, so that it can be trained on."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from signtok.runtime.compiled import read_layers
from signtok.runtime.weights import HAND_FEATURES, fetch_weights, network_path

# Each block's inner channels, kernel, stride and outer channels.
BLOCKS = (
    *((64, 3, 2, 24), (144, 3, 1, 24), (144, 5, 2, 40), (240, 5, 1, 40)),
    *((240, 3, 2, 80), (480, 3, 1, 80), (480, 3, 1, 80)),
    *((480, 5, 1, 112), (672, 5, 1, 112), (672, 5, 1, 112)),
    *((672, 5, 2, 192), (1152, 5, 1, 192), (1152, 5, 1, 192), (1152, 5, 1, 192)),
)
FROZEN_BLOCKS = 11  # They have seen far more hands than any labelled set holds.


class Block(nn.Module):
    """Expand, filter each channel, and project. The last block of the network does not project."""

    def __init__(self, expand: nn.Module, inner: int, kernel: int, stride: int, outer: int | None) -> None:
        super().__init__()
        self.expand = expand
        self.mix = nn.Conv2d(inner, inner, kernel, stride, kernel // 2 if stride == 1 else 0, groups=inner)
        self.project = nn.Conv2d(inner, outer, 1) if outer else nn.Identity()

    def forward(self, pictures: Tensor) -> Tensor:
        mixed = _convolve(self.mix, _convolve(self.expand, pictures))
        projected = self.project(mixed)
        return projected + pictures if projected.shape == pictures.shape else projected


def _convolve(layer: nn.Module, pictures: Tensor) -> Tensor:
    assert isinstance(layer, nn.Conv2d)
    if layer.stride[0] > 1:  # TensorFlow pads more after than before.
        before = layer.kernel_size[0] // 2 - 1
        pictures = functional.pad(pictures, (before, before + 1) * 2)
    return functional.relu6(layer(pictures), inplace=True)


class HandNetwork(nn.Module):
    """(pictures, 3, size, size), from 0 to 1, to (pictures, 1152)."""

    num_features = HAND_FEATURES

    def __init__(self) -> None:
        super().__init__()
        blocks, channels = [Block(nn.Conv2d(3, 24, 3, 2), 24, 3, 1, 16)], 16
        for inner, kernel, stride, outer in (*BLOCKS, (HAND_FEATURES, 3, 1, 0)):
            blocks.append(Block(nn.Conv2d(channels, inner, 1), inner, kernel, stride, outer))
            channels = outer
        self.blocks = nn.Sequential(*blocks)
        self.blocks[:FROZEN_BLOCKS].requires_grad_(False)
        for block in blocks:
            # On a CPU, the gradient of these few weights would cost more than all the rest of a step.
            block.mix.requires_grad_(False)

    def forward(self, pictures: Tensor) -> Tensor:
        return self.blocks(pictures).mean(dim=(2, 3))

    @torch.no_grad()
    def load_pretrained(self) -> None:
        fetch_weights()
        own = [module for module in self.modules() if isinstance(module, nn.Conv2d)]
        for layer, (weight, bias) in zip(own, read_layers(network_path("hand_landmark_full")), strict=True):
            assert layer.bias is not None
            layer.weight.copy_(torch.from_numpy(weight).view_as(layer.weight))
            layer.bias.copy_(torch.from_numpy(bias).flatten())
