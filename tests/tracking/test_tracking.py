import numpy as np
import pose_format
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import frames_of

import signtok
from signtok.config.settings import TrackerSettings
from signtok.demo.drawing import draw_hand
from signtok.media import write_video
from signtok.runtime.weights import fetch_weights
from signtok.tracking import tracker
from signtok.tracking.hand import LEFT, RIGHT, read_hand
from signtok.tracking.regions import Region


def track(frames):
    fetch_weights()
    return np.concatenate(list(tracker.Tracker(TrackerSettings()).track(frames)))


@given(st.floats(-3, 3), st.floats(40, 90), st.booleans())
def test_a_spot_in_a_crop_projects_back_to_its_place(angle, side, flip):
    image = np.zeros((100, 120, 3), np.uint8)
    image[44:47, 69:72] = 255
    region = Region(64, 50, side, angle)
    weights = region.crop(image, 128, flip)[..., 0].astype(float)
    spot = (np.mgrid[:128, :128][::-1] * weights).sum(axis=(1, 2)) / weights.sum()
    assert region.project(spot[None], 128, flip)[0] == pytest.approx([70, 45], abs=0.2)


def test_a_hand_without_a_body_is_found_on_its_own_side(drawn_video):
    frames = frames_of(drawn_video)
    plain, mirrored = track(frames), track([frame[:, ::-1].copy() for frame in frames])
    assert (plain["presence"] > 0.5).mean(axis=0) == pytest.approx([0, 1], abs=0.1)
    assert (mirrored["presence"] > 0.5).mean(axis=0) == pytest.approx([1, 0], abs=0.1)

    # Both hands share one feature space.
    one, other = plain["features"][:, RIGHT].astype(float), mirrored["features"][:, LEFT].astype(float)
    cosines = (one * other).sum(axis=1) / np.linalg.norm(one, axis=1) / np.linalg.norm(other, axis=1)
    assert np.nanmedian(cosines) > 0.95


def test_the_vote_over_a_clip_corrects_a_wrong_side(drawn_video):
    frames = frames_of(drawn_video)[:5]
    regions = [Region(*record["regions"][RIGHT]) for record in track(frames)]
    mistaken = [[read_hand(frame, region, LEFT), None] for frame, region in zip(frames, regions, strict=True)]
    voted = tracker.Tracker(TrackerSettings())._vote_on_sides(mistaken)
    assert [(left, right.side, right.side_score > 0.5) for left, right in voted] == [(None, RIGHT, True)] * 5


def test_blocks_join_without_a_seam(drawn_video, monkeypatch):
    frames = frames_of(drawn_video)
    whole = track(frames)
    monkeypatch.setattr(tracker, "BLOCK_FRAMES", 7)
    assert np.array_equal(track(frames)["hands"], whole["hands"])


def test_nothing_is_found_in_an_empty_picture():
    assert not track([np.full((120, 160, 3), shade, np.uint8) for shade in range(90, 100)])["presence"].any()


def test_track_writes_a_pose_file_and_an_overlay(drawn_video, tmp_path):
    frames = frames_of(drawn_video)
    write_video(tmp_path / "inset.mp4", [np.pad(frame, ((0, 0), (300, 0), (0, 0))) for frame in frames], 30)
    found = signtok.track(tmp_path / "inset.mp4", tmp_path, overlay=True, box=(300, 0, 556, 224))

    pose = pose_format.Pose.read((tmp_path / "inset.pose").read_bytes())
    assert (pose.body.fps, pose.body.data.shape) == (30, (len(frames), 1, 543, 3))
    hand = pose.get_components(["RIGHT_HAND_LANDMARKS"]).body
    assert hand.confidence.mean() == pytest.approx(found["right_found"])
    assert found["right_found"] > 0.9
    assert 350 < hand.data[..., 0].mean() < 510  # In the whole picture's pixels, not the box's.
    assert len(frames_of(tmp_path / "inset.overlay.mp4", 30)) == len(frames)


def test_two_videos_of_one_name_do_not_overwrite_each_other(drawn_video, tmp_path):
    (tmp_path / drawn_video.name).write_bytes(drawn_video.read_bytes())
    with pytest.raises(signtok.SigntokError, match="would both be written"):
        signtok.track([drawn_video, tmp_path / drawn_video.name], tmp_path / "out")


def test_real_hands_are_found_as_often_as_by_holistic(data, tmp_path):
    found = signtok.track(sorted((data / "phoenix/clips/videos").iterdir()), tmp_path)
    # MediaPipe Holistic 0.10.21 finds 62.9% and 73.9% in these clips.
    assert found["frames"] == 3347
    assert found["left_found"] >= 0.629
    assert found["right_found"] >= 0.739


def test_a_blurred_hand_keeps_a_crop_and_features(data):
    records = track(frames_of(data / "phoenix/clips/videos/01April_2010_Thursday_heute-6698.mp4"))
    guessed = (records["presence"] > 0) & (records["presence"] <= 0.5)
    assert guessed.any()
    assert records["features"][guessed].any(axis=1).all()
    assert (records["regions"][guessed][:, 2] > 10).all()


def test_one_signer_is_followed_among_three(data):
    records = track(frames_of(data / "odd-videos/three_people.mp4"))
    noses = records["body"][records["body"].any(axis=(1, 2)), 0, 0]
    wrists = records["hands"][records["presence"] > 0.5][:, 0, 0]
    # The signer stands in the middle of 384 pixels.
    assert len(wrists) >= len(records)
    assert np.abs(noses - 192).max() < 30
    assert np.abs(wrists - 192).max() < 70


def test_a_person_without_hands_has_none(data, tmp_path):
    assert signtok.track(data / "odd-videos/webcam_backlit_no_hands.mp4", tmp_path)["any_hand_found"] == 0


@pytest.mark.parametrize(
    "name",
    [
        "hand_only.mp4",
        "non_utf8_metadata.mp4",
        "webcam_mirrored.mp4",
        "animated.gif",
        "phone_rotated_vfr.mp4",
    ],
)
def test_hands_are_found_in_odd_videos(data, tmp_path, name):
    # The GIF's hand is down or blurred in most of its 31 frames. float32 finds it in 8.
    least = 0.25 if name == "animated.gif" else 0.3
    assert signtok.track(data / "odd-videos" / name, tmp_path)["any_hand_found"] > least


def test_a_resting_hand_is_not_read_again_but_one_moved_finger_is():
    def picture(index_curl, seed):
        wall, curls = np.full((224, 256, 3), 110, np.uint8), np.array([0, index_curl, 0, 0, 0])
        drawn = draw_hand(wall, curls, 0, np.array([128, 170]), 55, np.array([224, 172, 135]))
        return (drawn + np.random.default_rng(seed).normal(0, 2, drawn.shape)).clip(0, 255).astype(np.uint8)

    frames = [picture(number >= 8, number) for number in range(9)]
    for thrifty, changes in ((True, [False, False, True]), (False, [True, True, True])):
        features = next(tracker.Tracker(TrackerSettings(thrifty=thrifty)).track(frames))["features"]
        assert np.diff(features[5:], axis=0).any(axis=(1, 2)).tolist() == changes
