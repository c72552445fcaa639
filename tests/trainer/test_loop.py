import json

import pytest
import torch
from filelock import FileLock
from support import interrupted_at
from torch.nn import functional

from signtok import SigntokError
from signtok.config.settings import TrainingSettings
from signtok.trainer import loop
from signtok.trainer.muon import orthogonalize
from signtok.trainer.run import run_training
from signtok.trainer.task import Budget, Plan, Task
from signtok.trainer.workspace import Workspace


class Regression(Task):
    """Learn to copy the input, from noisy targets."""

    training = None

    def __init__(self, **settings):
        self.training = TrainingSettings(
            **{"learning_rate": 0.1, "weight_decay": 0, "device": "cpu"} | settings
        )

    def identity(self):
        return self.training.model_dump_json(), ""

    def plan(self):
        return Plan(2, Budget(epochs=4))

    def describe(self, plan):
        return "Regression"

    def build(self, member):
        return torch.nn.Linear(4, 4)

    def save(self, networks, statuses, folder):
        (folder / "weights.json").write_text(json.dumps([network.weight.tolist() for network in networks]))
        return {"steps": [status.step for status in statuses]}

    def batches(self, rng):
        return list(torch.from_numpy(rng.normal(size=(10, 16, 4))).float())

    def loss(self, network, batch, rng, progress):
        return functional.mse_loss(network(batch).float(), batch + torch.randn_like(batch))

    def validate(self, network):
        return {"dev_error": float((network.weight - torch.eye(4)).norm())}


def trainer(**settings):
    return loop.Trainer(Regression(**settings))


def test_any_task_is_locked_planned_resumed_and_saved_by_one_function(tmp_path):
    def run(name, **settings):
        workspace = Workspace(tmp_path / name, False, ["weights.json"])
        return run_training(workspace, "cpu", lambda: Regression(**settings))

    with interrupted_at(17):
        run("broken")
    with pytest.raises(SigntokError, match="other data or settings"):
        run("broken", seed=1)
    with (
        FileLock(tmp_path / "broken/signtok-checkpoints/lock"),
        pytest.raises(SigntokError, match="Another run"),
    ):
        run("broken")
    assert (run("broken"), run("whole")) == tuple(
        {"steps": [40, 40], "resumed_from_step": at} for at in (17, 0)
    )
    broken, whole = (
        json.loads((tmp_path / name / "weights.json").read_bytes()) for name in ("broken", "whole")
    )
    assert broken == whole
    assert whole[0] != whole[1]
    assert sorted(path.name for path in (tmp_path / "broken").iterdir()) == [
        "curves.json",
        "curves.png",
        "weights.json",
    ]


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch):
    def interrupt(status):
        if status.step == 17:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    budget, checkpoint = Budget(epochs=4), tmp_path / "checkpoint"
    with pytest.raises(KeyboardInterrupt):
        trainer().fit(budget, checkpoint, interrupt)
    assert loop.saved_status(checkpoint).step == 17
    resumed, unbroken = trainer().fit(budget, checkpoint), trainer().fit(budget)
    assert torch.equal(resumed.weight, unbroken.weight)


def test_averaged_weights_are_nearer_the_truth_than_the_last():
    run = trainer(schedule="constant", average=0.3)
    averaged = run.fit(Budget(epochs=40))
    assert (averaged.weight - torch.eye(4)).norm() < 0.6 * (run.network.weight - torch.eye(4)).norm()


def test_the_first_limit_ends_the_run(monkeypatch):
    for budget, steps in [(Budget(epochs=2), 20), (Budget(epochs=2, steps=7), 7)]:
        run = trainer()
        run.fit(budget)
        assert run.status.step == steps

    run = trainer()
    monkeypatch.setattr(loop.time, "monotonic", lambda: float(run.status.step))
    run.fit(Budget(epochs=99, seconds=12))
    assert run.status.step == 12


def test_a_nan_loss_stops_before_it_spoils_the_weights():
    run = trainer()
    run.task.batches = lambda rng: [torch.full((1, 4), torch.nan)]
    with pytest.raises(SigntokError, match="not a number"):
        run.fit(Budget(epochs=1))
    assert run.network.weight.isfinite().all()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_orthogonalized_updates_have_singular_values_near_one(dtype):
    matrices = torch.randn(3, 16, 40, generator=torch.Generator().manual_seed(0))
    values = torch.linalg.svdvals(orthogonalize(matrices.to(dtype)).float())
    assert 0.6 < values.min() < values.max() < 1.4


def test_a_full_disk_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    def fill_the_disk(status):
        if status.step == 5:
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))

    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(OSError, match="disk is full"):
        try:
            trainer().fit(Budget(epochs=1), tmp_path / "checkpoint", fill_the_disk)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [loop.saved_status(path).step for path in tmp_path.iterdir()] == [5]


class Stalling(Regression):
    """Its dev score improves for three validations."""

    def has_improved(self, point, earlier):
        return len(earlier) < 3


def test_a_run_ends_soon_after_dev_stops_improving_and_resumes_to_the_same_end(tmp_path):
    def fit(task, checkpoint=None):
        trainer = loop.Trainer(task)
        return trainer.fit(Budget(steps=120, patience=2), checkpoint).weight, trainer

    weights, stalled = fit(Stalling())
    # Five validations of ten steps each, and a tenth of the budget for the learning rate to fall.
    assert (stalled.status.step, fit(Regression())[1].status.step) == (pytest.approx(62, abs=1), 120)
    with interrupted_at(55):
        fit(Stalling(), tmp_path / "checkpoint")
    assert torch.equal(fit(Stalling(), tmp_path / "checkpoint")[0], weights)
