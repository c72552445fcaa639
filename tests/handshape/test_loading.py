import os

import torch

from signtok.handshape import batches


def test_for_a_gpu_other_processes_make_the_batches_in_order(monkeypatch):
    monkeypatch.setattr(batches, "WORTH_LOADERS", 0)
    monkeypatch.setenv("SIGNTOK_WORKERS", "1")
    made = list(batches.load_batches(lambda one: (one, os.getpid()), range(5), torch.device("cuda")))
    assert [one for one, _ in made] == list(range(5))
    assert os.getpid() not in {process for _, process in made}
