"""Which optimizer takes which weight."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from signtok.config.settings import TrainingSettings
from signtok.runtime.devices import fast_dtype
from signtok.trainer.muon import Muon


def build_optimizers(
    network: nn.Module, weights: Sequence[Tensor], settings: TrainingSettings
) -> list[torch.optim.Optimizer]:
    """Muon leaves embeddings, and modules marked `is_table` or `is_pretrained`, to AdamW.

    Pretrained ones also learn more slowly.
    """

    def within(marked: Callable[[nn.Module], bool]) -> set[int]:
        return {id(weight) for module in filter(marked, network.modules()) for weight in module.parameters()}

    slow = within(lambda module: getattr(module, "is_pretrained", False))
    tables = within(lambda module: getattr(module, "is_table", isinstance(module, nn.Embedding)))
    learning_rate, decay = settings.learning_rate, settings.weight_decay
    uses_muon = settings.optimizer == "muon"
    matrices, others = list[Tensor](), defaultdict[tuple[bool, bool], list[Tensor]](list)
    for weight in weights:
        if uses_muon and weight.ndim == 2 and min(weight.shape) > 1 and id(weight) not in tables | slow:
            matrices.append(weight)
        else:
            others[weight.ndim > 1, id(weight) in slow].append(weight)
    groups = [
        {"params": own, "weight_decay": decay * decays, "share": settings.backbone_rate**is_slow}
        for (decays, is_slow), own in others.items()
    ]
    if settings.optimizer == "sgd":
        return [torch.optim.SGD(groups, learning_rate, momentum=0.9, foreach=True)]
    adam = torch.optim.AdamW(groups, learning_rate, betas=(0.9, 0.98 if uses_muon else 0.999), fused=True)
    dtype = fast_dtype(weights[0].device, settings.precision)
    return [adam, Muon(matrices, learning_rate, decay, dtype)] if matrices else [adam]
