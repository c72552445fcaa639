"""A clip and its mirror image read alike, unless left and right differ in meaning."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import QUICK, frames_of, write_table

import signtok
from signtok.config.reading import read_settings
from signtok.config.settings import TokenizerSettings
from signtok.corpora import read_corpus
from signtok.encoders.batch import InputFormat
from signtok.encoders.recognizer import Recognizer
from signtok.media import write_video
from signtok.model.folder import ModelConfig
from signtok.tokenizers.registry import build_tokenizer

STORED = Path(__file__).parents[1] / "stored/f66d446"


def are_alike(one, other):
    return np.abs(one - other).mean() < 0.3 * np.abs(one - one.mean()).mean()


@pytest.fixture(scope="module")
def left_and_right(drawn, tmp_path_factory):
    """Each video is "right", and its mirror image "left"."""
    folder, rows = tmp_path_factory.mktemp("sides"), []
    for clip in read_corpus(drawn)[:3]:
        write_video(folder / f"{clip.id}.mp4", [frame[:, ::-1] for frame in frames_of(clip.video)], 25)
        for video, text in ((clip.video, "right"), (folder / f"{clip.id}.mp4", "left")):
            rows.append({"video": video, "text": text, "gloss": text.upper(), "split": "train"})
    return write_table(folder / "corpus.csv", rows)


@pytest.mark.parametrize("kind", ["keypoints", "glosses"])
def test_without_mirroring_a_model_tells_left_from_right(left_and_right, tmp_path, kind):
    settings = QUICK | {"tokenizer.kind": kind, "tokenizer.mirror": False, "augment.enabled": True}
    signtok.train(left_and_right, tmp_path, settings=settings | {"training.steps": 40})
    model = signtok.load(tmp_path)
    assert (model.evaluate(left_and_right, "train").exact, model.config.settings.augment.mirror) == (100, 0)
    if kind == "glosses":
        assert not Recognizer.load(tmp_path / "recognizer.safetensors").source.may_mirror


@pytest.mark.parametrize("may_mirror", [True, False])
def test_one_setting_decides_for_the_encoder_and_for_crops(left_and_right, may_mirror):
    videos = [clip.video for clip in read_corpus(left_and_right)[:2]]
    settings = read_settings(None, {"tokenizer": {"kind": "keypoints", "mirror": may_mirror}})
    tokens = [signtok.tokenize(video, settings={"tokenizer.kind": "keypoints"}) for video in videos]
    source = InputFormat.of(tokens[0].spans, None, settings)
    assert are_alike(*(source.parts(one)["right_hand"] for one in tokens)) == may_mirror

    pixels = {"kind": "pixels", "region": "both", "backbone": "test_resnet", "size": 32, "weights": "random"}
    crops = [
        signtok.tokenize(video, settings={"tokenizer": pixels | {"mirror": may_mirror}}) for video in videos
    ]
    assert are_alike(*(one.values.astype(float) for one in crops)) == may_mirror


def test_in_a_list_one_entry_switches_it_off_for_all():
    entries = [TokenizerSettings(kind="fused"), TokenizerSettings(kind="features", mirror=False)]
    assert [one.settings.mirror for one in build_tokenizer(entries).members] == [False, False]


def test_the_dominant_hand_alone_needs_mirroring(drawn_video):
    with pytest.raises(signtok.SigntokError, match="Set the region to 'both'"):
        signtok.tokenize(drawn_video, settings={"tokenizer": {"region": "dominant", "mirror": False}})


@pytest.mark.parametrize("kind", ["handshape", "cnn"])
def test_pictures_that_are_joined_with_keypoints_are_not_mirrored_again(left_and_right, kind):
    network = STORED / "models/handshape/tokenizer-0.safetensors"
    own = json.loads(network.with_name("model.json").read_bytes())["settings"]["tokenizer"]
    pictures = {name: own[name] for name in ("backbone", "size")} | {
        "weights": str(network),
        "region": "both",
    }
    settings = {"tokenizer": [{"kind": "keypoints"}, {"kind": kind, **pictures}]}
    tokens = [signtok.tokenize(clip.video, settings=settings) for clip in read_corpus(left_and_right)[:2]]
    source, hands = InputFormat(tokens[0].spans), []
    for one in tokens:
        given, read = one.parts(), source.parts(one)
        assert all(np.array_equal(read[span.name], given[span.name]) for span in one.spans[3:])
        hands.append(read["right_hand_0"])
    assert are_alike(*hands)


def test_a_model_that_names_no_oriented_span_mirrors_them_all():
    fields = {"part": "hand_shape_1", "kind": "features", "size": 4, "side": "left", "mirror_order": []}
    config = json.loads((STORED / "models/fused/model.json").read_bytes()) | {"spans": [fields]}
    (span,) = ModelConfig.model_validate(config).spans
    assert (span.twin, replace(span, is_oriented=True).twin) == ("right_hand_shape_1", "left_hand_shape_1")
