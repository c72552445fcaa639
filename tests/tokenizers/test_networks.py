"""The tokenizers that run a network on pictures."""

import json
import threading
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from support import QUICK, frames_of, write_table
from torch.nn import functional

import signtok
from signtok import SigntokError
from signtok.backbones.backbone import Backbone, backbone_file
from signtok.backbones.frozen import FrozenNetwork
from signtok.config.settings import TokenizerSettings, TranslatorSettings
from signtok.corpora import read_corpus
from signtok.demo.language import all_sentences
from signtok.encoders.batch import Batch
from signtok.encoders.pixel_embedding import PixelEmbedding
from signtok.media import write_video
from signtok.web import viewing

SMALL = {"backbone": "resnet18", "size": 32, "weights": "random"}
CNN = {"tokenizer": {"kind": "cnn", **SMALL}}


def noise(count, size=32):
    return np.random.default_rng(0).integers(1, 256, (count, size, size, 3), np.uint8)


def cosines(one, other):
    return functional.cosine_similarity(*(torch.as_tensor(rows).float() for rows in (one, other)))


@pytest.fixture(scope="module")
def ten(drawn):
    glosses = {
        one.text: " ".join(f"{sign.fingers}{sign.tilt}{sign.motion[0]}" for sign in one.signs)
        for one in all_sentences()
    }
    clips = [clip for clip in read_corpus(drawn) if clip.split == "train"]
    rows = [
        {"video": clip.video, "text": clip.text, "gloss": glosses[clip.text], "split": "train"}
        for clip in clips
    ]
    return write_table(drawn.parent / "ten.csv", rows)


def test_openvino_gives_what_torch_gives():
    network = FrozenNetwork("resnet18", 32, backbone_file("resnet18", 32, "random"))
    exact = network.module()(torch.from_numpy(noise(3)))
    assert cosines(network(noise(3)), exact).min() > 0.999
    assert cosines(replace(network, device="cpu")(noise(3)), exact).min() > 0.999
    assert np.array_equal(network(noise(3)[2:]), network(noise(3))[2:])


@pytest.mark.parametrize("region", ["full", "both", "dominant"])
def test_each_region_gives_a_token_a_frame_and_knows_an_empty_room(drawn_video, tmp_path, region):
    settings, frames = CNN | {"tokenizer.region": region}, frames_of(drawn_video)
    tokens = signtok.tokenize(drawn_video, settings=settings)
    assert (tokens.values.shape, tokens.has_signer) == ((len(frames), 512), True)
    write_video(tmp_path / "empty.mp4", [np.full_like(frames[0], 90)] * 6, 25)
    assert not signtok.tokenize(tmp_path / "empty.mp4", settings=settings).has_signer


def test_a_left_handed_signer_gives_the_same_crops(drawn_video, tmp_path):
    write_video(tmp_path / "left.mp4", [frame[:, ::-1] for frame in frames_of(drawn_video)], 25)
    settings = {"tokenizer": {"kind": "pixels", "region": "dominant", **SMALL}}
    right, left = (
        signtok.tokenize(path, settings=settings).values for path in (drawn_video, tmp_path / "left.mp4")
    )
    assert np.abs(right - left.astype(int)).mean() < np.abs(right - left[:, :, ::-1].astype(int)).mean() / 2


def test_an_inflated_network_sees_a_still_clip_as_the_flat_one_sees_its_picture(tmp_path):
    flat = Backbone("resnet18", 32).eval()
    for module in flat.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.weight.data.fill_(1)  # timm starts each block's last at 0, which would hide the block.
    save_file(flat.net.state_dict(), tmp_path / "flat.safetensors")
    inflated = Backbone("resnet18", 32, in_time=True).load(tmp_path / "flat.safetensors").eval()
    picture = torch.from_numpy(noise(1))
    torch.testing.assert_close(
        inflated(picture.expand(64, -1, -1, -1))[3:4], flat(picture), rtol=1e-3, atol=1e-4
    )


def test_alexnet_loads_from_torchvisions_layout(tmp_path):
    from torchvision.models import alexnet

    published = alexnet().half().eval()
    torch.save(published.state_dict(), tmp_path / "alexnet.pth")
    ours = Backbone("alexnet", 64).load(tmp_path / "alexnet.pth").eval()
    assert torch.equal(ours.net.classifier[4].weight.half(), published.classifier[4].weight)
    assert ours(torch.from_numpy(noise(1, 64))).shape == (1, 4096)


class Payload:
    def __reduce__(self):
        return exec, ("raise SystemExit('the pickle ran')",)


