import pytest
import torch
from torch.nn import functional

from signtok.training.losses import ctc_loss, unit_loss


def test_the_closed_form_gradient_equals_autograds():
    scores, targets = torch.randn(6, 9, requires_grad=True), torch.tensor([1, 5, 8] * 2)
    expected = functional.cross_entropy(scores, targets, label_smoothing=0.2, reduction="sum")
    loss = unit_loss(scores, targets, 0.2)
    torch.testing.assert_close(
        torch.autograd.grad(loss / 3, scores), torch.autograd.grad(expected / 3, scores)
    )
    torch.testing.assert_close(loss, functional.cross_entropy(scores, targets, reduction="sum"))


@pytest.mark.parametrize("blank", [0, 11])
def test_the_ctc_gradient_equals_autograds(blank):
    scores = torch.randn(3, 6, 12, requires_grad=True)
    targets, lengths = torch.tensor([[3, 3, 9], [7, blank, blank], [4, 5, 6]]), torch.tensor([3, 1, 3])
    steps = torch.tensor([6, 4, 2])  # The last clip is too short for its sentence.
    spelled = scores.log_softmax(dim=2).transpose(0, 1)
    expected = functional.ctc_loss(
        spelled, targets, steps, lengths, blank, reduction="sum", zero_infinity=True
    )
    loss = ctc_loss(scores, steps, targets, lengths, blank)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(torch.autograd.grad(loss, scores), torch.autograd.grad(expected, scores))
