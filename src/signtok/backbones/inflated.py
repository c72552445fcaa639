"""Networks that convolve in time: I3D (Carreira & Zisserman 2017), and any ResNet inflated as it was.

Each takes a clip (1, 3, frames, size, size), with frames a multiple of 8, and gives (frames / 8 - 1, width).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from signtok.core import SigntokError

# Each block's input, then the channels of b0, b1a, b1b, b2a, b2b and b3b. Names are the checkpoint's.
MIXED = {
    "3b": (192, 64, 96, 128, 16, 32, 32),
    "3c": (256, 128, 128, 192, 32, 96, 64),
    "4b": (480, 192, 96, 208, 16, 48, 64),
    "4c": (512, 160, 112, 224, 24, 64, 64),
    "4d": (512, 128, 128, 256, 24, 64, 64),
    "4e": (512, 112, 144, 288, 32, 64, 64),
    "4f": (528, 256, 160, 320, 32, 128, 128),
    "5b": (832, 256, 160, 320, 32, 128, 128),
    "5c": (832, 384, 192, 384, 48, 128, 128),
}


class Unit(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> None:
        super().__init__()
        padding = kernel // 2 if stride == 1 else 0
        self.conv3d = nn.Conv3d(inputs, outputs, kernel, stride, padding, bias=False)
        self.bn = nn.BatchNorm3d(outputs, eps=0.001, momentum=0.01)
        nn.init.kaiming_normal_(self.conv3d.weight)

    def forward(self, clip: Tensor) -> Tensor:
        return self.bn(self.conv3d(clip)).relu_()


class Mixed(nn.Module):
    def __init__(self, inputs: int, b0: int, b1a: int, b1b: int, b2a: int, b2b: int, b3b: int) -> None:
        super().__init__()
        self.b0, self.b3b = Unit(inputs, b0), Unit(inputs, b3b)
        self.b1a, self.b1b = Unit(inputs, b1a), Unit(b1a, b1b, 3)
        self.b2a, self.b2b = Unit(inputs, b2a), Unit(b2a, b2b, 3)

    def forward(self, clip: Tensor) -> Tensor:
        pooled = functional.max_pool3d(clip, 3, 1, 1)
        branches = self.b0(clip), self.b1b(self.b1a(clip)), self.b2b(self.b2a(clip)), self.b3b(pooled)
        return torch.cat(branches, dim=1)


class I3D(nn.Sequential):
    """On even lengths, TensorFlow's padding of a strided pool is torch's `ceil_mode`."""

    num_features = 1024

    def __init__(self) -> None:
        super().__init__()
        self.add_module("Conv3d_1a_7x7", Unit(3, 64, 7, 2))
        self.add_module("pool_2a", nn.MaxPool3d((1, 3, 3), (1, 2, 2), ceil_mode=True))
        self.add_module("Conv3d_2b_1x1", Unit(64, 64))
        self.add_module("Conv3d_2c_3x3", Unit(64, 192, 3))
        self.add_module("pool_3a", nn.MaxPool3d((1, 3, 3), (1, 2, 2), ceil_mode=True))
        for name, channels in MIXED.items():
            if kernel := {"4b": 3, "5b": 2}.get(name):
                self.add_module(f"pool_{name}", nn.MaxPool3d(kernel, 2, ceil_mode=True))
            self.add_module(f"Mixed_{name}", Mixed(*channels))

    def forward(self, clip: Tensor) -> Tensor:
        return _pool(super().forward(functional.pad(clip, (2, 3) * 3)))


class InflatedResNet(nn.Module):
    """The stem and the first filter of each stage gain a time axis. Frames that are all alike give the
    features that the flat network gives one of them, away from the clip's ends."""

    def __init__(self, flat: nn.Module, name: str) -> None:
        super().__init__()
        if type(flat).__name__ != "ResNet" or not isinstance(flat.conv1, nn.Conv2d):
            raise _not_plain(name)
        self.stages = nn.ModuleDict()
        for stage in ("conv1", "bn1", "act1", "maxpool", "layer1", "layer2", "layer3", "layer4"):
            stride = 2 if stage in ("conv1", "layer3", "layer4") else 1
            self.stages[stage] = _inflated(flat.get_submodule(stage), stride, name)

    def forward(self, clip: Tensor) -> Tensor:
        for stage in self.stages.values():
            clip = stage(clip)
        return _pool(clip)

    def inflate(self, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        """The flat network's weights, with each filter shared out evenly over time."""
        own, inflated = self.state_dict(), {f"stages.{key}": tensor for key, tensor in tensors.items()}
        for key, tensor in inflated.items():
            if key in own and tensor.ndim == 4:
                depth = own[key].shape[2]
                inflated[key] = tensor[:, :, None].repeat(1, 1, depth, 1, 1) / depth
        return inflated


def _inflated(module: nn.Module, stride: int, name: str) -> nn.Module:
    """What shrinks the picture also looks at three steps, `stride` apart."""
    if isinstance(module, nn.Conv2d):
        side, step, padding = module.kernel_size[0], module.stride[0], int(module.padding[0])
        depth, pace = (min(side, 3), stride) if step > 1 else (1, 1)
        shape = (depth, side, side), (pace, step, step), (depth // 2, padding, padding)
        inputs, outputs = module.in_channels, module.out_channels
        return nn.Conv3d(inputs, outputs, *shape, groups=module.groups, bias=module.bias is not None)
    if type(module) is nn.BatchNorm2d:
        return nn.BatchNorm3d(module.num_features, module.eps)
    if isinstance(module, nn.MaxPool2d):
        return nn.MaxPool3d((1, 3, 3), (1, 2, 2), (0, 1, 1))
    if type(module).__name__ not in ("Sequential", "BasicBlock", "Bottleneck", "ReLU", "Identity"):
        raise _not_plain(name)
    for key, child in module.named_children():
        setattr(module, key, _inflated(child, stride, name))
    return module


def _not_plain(name: str) -> SigntokError:
    return SigntokError(f"'{name}' cannot be inflated. Use 'i3d', or a plain ResNet such as 'resnet18'.")


def _pool(clip: Tensor) -> Tensor:
    steps = clip[0].mean(dim=(2, 3)).T
    return (steps[1:] + steps[:-1]) / 2