@pytest.mark.parametrize(
    ("tokenizer", "message"),
    [
        ({"kind": "i3d"}, "Supply the Kinetics checkpoint"),
        ({"kind": "pixels", "backbone": "alexnet"}, "Supply torchvision's"),
        ({"kind": "handshape"}, "signtok handshape train"),
        ({"kind": "glosses"}, "needs a recognizer"),
        ({"kind": "cnn", "backbone": "resnt18"}, "Did you mean 'resnet18'"),
        ({"kind": "cnn", "backbone": "local-dir:/", "size": 32}, "not a network of timm"),
        ({"kind": "i3d", "weights": "wrong.pt"}, "does not fit 'i3d'"),
        ({"kind": "i3d", "weights": "code.pt"}, "holds more than weights"),
        ({"kind": "i3d", "weights": "gone.pt"}, "no weights at gone.pt"),
        ({"weights": "wrong.pt"}, "no backbone or weights"),
    ],
)
def test_missing_weights_say_what_to_supply(drawn_video, tmp_path, monkeypatch, tokenizer, message):
    monkeypatch.chdir(tmp_path)
    torch.save({"other": torch.zeros(1)}, "wrong.pt")
    torch.save({"other": Payload()}, "code.pt")
    with pytest.raises(SigntokError, match=message):
        signtok.tokenize(drawn_video, settings={"tokenizer": tokenizer})


def test_the_frame_budget_bounds_memory_and_keeps_the_gradient():
    def run(budget, frames):
        torch.manual_seed(0)
        pictures = TokenizerSettings(**SMALL, frame_budget=budget)
        embedding, held = PixelEmbedding(pictures, TranslatorSettings(dropout=0)).train(), []

        def hold(tensor):
            held.append(tensor.nbytes * (tensor.grad_fn is not None))
            return tensor

        with torch.autograd.graph.saved_tensors_hooks(hold, lambda tensor: tensor):
            states = embedding(Batch.collate([{"pixels": noise(frames)}]))
        states.square().sum().backward()
        return sum(held), embedding.backbone.net.conv1.weight.grad

    (short, _), (long, gradient), (unbounded, exact) = run(4, 4), run(4, 24), run(24, 24)
    assert long < 1.1 * short < unbounded / 4
    torch.testing.assert_close(gradient, exact, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(
    ("tokenizer", "translator"),
    [
        ({"kind": "cnn", "region": "dominant", **SMALL}, "bahdanau"),
        ({"kind": "i3d", **SMALL}, "transformer"),
        ({"kind": "pixels", "region": "both", **SMALL, "backbone": "test_resnet", "fps": 8}, "luong"),
        ({"kind": "glosses"}, "transformer"),
    ],
    ids=lambda value: value if isinstance(value, str) else value["kind"],
)
def test_each_kind_memorizes_ten_clips_and_its_model_can_be_moved(ten, tmp_path, tokenizer, translator):
    settings = {"tokenizer": tokenizer, "translator.kind": translator, "training.batch_clips": 5}
    signtok.train(ten, tmp_path / "model", settings=QUICK | settings | {"training.epochs": 90})
    moved = (tmp_path / "model").rename(tmp_path / "moved")
    scores = signtok.load(moved).evaluate(ten, "train")
    assert scores["bleu4"] >= 90
    assert scores.get("gloss_wer", 100) < 10 or tokenizer["kind"] != "glosses"
    assert json.loads((moved / "model.json").read_bytes())["settings"]["tokenizer"]["weights"] is None
    assert {path.suffix for path in moved.iterdir()} == {".json", ".png", ".safetensors"}

    # The page, long videos and fine-tuning work with every kind.
    clips = read_corpus(ten)[:4]
    (seen,) = viewing.view(signtok.load(moved), clips[0].video, "clip", threading.Event())["segments"]
    assert " ".join(word["text"] for word in seen["words"]) == scores["translations"][0]["hypothesis"]
    each = [frames_of(clip.video) for clip in clips]
    write_video(tmp_path / "long.mp4", [one for own in each for one in own + [own[0] * 0] * 20], 25)
    assert len(signtok.translate(moved, tmp_path / "long.mp4")) == 4
    # One step cannot teach it anything, so what it still knows came over from the first model.
    signtok.train(ten, tmp_path / "tuned", base=moved, settings={"training.steps": 1})
    tuned, first = (signtok.load(folder) for folder in (tmp_path / "tuned", moved))
    assert tuned.translate(clips[0].video).text == clips[0].text
    assert not tuned.ensemble.members[0].decoder.units.weight.equal(
        first.ensemble.members[0].decoder.units.weight
    )
