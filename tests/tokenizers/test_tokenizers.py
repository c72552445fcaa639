import pickle

import numpy as np
import pytest
from support import frames_of, write_table

import signtok
from signtok.core.handedness import mirror
from signtok.media import write_video
from signtok.tokenizers.normalize import object_2d
from signtok.tracking.tracker import Tracker


def keypoints(source, **settings):
    return signtok.tokenize(source, settings={"tokenizer": {"kind": "keypoints", **settings}})


def test_fused_names_its_spans(drawn_video):
    tokens = signtok.tokenize(drawn_video)
    assert {span.name: span.size for span in tokens.spans} == {
        **{"left_hand": 84, "right_hand": 84, "body": 44, "face": 120},
        **{"left_hand_shape": 1152, "right_hand_shape": 1152},
    }
    assert (tokens.values.shape, tokens.values.dtype) == ((len(frames_of(drawn_video)), 2636), np.float16)


@pytest.mark.parametrize(
    ("region", "names"),
    [
        ("full", ["left_hand", "right_hand", "body"]),
        ("both", ["left_hand", "right_hand"]),
        ("dominant", ["right_hand"]),
    ],
)
def test_regions(drawn_video, region, names):
    assert [span.name for span in keypoints(drawn_video, region=region).spans] == names


def test_a_pose_file_gives_the_keypoints_of_its_video(drawn_video, tmp_path):
    signtok.track(drawn_video, tmp_path)
    from_pose = keypoints(tmp_path / "train-000.pose")
    assert from_pose.has_signer
    assert from_pose.values == pytest.approx(keypoints(drawn_video).values, abs=0.002)


def test_mirrored_tokens_are_those_of_the_mirrored_video(drawn_video, tmp_path):
    write_video(tmp_path / "left.mp4", [frame[:, ::-1] for frame in frames_of(drawn_video)], 25)
    plain, flipped = keypoints(drawn_video), keypoints(tmp_path / "left.mp4")
    assert (
        np.median(np.abs(mirror(plain.parts(), plain.spans)["left_hand"] - flipped.parts()["left_hand"]))
        < 0.02
    )
    dominant = keypoints(tmp_path / "left.mp4", region="dominant").parts()["right_hand"]
    assert np.median(np.abs(dominant - plain.parts()["right_hand"])) < 0.02


def test_object_2d_standardizes_each_axis_without_missing_points():
    points = np.array([[[0, 10, 5, 1], [4, 10, 5, 1], [99, 99, 0, 0]]], np.float32)
    # x: mean 2, deviation 2. y: no deviation.
    assert object_2d(points).tolist() == [[[-1, 0, 0, 1], [1, 0, 0, 1], [0, 0, 0, 0]]]


def test_a_clip_is_tracked_once_for_all_tokenizers(drawn_video, empty_store, monkeypatch):
    signtok.tokenize(drawn_video)
    monkeypatch.setattr(Tracker, "track", lambda *_: pytest.fail("tracked again"))
    assert keypoints(drawn_video, normalize="object2d").has_signer
    assert [signtok.cache_info()[namespace] for namespace in ("tracks", "tokens")] == [1, 2]


def test_the_key_covers_range_rate_and_content(drawn, drawn_video, tmp_path):
    video = tmp_path / "video.mp4"
    video.write_bytes(drawn_video.read_bytes())
    whole = signtok.tokenize(video).values
    assert len(signtok.tokenize(video, start=0.2, end=0.6)) == 10
    assert len(signtok.tokenize(video, end=0.6, settings={"tokenizer.fps": 10})) == 6
    video.write_bytes((drawn.parent / "videos/train-001.mp4").read_bytes())
    assert not np.array_equal(signtok.tokenize(video).values, whole)


def test_a_list_of_tokenizers_is_joined_and_exported(drawn_video, tmp_path):
    np.save(tmp_path / "a.npy", np.array([[1.0], [2.0]]))
    corpus = write_table(tmp_path / "c.csv", [{"id": "../x", "video": drawn_video, "features": "a.npy"}])
    joined = {"tokenizer": [{"kind": "keypoints", "region": "dominant"}, {"kind": "features"}]}
    signtok.tokenize_corpus(corpus, export=tmp_path / "out", settings=joined)
    (exported,) = (tmp_path / "out").iterdir()
    values = np.load(exported)
    assert values.shape == (len(frames_of(drawn_video)), 85)
    assert values[[0, -1], -1].tolist() == [1, 2]


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle ran",)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: np.save(path, np.array([[Trap()]])), "not a .npy array"),
        (lambda path: path.write_bytes(pickle.dumps(Trap())), "not a .npy array"),
        (lambda path: np.save(path, np.ones(5)), r"shape \(5,\)"),
        (lambda path: np.save(path, np.array([[np.nan]])), "NaN"),
        (lambda path: np.save(path, np.array([[1e6]])), "beyond"),
    ],
)
def test_bad_arrays_are_refused(tmp_path, write, message):
    write(tmp_path / "a.npy")
    with pytest.raises(signtok.SigntokError, match=message):
        signtok.tokenize(tmp_path / "a.npy")


@pytest.mark.parametrize(
    "name", ["holistic_v0.1", "openpose_v0.0", "openpose_v0.1", "25October_2010_Monday_tagesschau-17"]
)
def test_others_pose_files_are_read_by_name(data, name):
    tokens = signtok.tokenize(data / f"formats/pose/{name}.pose")
    left, right = np.median(tokens.parts()["body"][:, 5:7, 0], axis=0)
    # The signer's left shoulder is on the picture's right, half a shoulder width from the origin.
    assert (left, right) == pytest.approx((0.5, -0.5), abs=0.05)
    assert tokens.has_signer
