"""A model from a stranger runs no code, and reaches nothing outside its folder."""

import json
import pickle
import shutil

import pytest
import torch

import signtok
from signtok import SigntokError
from signtok.encoders.recognizer import Recognizer
from signtok.runtime.tensors import save_weights


@pytest.fixture
def gift(video_model, tmp_path):
    return shutil.copytree(video_model, tmp_path / "gift")


def edit_settings(folder, section, **changes):
    config = json.loads((folder / "model.json").read_bytes())
    config["settings"][section] |= changes
    (folder / "model.json").write_text(json.dumps(config))


class Payload:
    def __reduce__(self):
        return exec, ("raise SystemExit('the pickle ran')",)


@pytest.mark.parametrize("name", ["model.json", "vocabulary.json", "weights.safetensors"])
def test_no_file_is_unpickled_or_read_through_a_link(gift, tmp_path, name):
    (gift / name).rename(tmp_path / name)
    (gift / name).write_bytes(pickle.dumps(Payload()))
    with pytest.raises(SigntokError, match="damaged"):
        signtok.load(gift)
    (gift / name).unlink()
    (gift / name).symlink_to(tmp_path / name)
    with pytest.raises(SigntokError, match="no plain file of that folder"):
        signtok.load(gift)


def test_paths_in_the_card_are_not_followed(gift, video_model):
    edit_settings(
        gift,
        "tokenizer",
        kind="cnn",
        backbone="resnet18",
        size=32,
        weights=str(video_model / "weights.safetensors"),
    )
    with pytest.raises(SigntokError, match=r"tokenizer-0\.safetensors is missing"):
        signtok.load(gift)


def test_a_card_cannot_ask_for_more_memory_than_its_weights_fill(gift):
    edit_settings(gift, "translator", width=8192, encoder_layers=64)
    with pytest.raises(SigntokError, match="too small for the settings"):
        signtok.load(gift)


def test_translating_writes_nothing_into_the_folder(gift, drawn_video):
    before = {path: path.stat().st_mtime_ns for path in (gift, *gift.iterdir())}
    assert signtok.load(gift).translate(drawn_video).text
    assert {path: path.stat().st_mtime_ns for path in (gift, *gift.iterdir())} == before


def test_nor_can_a_recognizer_ask_for_more_memory(tmp_path):
    facts = {"shape": {"width": 8192, "conv_blocks": 64}, "spans": [], "glosses": []}
    save_weights(torch.nn.Linear(1, 1), tmp_path / "recognizer.safetensors", json.dumps(facts))
    with pytest.raises(SigntokError, match="no gloss recognizer"):
        Recognizer.load(tmp_path / "recognizer.safetensors")
