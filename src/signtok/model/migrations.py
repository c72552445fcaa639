"""Translators of formats 1 and 2, whose encoder and decoder were one module."""

from collections.abc import Sequence

from torch import Tensor, nn

from signtok.config.settings import TrainingSettings
from signtok.trainer.optimizers import build_optimizers

_MOVED = {
    "front": "encoder.front",
    "encoder": "encoder.layers",
    "encoder_norm": "encoder.norm",
    "decoder": "decoder.layers",
    "decoder_norm": "decoder.norm",
    "ctc": "ctc",
}
# Optimizers number their weights in the module's order. Those that are not listed came last.
_OLD_ORDER = ("encoder.front", "decoder.units", "decoder.output", "ctc", "encoder.layers", "decoder.layers")


def rename_old_weights(translator: nn.Module, weights: dict[str, Tensor], prefix: str, *_: object) -> None:
    """In place, those under `prefix`. It fits `register_load_state_dict_pre_hook`."""
    old = {name.removeprefix(prefix): weights.pop(name) for name in list(weights) if name.startswith(prefix)}
    for name, weight in old.items():
        module, _dot, rest = name.partition(".")
        weights[f"{prefix}{_MOVED.get(module, f'decoder.{module}')}.{rest}"] = weight


def migrate_checkpoint(tensors: dict[str, Tensor], translator: nn.Module, settings: TrainingSettings) -> None:
    """In place, if it is an old one."""
    if not any(name.startswith("network/front.") for name in tensors):
        return
    for prefix in ("network/", "averaged/"):
        rename_old_weights(translator, tensors, prefix)
    named = [pair for pair in translator.named_parameters() if pair[1].requires_grad]
    in_old_order = sorted(named, key=lambda pair: [*map(pair[0].startswith, _OLD_ORDER), True].index(True))

    def places(weights: Sequence[tuple[str, Tensor]]) -> dict[int, str]:
        optimizers = build_optimizers(translator, [weight for _, weight in weights], settings)
        each = [[weight for group in one.param_groups for weight in group["params"]] for one in optimizers]
        numbered = ((number, at, weight) for number, own in enumerate(each) for at, weight in enumerate(own))
        return {id(weight): f"optimizer/{number}/{at}" for number, at, weight in numbered}

    new = places(named)
    moves = {place: new[weight] for weight, place in places(in_old_order).items()}
    states = {name: tensors.pop(name) for name in list(tensors) if name.startswith("optimizer/")}
    for name, state in states.items():
        place, _, key = name.rpartition("/")
        tensors[f"{moves[place]}/{key}"] = state
