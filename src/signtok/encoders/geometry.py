"""What a translator needs to know about keypoints: shape, place and motion, each apart."""

import torch
from torch import Tensor
from torch.nn import functional

from signtok.core.pose import HAND_PAIRS, HAND_POINT_COUNT
from signtok.runtime.devices import without_autocast


def describe_points(points: Tensor) -> Tensor:
    """(clips, time, points, 4) to (clips, time, values). A token looks back one token, never ahead."""
    # Points go last, so that every sum runs over contiguous memory.
    points = points.mT.contiguous()
    position, confidence = points[:, :, :3], points[:, :, 3:]
    seen = (confidence > 0).float()
    count = seen.sum(dim=3, keepdim=True).clamp(min=1)
    centre = (position * seen).sum(dim=3, keepdim=True) / count
    offsets = (position - centre) * seen
    size = (offsets[:, :, :2].square().sum(dim=(2, 3), keepdim=True) / count).sqrt() + 1e-3
    shape = offsets / size
    moved = (position.diff(dim=1) * seen[:, 1:] * seen[:, :-1])[:, :, :2]
    motion = functional.pad(moved, (0, 0, 0, 0, 1, 0))
    # Signs differ in both slow and fast motion; a root keeps the fast from drowning the slow.
    motion = motion / (motion.abs() + 1e-3).sqrt()
    values = [shape, (position * seen)[:, :, :2], motion, size.log(), confidence.mean(dim=3, keepdim=True)]
    if points.shape[3] == HAND_POINT_COUNT:
        corners = torch.eye(HAND_POINT_COUNT, device=points.device)[:, torch.from_numpy(HAND_PAIRS)]
        with without_autocast():
            values.append((shape @ (corners[:, 0] - corners[:, 1])).square().sum(dim=2).sqrt())
    return torch.cat([value.flatten(2) for value in values], dim=2)
