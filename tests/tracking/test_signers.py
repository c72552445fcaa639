"""The signer is whoever signs."""

import itertools
import json
import re
import threading

import cv2
import numpy as np
import pose_format
import pytest
from samples import save_array, signing
from support import frames_of, write_table

import signtok
from signtok.config.settings import TrackerSettings
from signtok.core.records import Box, Clip
from signtok.core.signers import Person, signer_boxes
from signtok.corpora.poses import read_pose
from signtok.media import write_video
from signtok.segmentation.long_input import _are_two_people
from signtok.store import Store
from signtok.tracking.tracker import RECORD
from signtok.tracking.tracks import track_clip
from signtok.web.viewing import view

SIDE = 240  # Of one person's picture.


def together(*people):
    return np.stack(people, axis=1)


def test_a_larger_person_at_rest_is_passed_over_in_poses(tmp_path):
    path = save_array(tmp_path / "a.npy", together(signing(50, size=2, moves=False), signing(50, x=600)))
    pose = read_pose(Clip(id="a", pose=path), 25)
    assert (pose.body[:, 5, 0] == 800).all()
    assert pose.signers == ()


def test_each_cue_gets_its_own_signer_and_two_in_one_are_named(tmp_path):
    def turns(x, *moves):
        return np.concatenate([signing(50, x, moves=one) for one in moves])

    path = save_array(tmp_path / "a.npy", together(turns(0, True, False), turns(600, False, True)))
    shoulders = [read_pose(Clip(id="a", pose=path, start=at, end=at + 2), 25).body[0, 5, 0] for at in (0, 2)]
    assert shoulders == [200, 800]

    (problem,) = signtok.check(write_table(tmp_path / "c.csv", [{"pose": path, "text": "a"}]))["problems"]
    assert "2 people sign" in problem["message"]
    boxes = map(Box.parse, re.findall(r"'box' ([\d,]+)", problem["message"]))
    assert [read_pose(Clip(id="a", pose=path, box=box), 25).body[0, 5, 0] for box in boxes] == [200, 800]


def test_boxes_stop_between_neighbours_and_count_from_the_whole_picture():
    people = [Person(np.array([x, 200]), 100, has_signed=x < 500) for x in (400, 200, 600)]
    # 175 to either side of a neck and above it, and 225 below; but only halfway to the next neck.
    assert signer_boxes(people, Box(1000, 0, 2000, 400)) == ((1025, 25, 1300, 400), (1300, 25, 1500, 400))
    assert signer_boxes(people[1:], Box(0, 0, 1000, 400)) == ()


@pytest.mark.parametrize(("suffix", "is_kept"), [("mp4", True), ("avi", False)])
def test_an_old_track_is_made_again_if_its_video_may_have_been_misread(
    drawn_video, tmp_path, empty_store, suffix, is_kept
):
    write_video(path := tmp_path / f"v.{suffix}", frames_of(drawn_video)[:5], 25)
    arguments = Clip(id="v", video=path), TrackerSettings(), 25, Store()
    records = track_clip(*arguments).records
    Store().put("tracks", records.path.stem, [np.asarray(records)[:2].copy()], {})
    assert len(track_clip(*arguments)) == (2 if is_kept else 5)


@pytest.fixture(scope="module")
def filmed(data):
    """A frame of a man at rest, and two seconds of his signing."""

    def square(name, **times):
        frames = frames_of(data / f"how2sign/raw_videos/{name}-1-rgb_front.mp4", **times)
        return [cv2.resize(one[:, 280:1000], (SIDE, SIDE), interpolation=cv2.INTER_AREA) for one in frames]

    return square("-d5dN54tH2E_1", end=0.04), square("-f1_kdl050s_15", start=0.8, end=2.8)


def side_by_side(path, left, right):
    """The shorter keeps its last frame."""
    pairs = itertools.zip_longest(left, right, fillvalue=min(left, right, key=len)[-1])
    write_video(path, map(np.hstack, pairs), 25)
    return path


def noses(video, folder):
    signtok.track(video, folder)
    return pose_format.Pose.read((folder / f"{video.stem}.pose").read_bytes()).body.data[:, 0, 0, 0]


@pytest.mark.parametrize("is_left", [False, True])
def test_a_signer_who_starts_late_is_followed_from_the_first_frame(filmed, tmp_path, caplog, is_left):
    rest, signs = filmed
    people = [rest, rest * 5 + signs[:30]]
    video = side_by_side(tmp_path / "v.mp4", *(people[::-1] if is_left else people))
    assert ((noses(video, tmp_path) < SIDE) == is_left).all()
    assert "people sign" not in caplog.text


def test_an_inset_interpreter_is_found_beside_a_large_person_at_rest(filmed, tmp_path):
    (rest,), signs = filmed
    frames = np.stack([np.pad(cv2.resize(rest, (720, 720)), ((0, 0), (280, 280), (0, 0)), "edge")] * 30)
    frames[:, -SIDE:, -SIDE:] = [rest] * 5 + signs[:25]
    write_video(tmp_path / "v.mp4", frames, 25)
    assert (noses(tmp_path / "v.mp4", tmp_path) > 1280 - SIDE).all()


def test_an_old_track_of_two_people_is_made_again(filmed, tmp_path, empty_store):
    video = side_by_side(tmp_path / "v.mp4", filmed[0], filmed[1][:5])
    arguments = Clip(id="v", video=video), TrackerSettings(), 25, Store()
    records = track_clip(*arguments).records
    Store().put("tracks", records.path.stem, [np.asarray(records)[:2].copy()], {})
    assert len(track_clip(*arguments)) == 5


def test_both_sides_of_a_dialogue_are_translated_and_each_box_gives_one(
    filmed, video_model, tmp_path, command
):
    rest, signs = filmed
    video = side_by_side(tmp_path / "v.mp4", signs[:35] + rest, rest * 55 + signs[:35] + rest * 20)

    def spans(*options):
        _, output, messages = command("translate", video_model, video, "--json", *options)
        return np.array([(one["start"], one["end"]) for one in json.loads(output)]), messages

    both, messages = spans()
    assert both == pytest.approx(np.array([(0, 1.4), (2.2, 3.6)]), abs=0.3)
    assert "2 people sign" in messages
    for box, expected in zip(re.findall(r"--box ([\d,]+)", messages), both, strict=True):
        (own,), messages = spans("--box", box)
        assert own == pytest.approx(expected, abs=0.3)
        assert "people sign" not in messages

    shown = view(signtok.load(video_model), video, "v.mp4", threading.Event())
    assert "2 people sign in v.mp4" in shown["warning"]
    is_left = [frame["body"][0][0] < SIDE for frame in shown["skeleton"]["frames"]]
    assert (is_left[:30], is_left[55:]) == ([True] * 30, [False] * 55)


def test_a_body_that_only_one_track_has_is_no_second_person():
    nobody, left, right = np.zeros((3, 5), RECORD)
    left["body"][:, 11:13, 0], right["body"][:, 11:13, 0] = (200, 100), (600, 500)
    assert _are_two_people(left, right)
    assert not _are_two_people(right, nobody)
