"""What `train` and `refine` share: defaults, the first network, and one run of the loop."""

import math
from pathlib import Path

import torch

from signtok.backbones.backbone import RANDOM, Backbone, backbone_file, check_supplied, native_size
from signtok.backbones.handshape_folder import HandshapeConfig
from signtok.config.reading import with_defaults
from signtok.config.settings import HandshapeSettings
from signtok.core.files import file_digest
from signtok.corpora.seen import SeenClips
from signtok.handshape.network import HandshapeNetwork
from signtok.handshape.task import HandshapeTask
from signtok.runtime.devices import choose_device
from signtok.trainer.distributed import init_distributed
from signtok.trainer.loop import Budget, Status, Trainer
from signtok.trainer.showing import shown

EPOCHS, STEPS = 6, (150, 20_000)  # The default length of a run, and its limits.
SETUP_SHARE = 0.02
DEFAULTS = {
    "training.optimizer": "adam",
    "training.learning_rate": 2e-3,
    "training.backbone_rate": 0.15,
    "training.weight_decay": 0.01,
    "training.clip_norm": 10,
    "training.members": 1,
}
# Ganin & Lempitsky's, for a pretrained backbone.
ADVERSARIAL = {
    "training.optimizer": "sgd",
    "training.schedule": "ganin",
    "training.learning_rate": 0.03,
    "training.weight_decay": 5e-4,
}


def complete_settings(asked: HandshapeSettings, adapts: bool = False) -> HandshapeSettings:
    check_supplied(asked.backbone, asked.weights, "weights")
    size = asked.size or native_size(asked.backbone)
    # The tracker's network knows hands already, and soon forgets those that the set does not show.
    gentle = {"training.backbone_rate": 0.04} if asked.backbone == "tracker" else {}
    return with_defaults(asked, DEFAULTS | gentle | (ADVERSARIAL if adapts else {})).model_copy(
        update={"size": size}
    )


def first_network(
    settings: HandshapeSettings, classes: list[list[str]], adapts: bool = False
) -> HandshapeNetwork:
    assert settings.size is not None
    device = choose_device(settings.training.device)
    init_distributed(device)
    # The config is for others to read, and a path on this machine is not.
    kept = settings.model_copy(update={"weights": settings.weights and Path(settings.weights).name})
    config = HandshapeConfig(settings=kept, size=settings.size, classes=classes)
    weights = backbone_file(settings.backbone, config.size, settings.weights)
    torch.manual_seed(settings.training.seed)
    backbone = Backbone(settings.backbone, config.size).load(weights).for_device(device)
    backbone.is_pretrained = settings.weights != RANDOM
    return HandshapeNetwork(backbone, config, adapts).to(device)


def inherited(settings: HandshapeSettings) -> tuple[SeenClips, str]:
    """What the weights that training starts from have seen, and their digest."""
    if settings.weights in (None, RANDOM):
        return SeenClips(), ""
    path = Path(settings.weights or "").expanduser()
    return SeenClips.beside(path), file_digest(path)


def plan_budget(settings: HandshapeSettings, images: int, rounds: int = 1, epochs: float = EPOCHS) -> Budget:
    """Of each round."""
    training = settings.training
    seconds = training.minutes and 60 * training.minutes * (1 - SETUP_SHARE) / rounds
    if training.epochs or training.steps:
        return Budget(training.epochs, training.steps, seconds)
    # Longer runs only fit the training signers, so minutes lift no limit but that for very large sets.
    steps = max(math.ceil(epochs * images / settings.batch), STEPS[0])
    return Budget(None, steps if seconds else min(steps, STEPS[1]), seconds)


def fit(network: HandshapeNetwork, task: HandshapeTask, budget: Budget, checkpoint: Path) -> Status:
    """Leaves the averaged weights in `network`."""
    training = task.config.settings.training
    trainer = Trainer(network, [], training, [training.seed, *checkpoint.name.encode()])
    task.progress = lambda: trainer.status.progress
    with shown("Training") as report:
        network.load_state_dict(trainer.fit(task, budget, checkpoint, report).state_dict())
    return trainer.status
