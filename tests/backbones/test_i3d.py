"""I3D against its published description (Carreira & Zisserman 2017, as in piergiaj/pytorch-i3d)."""

import math

import numpy as np
import pytest
import torch
from torch.nn import functional

from signtok.backbones.backbone import Backbone, backbone_file
from signtok.backbones.frozen import FrozenNetwork
from signtok.config.settings import TokenizerSettings
from signtok.tokenizers import i3d

STEM = {"Conv3d_1a_7x7": (3, 64, 7), "Conv3d_2b_1x1": (64, 64, 1), "Conv3d_2c_3x3": (64, 192, 3)}
# The channels of b0, b1a, b1b, b2a, b2b and b3b. A block's input is the joined output of the one before.
BLOCKS = {
    "Mixed_3b": (64, 96, 128, 16, 32, 32),
    "Mixed_3c": (128, 128, 192, 32, 96, 64),
    "Mixed_4b": (192, 96, 208, 16, 48, 64),
    "Mixed_4c": (160, 112, 224, 24, 64, 64),
    "Mixed_4d": (128, 128, 256, 24, 64, 64),
    "Mixed_4e": (112, 144, 288, 32, 64, 64),
    "Mixed_4f": (256, 160, 320, 32, 128, 128),
    "Mixed_5b": (256, 160, 320, 32, 128, 128),
    "Mixed_5c": (384, 192, 384, 48, 128, 128),
}


def noise(count, size=32):
    return np.random.default_rng(0).integers(1, 256, (count, size, size, 3), np.uint8)


@pytest.fixture(scope="module")
def kinetics(tmp_path_factory):
    """Random weights under the checkpoint's names: with a head of 400 classes, and no counts of batches."""
    torch.manual_seed(0)
    units, inputs = dict(STEM), 192
    for block, (b0, b1a, b1b, b2a, b2b, b3b) in BLOCKS.items():
        branches = {"b0": (inputs, b0, 1), "b1a": (inputs, b1a, 1), "b1b": (b1a, b1b, 3)}
        branches |= {"b2a": (inputs, b2a, 1), "b2b": (b2a, b2b, 3), "b3b": (inputs, b3b, 1)}
        units |= {f"{block}.{name}": shape for name, shape in branches.items()}
        inputs = b0 + b1b + b2b + b3b
    tensors = {
        "logits.conv3d.weight": torch.zeros(400, 1024, 1, 1, 1),
        "logits.conv3d.bias": torch.zeros(400),
    }
    for name, (inputs, outputs, side) in units.items():
        tensors[f"{name}.conv3d.weight"] = (
            torch.randn(outputs, inputs, *[side] * 3) * (2 / inputs / side**3) ** 0.5
        )
        for key, mean in {"weight": 1, "bias": 0, "running_mean": 0, "running_var": 1}.items():
            tensors[f"{name}.bn.{key}"] = mean + 0.1 * torch.randn(outputs)
    torch.save(tensors, path := tmp_path_factory.mktemp("kinetics") / "rgb_imagenet.pt")
    return path


def as_described(weights, frames):
    def same(clip, kernel, stride):  # TensorFlow's padding.
        axes = zip(clip.shape[2:], kernel, stride, strict=True)
        totals = [max((math.ceil(size / step) - 1) * step + side - size, 0) for size, side, step in axes]
        return functional.pad(
            clip, [part for total in totals[::-1] for part in (total // 2, total - total // 2)]
        )

    def pool(clip, kernel, stride):
        return functional.max_pool3d(same(clip, kernel, stride), kernel, stride)

    def unit(clip, name, stride=1):
        filters = weights[f"{name}.conv3d.weight"]
        clip = functional.conv3d(same(clip, filters.shape[2:], [stride] * 3), filters, stride=stride)
        norm = [weights[f"{name}.bn.{key}"] for key in ("running_mean", "running_var", "weight", "bias")]
        return functional.batch_norm(clip, *norm, eps=0.001).relu()

    clip = torch.from_numpy(frames).permute(3, 0, 1, 2)[None] / 127.5 - 1
    clip = pool(unit(clip, "Conv3d_1a_7x7", 2), (1, 3, 3), (1, 2, 2))
    clip = pool(unit(unit(clip, "Conv3d_2b_1x1"), "Conv3d_2c_3x3"), (1, 3, 3), (1, 2, 2))
    for block in BLOCKS:
        middle = [unit(unit(clip, f"{block}.{branch}a"), f"{block}.{branch}b") for branch in ("b1", "b2")]
        pooled = unit(pool(clip, [3] * 3, [1] * 3), f"{block}.b3b")
        clip = torch.cat([unit(clip, f"{block}.b0"), *middle, pooled], dim=1)
        if side := {"Mixed_3c": 3, "Mixed_4f": 2}.get(block):
            clip = pool(clip, [side] * 3, [2] * 3)
    return functional.avg_pool3d(clip, (2, *clip.shape[3:]), 1).flatten(2)[0].T


def test_the_published_checkpoint_gives_the_published_networks_features(kinetics, monkeypatch):
    monkeypatch.setenv("SIGNTOK_FLOAT32", "1")
    network = FrozenNetwork("i3d", 64, backbone_file("i3d", 64, str(kinetics), in_time=True), in_time=True)
    for count in (16, 40):  # Neither is the length that the network is converted at.
        expected = as_described(torch.load(kinetics), noise(count, 64)).numpy()
        np.testing.assert_allclose(network(noise(count, 64)), expected, rtol=2e-3, atol=1e-4 * expected.max())


def test_windows_give_the_windowed_one_pass(kinetics, monkeypatch):
    module = Backbone("i3d", 32, in_time=True).load(kinetics).eval().requires_grad_(False)
    tokenizer = i3d.I3d(TokenizerSettings(size=32, weights=str(kinetics)))
    tokenizer.network = lambda frames: module(torch.from_numpy(frames)).numpy()
    frames = noise(203)
    whole = tokenizer.windowed(iter(frames))
    monkeypatch.setattr(i3d, "WINDOW", 144)
    assert whole.shape == (25, 1024)
    np.testing.assert_allclose(tokenizer.windowed(iter(frames)), whole, rtol=1e-4, atol=1e-5 * whole.max())
    assert len(tokenizer.windowed(iter(frames[:1]))) == 1
