"""The settings, and the length of a run, that a user leaves out."""

import math
from pathlib import Path

from signtok.backbones.backbone import RANDOM, backbone_file, check_supplied, native_size
from signtok.config.reading import with_defaults
from signtok.config.settings import HandshapeSettings
from signtok.core import file_digest
from signtok.corpora.seen import SeenClips
from signtok.trainer.task import Budget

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


def complete_settings(user_settings: HandshapeSettings, adapts: bool = False) -> HandshapeSettings:
    check_supplied(user_settings.backbone, user_settings.weights, "weights")
    size = user_settings.size or native_size(user_settings.backbone)
    backbone_file(user_settings.backbone, size, user_settings.weights)  # Faulty weights show at once.
    # The tracker's network knows hands already, and soon forgets those that the set does not show.
    gentle = {"training.backbone_rate": 0.04} if user_settings.backbone == "tracker" else {}
    settings = with_defaults(user_settings, DEFAULTS | gentle | (ADVERSARIAL if adapts else {}))
    return settings.model_copy(update={"size": size})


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
