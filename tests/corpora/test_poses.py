import numpy as np
import pytest
from samples import hrnet, openpose_person, write_openpose

import signtok
from signtok import SigntokError
from signtok.core.pose import BODY_POINTS, Pose
from signtok.core.records import Box, Clip
from signtok.corpora.poses import read_pose
from signtok.tokenizers.smoothing import smoothed


def pose_of(path, **fields):
    return read_pose(Clip(id="clip", pose=path, **fields), 25)


def numbers(pose, *names):
    return [pose.body[0, BODY_POINTS.index(name), 1] for name in names]


@pytest.mark.parametrize(("body", "left_eye"), [(25, 16), (18, 15)])
def test_openpose_points_are_named(tmp_path, body, left_eye):
    pose = pose_of(write_openpose(tmp_path, {0: [openpose_person(body=body)]}))
    assert numbers(pose, "left_eye", "left_shoulder", "right_wrist") == [left_eye, 5, 4]
    assert (pose.left_hand[0, 0, 1], pose.right_hand[0, 20, 1]) == (100, 220)


def test_hrnet_points_are_named_and_take_a_rate(tmp_path):
    np.save(tmp_path / "a.npy", hrnet(10))
    pose = pose_of(tmp_path / "a.npy")
    assert numbers(pose, "left_eye", "left_shoulder", "right_wrist") == [1, 5, 10]
    assert (pose.left_hand[0, 0, 1], pose.right_hand[0, 20, 1]) == (91, 132)
    assert [len(signtok.tokenize(tmp_path / "a.npy", rate=rate)) for rate in (None, 50)] == [10, 5]


def test_frames_without_a_file_or_a_person_keep_their_place(tmp_path):
    pose = pose_of(write_openpose(tmp_path, {0: [openpose_person()], 1: [], 3: [openpose_person()]}))
    assert (pose.left_hand[:, 0, 3] > 0).tolist() == [True, False, False, True]


def test_the_signer_is_followed_when_people_change_order(tmp_path):
    signer, other = openpose_person(x=100, size=2), openpose_person(x=900)
    write_openpose(tmp_path, {0: [other, signer], 1: [signer, other], 2: [other], 3: [other, signer]})
    assert pose_of(tmp_path).body[:, 0, 0].tolist() == [100, 100, 0, 100]
    assert pose_of(tmp_path, box=Box(800, 0, 1000, 500)).body[:, 0, 0].tolist() == [900] * 4


def test_openpose_without_hands_says_how_to_get_them(tmp_path):
    write_openpose(
        tmp_path, {0: [openpose_person() | {"hand_left_keypoints_2d": [], "hand_right_keypoints_2d": []}]}
    )
    with pytest.raises(SigntokError, match="--hand"):
        signtok.tokenize(tmp_path)


def test_a_pose_file_tagged_1000_fps_needs_its_true_rate(drawn_video, tmp_path):
    frames = signtok.track(drawn_video, tmp_path)["frames"]
    path = tmp_path / "train-000.pose"
    path.write_bytes(path.read_bytes().replace(np.float32(25).tobytes(), np.float32(1000).tobytes(), 1))
    with pytest.raises(SigntokError, match=r"states 1000 frames a second.*--rate"):
        signtok.tokenize(path)
    assert len(signtok.tokenize(path, rate=25)) == frames


def moving(places):
    """One point for each part, at these x; None is missing."""
    part = np.array([[[x or 0, 0, 0, x is not None]] for x in places], np.float32)
    return Pose(body=part, left_hand=part, right_hand=part, face=part, fps=25)


def test_only_short_gaps_are_filled():
    filled = smoothed(moving([None, 1, None, None, 4, None, None, None, 8]), 0, 0.08)
    assert filled.left_hand[:, 0, 0].tolist() == [0, 1, 2, 3, 4, 0, 0, 0, 8]


def test_smoothing_calms_jitter_and_ignores_missing_points():
    smooth = smoothed(moving([9, 11, 9, 11, None, 11, 9, 11, 9]), 0.06, 0).left_hand[:, 0]
    assert smooth[4].tolist() == [0, 0, 0, 0]
    assert np.delete(smooth[:, 0], 4) == pytest.approx(10, abs=0.35)


def test_smoothed_tokens_are_stored_apart(tmp_path):
    folder = write_openpose(tmp_path, {0: [openpose_person()], 2: [openpose_person()]})
    plain, filled = (
        signtok.tokenize(folder, settings={"tokenizer.fill_gaps": seconds}).parts()["left_hand"][1, 0, 3]
        for seconds in (0, 0.1)
    )
    assert (plain, filled) == pytest.approx((0, 0.9), abs=0.01)


def test_a_real_openpose_folder(data):
    tokens = signtok.tokenize(data / "formats/openpose/_2FBDaOPYig_4-3-rgb_front")
    assert (len(tokens), tokens.has_signer) == (62, True)
    assert np.median(tokens.parts()["body"][:, 5:7, 0], axis=0) == pytest.approx((0.5, -0.5), abs=0.05)
