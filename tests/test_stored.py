"""What users stored with a release must open in every later one. Never regenerate these files."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import signtok
from signtok.backbones.backbone import Backbone
from signtok.tokenizers.fused import Fused
from signtok.tracking.tracker import Tracker

STORED = Path(__file__).parent / "stored"
RELEASE = STORED / "f66d446"
EXPECTED = json.loads((RELEASE / "expected.json").read_bytes())


@pytest.fixture(autouse=True)
def in_float32(monkeypatch, empty_store):
    """As the fixtures were made."""
    monkeypatch.setenv("SIGNTOK_FLOAT32", "1")


@pytest.mark.parametrize("name", EXPECTED["translations"])
def test_a_model_gives_what_it_gave(name):
    expected = EXPECTED["translations"][name]
    source = expected["input"] if expected["start"] is None else RELEASE / expected["input"]
    found = signtok.load(RELEASE / "models" / name).translate(source)
    assert (found.text, found.end, found.doubt) == (expected["text"], expected["end"], expected["doubt"])
    # Confidence saturates. That of the runner-up shows a small change in the tokens or the weights.
    assert (found.confidence, found.alternatives[0].confidence) == pytest.approx(
        (expected["confidence"], expected["alternatives"][0]["confidence"]), abs=0.02
    )


@pytest.mark.parametrize("name", EXPECTED["test_ids"])
def test_a_model_keeps_the_split_that_it_made(name):
    scores = signtok.load(RELEASE / "models" / name).evaluate(RELEASE / "symbols.csv")
    assert [one["id"] for one in scores["translations"]] == EXPECTED["test_ids"][name]


def test_a_hand_shape_network_scores_as_it_did_and_makes_the_tokens_of_its_model(tmp_path):
    scores = signtok.handshape_evaluate(RELEASE / "network", RELEASE / "hands", out=tmp_path)
    assert (scores["top1"], scores["count"]) == (EXPECTED["top1"], 2)
    model = signtok.load(RELEASE / "models/handshape")
    settings = {"tokenizer": {"kind": "handshape", "weights": str(RELEASE / "network")}}
    tokens = signtok.tokenize(RELEASE / "clip.mp4", settings=settings)
    (translation,) = model.translate_tokens(model.clips_of(["clip.mp4"]), [tokens])
    assert translation.text == EXPECTED["translations"]["handshape"]["text"]


def test_the_default_hand_shape_backbone_keeps_its_layout():
    weights = Backbone("tracker", 160).state_dict()
    assert {name: " ".join(map(str, one.shape)) for name, one in weights.items()} == EXPECTED[
        "tracker_backbone"
    ]


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("name", EXPECTED["runs"])
def test_an_unfinished_run_goes_on_as_it_would_have(name, overwrite, tmp_path):
    run, out = EXPECTED["runs"][name], shutil.copytree(RELEASE / "runs" / name, tmp_path / "model")
    base = RELEASE / run["base"] if "base" in run else None
    scores = signtok.train(
        RELEASE / run["corpus"], out, settings=run["settings"], base=base, overwrite=overwrite
    )
    assert scores["resumed_from_step"] == 20
    losses = [point["loss"] for point in json.loads((out / "curves.json").read_bytes())[0]]
    assert losses == pytest.approx(run["losses"], rel=0.01)


def test_stored_tokens_and_tracks_are_found(empty_store, monkeypatch):
    shutil.copytree(RELEASE / "store", empty_store)
    monkeypatch.delattr(Tracker, "track")
    monkeypatch.setattr(Fused, "encode", None)
    for kind in ("fused", "keypoints"):
        values = signtok.tokenize(RELEASE / "clip.mp4", settings={"tokenizer.kind": kind}).values
        assert values.sum(dtype=np.float64) == pytest.approx(EXPECTED[f"{kind}_sum"], rel=1e-4)
