import os

import numpy as np
import pytest
import torch
from torch.nn import functional

from signtok import SigntokError
from signtok.config.settings import TrainingSettings
from signtok.model.ensemble import batches_by_length
from signtok.parallel.prefetch import prefetch
from signtok.parallel.workers import run_jobs
from signtok.trainer import loop
from signtok.trainer.muon import orthogonalize
from signtok.training.losses import ctc_loss, unit_loss


class Regression:
    """Learn to copy the input, from noisy targets."""

    def batches(self, rng):
        return list(torch.from_numpy(rng.normal(size=(10, 16, 4))).float())

    def loss(self, network, batch, rng):
        return functional.mse_loss(network(batch).float(), batch + torch.randn_like(batch))

    def validate(self, network):
        return {"dev_error": float((network.weight - torch.eye(4)).norm())}


def trainer(**settings):
    torch.manual_seed(0)
    settings = TrainingSettings(**{"learning_rate": 0.1, "weight_decay": 0} | settings)
    return loop.Trainer(torch.nn.Linear(4, 4), [], settings, [0])


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch):
    def interrupt(status):
        if status.step == 17:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    budget, checkpoint = loop.Budget(epochs=4), tmp_path / "checkpoint"
    with pytest.raises(KeyboardInterrupt):
        trainer().fit(Regression(), budget, checkpoint, interrupt)
    assert loop.saved_status(checkpoint).step == 17
    resumed, unbroken = trainer().fit(Regression(), budget, checkpoint), trainer().fit(Regression(), budget)
    assert torch.equal(resumed.weight, unbroken.weight)


def test_averaged_weights_are_nearer_the_truth_than_the_last():
    run = trainer(schedule="constant", average=0.3)
    averaged = run.fit(Regression(), loop.Budget(epochs=40))
    assert (averaged.weight - torch.eye(4)).norm() < 0.6 * (run.network.weight - torch.eye(4)).norm()


def test_the_first_limit_ends_the_run(monkeypatch):
    for budget, steps in [(loop.Budget(epochs=2), 20), (loop.Budget(epochs=2, steps=7), 7)]:
        run = trainer()
        run.fit(Regression(), budget)
        assert run.status.step == steps

    run = trainer()
    monkeypatch.setattr(loop.time, "monotonic", lambda: float(run.status.step))
    run.fit(Regression(), loop.Budget(epochs=99, seconds=12))
    assert run.status.step == 12


def test_a_nan_loss_stops_before_it_spoils_the_weights():
    run, task = trainer(), Regression()
    task.batches = lambda rng: [torch.full((1, 4), torch.nan)]
    with pytest.raises(SigntokError, match="not a number"):
        run.fit(task, loop.Budget(epochs=1))
    assert run.network.weight.isfinite().all()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_orthogonalized_updates_have_singular_values_near_one(dtype):
    matrices = torch.randn(3, 16, 40, generator=torch.Generator().manual_seed(0))
    values = torch.linalg.svdvals(orthogonalize(matrices.to(dtype)).float())
    assert 0.6 < values.min() < values.max() < 1.4


def test_the_closed_form_gradient_equals_autograds():
    scores, targets = torch.randn(6, 9, requires_grad=True), torch.tensor([1, 5, 8] * 2)
    expected = functional.cross_entropy(scores, targets, label_smoothing=0.2, reduction="sum")
    loss = unit_loss(scores, targets, 0.2)
    torch.testing.assert_close(
        torch.autograd.grad(loss / 3, scores), torch.autograd.grad(expected / 3, scores)
    )
    torch.testing.assert_close(loss, functional.cross_entropy(scores, targets, reduction="sum"))


def test_the_ctc_gradient_equals_autograds():
    scores = torch.randn(3, 6, 12, requires_grad=True)
    targets, lengths = torch.tensor([[3, 3, 9], [7, 0, 0], [4, 5, 6]]), torch.tensor([3, 1, 3])
    steps = torch.tensor([6, 4, 2])  # The last clip is too short for its sentence.
    spelled = scores.log_softmax(dim=2).transpose(0, 1)
    expected = functional.ctc_loss(spelled, targets, steps, lengths, reduction="sum", zero_infinity=True)
    loss = ctc_loss(scores, steps, targets, lengths)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(torch.autograd.grad(loss, scores), torch.autograd.grad(expected, scores))


def test_batches_hold_every_clip_within_the_budget():
    batches = batches_by_length(np.arange(6), np.array([2, 2, 3, 3, 5, 50]), 10)
    assert [batch.tolist() for batch in batches] == [[0, 1, 2], [3, 4], [5]]


def test_workers_are_processes_and_a_dead_one_is_reported():
    assert os.getpid() not in dict(run_jobs(lambda _: os.getpid(), [0, 1], 2)).values()
    with pytest.raises(SigntokError, match="worker process died"):
        list(run_jobs(os._exit, [1, 1], 2))


def test_a_full_disk_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    def fill_the_disk(status):
        if status.step == 5:
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))

    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(OSError, match="disk is full"):
        try:
            trainer().fit(Regression(), loop.Budget(epochs=1), tmp_path / "checkpoint", fill_the_disk)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [loop.saved_status(path).step for path in tmp_path.iterdir()] == [5]


def test_reading_ahead_keeps_order_faults_and_its_limit():
    made = []

    def numbers():
        for number in range(6):
            made.append(number)
            yield number
        raise SigntokError("damaged")

    with pytest.raises(SigntokError, match="damaged"):
        for expected, number in enumerate(prefetch(numbers(), 2)):
            assert number == expected >= made[-1] - 2
    assert number == 5
