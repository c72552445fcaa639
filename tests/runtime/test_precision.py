from signtok.backbones.backbone import backbone_file
from signtok.backbones.frozen import FrozenNetwork
from signtok.runtime import compiled
from signtok.tracking.networks import network


def test_networks_that_have_already_run_follow_a_change_to_float32(monkeypatch):
    frozen = FrozenNetwork("resnet18", 32, backbone_file("resnet18", 32, "random"))
    monkeypatch.delenv("SIGNTOK_FLOAT32", raising=False)
    before = network("hand_recrop"), frozen.forward()
    was_bfloat16 = compiled.precision() == "bf16"
    monkeypatch.setenv("SIGNTOK_FLOAT32", "1")
    after = network("hand_recrop"), frozen.forward()
    assert [one is not other for one, other in zip(before, after, strict=True)] == [was_bfloat16] * 2
