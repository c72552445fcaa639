"""From what a user asked of a tokenizer to every value that it needs."""

from collections.abc import Sequence
from pathlib import Path

from signtok.backbones.handshape_folder import BACKBONE, read_handshape_config
from signtok.config.settings import TokenizerSettings
from signtok.core.errors import SigntokError
from signtok.core.outputs import located
from signtok.core.records import Clip

BACKBONES = {"cnn": "inception_v3", "i3d": "i3d", "pixels": "resnet18"}
_HELD = {"video": "fused", "pose": "keypoints", "features": "features"}


def with_default_kinds(
    settings: Sequence[TokenizerSettings], clips: Sequence[Clip]
) -> list[TokenizerSettings]:
    """Naming a column asks for symbols. Otherwise the kind follows from what the corpus holds.

    Weights are fetched or converted here, and `weights` then names signtok's own file.
    """
    held = next(
        (kind for column, kind in _HELD.items() if any(getattr(clip, column) for clip in clips)), None
    )
    settled = []
    for one in settings:
        kind = one.kind or (None if "column" in one.model_fields_set else held) or "symbols"
        reads = (one.reads or held or "fused") if kind == "glosses" else None
        settled.append(_with_network(one.model_copy(update={"kind": kind, "reads": reads})))
    return settled


def check_supplies(settings: TokenizerSettings) -> None:
    """Whether the weights that only the user can supply are there. Nothing is fetched."""
    kind = settings.reads or settings.kind
    if kind == "handshape" and not settings.weights:
        raise SigntokError(
            "The 'handshape' tokenizer needs a network. Make one with 'signtok handshape train', "
            "and name its folder with --set tokenizer.weights=FOLDER."
        )
    if kind in BACKBONES:
        from signtok.backbones.backbone import check_supplied  # The other kinds do without torch.

        check_supplied(settings.backbone or BACKBONES[kind], settings.weights, "tokenizer.weights")
    elif kind != "handshape" and (settings.weights or settings.backbone):
        raise SigntokError(
            f"The '{kind}' tokenizer has no backbone or weights to choose. "
            "Set tokenizer.kind to cnn, handshape, i3d or pixels."
        )


def _with_network(one: TokenizerSettings) -> TokenizerSettings:
    check_supplies(one)
    kind, weights = one.reads or one.kind, Path(one.weights or "").expanduser().absolute()
    if kind == "handshape" and not (weights.is_file() and one.backbone and one.size):
        config = read_handshape_config(weights)
        region = one.region if "region" in one.model_fields_set else "both"
        own = {
            "backbone": config.settings.backbone,
            "size": config.size,
            "weights": str(located(weights, BACKBONE)),
        }
        return one.model_copy(update=own | {"region": region})
    if kind not in BACKBONES:
        return one
    from signtok.backbones.backbone import backbone_file, native_size

    backbone = one.backbone or BACKBONES[kind]
    size = one.size or native_size(backbone)
    if (backbone == "i3d") > (kind == "i3d") or (kind == "i3d" and size % 32):
        raise SigntokError(
            "The 'i3d' backbone needs tokenizer.kind=i3d, whose size is a multiple of 32. Change either."
        )
    weights = backbone_file(backbone, size, one.weights, in_time=kind == "i3d")
    return one.model_copy(update={"backbone": backbone, "size": size, "weights": str(weights)})
