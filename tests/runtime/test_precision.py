import threading
from pathlib import Path

from signtok.backbones import frozen
from signtok.backbones.backbone import backbone_file
from signtok.runtime import compiled
from signtok.tracking.networks import network


def test_networks_that_have_already_run_follow_a_change_to_float32(monkeypatch):
    resnet = frozen.FrozenNetwork("resnet18", 32, backbone_file("resnet18", 32, "random"))
    monkeypatch.delenv("SIGNTOK_FLOAT32", raising=False)
    before = network("hand_recrop"), resnet.forward()
    was_bfloat16 = compiled.precision() == "bf16"
    monkeypatch.setenv("SIGNTOK_FLOAT32", "1")
    after = network("hand_recrop"), resnet.forward()
    assert [one is not other for one, other in zip(before, after, strict=True)] == [was_bfloat16] * 2


def test_a_network_is_not_loaded_again_right_after_its_first_use(monkeypatch):
    monkeypatch.setattr(frozen, "_in_openvino", lambda network: object())
    monkeypatch.setattr(frozen, "_this_thread", threading.local())
    for size in range(32, 40):
        one = frozen.FrozenNetwork("resnet18", size, Path(__file__))
        assert one.forward() is one.forward()
