import threading
from pathlib import Path

from signtok.backbones import frozen


def test_a_network_is_not_loaded_again_right_after_its_first_use(monkeypatch):
    monkeypatch.setattr(frozen, "_in_openvino", lambda network: object())
    monkeypatch.setattr(frozen, "_this_thread", threading.local())
    for size in range(32, 40):
        one = frozen.FrozenNetwork("resnet18", size, Path(__file__))
        assert one.forward() is one.forward()
