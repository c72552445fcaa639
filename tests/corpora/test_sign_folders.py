import os
import sys

import pytest
from made_up_signs import write_signs, write_take
from samples import write, write_frames

import signtok
from signtok.corpora import read_corpus


def found(folder):
    return [(clip.id, clip.text, clip.split) for clip in read_corpus(folder)]


def test_each_folder_names_the_sign_of_its_clips(tmp_path):
    for name in ("thank  you/1.npy", "cafe\u0301/1.npy", "train/a.npy", ".hidden/1.npy"):
        write_take(tmp_path / name, "cat")
    write(tmp_path / "train/Thumbs.db", "")
    assert found(tmp_path) == [
        ("café/1.npy", "café", None),
        ("thank you/1.npy", "thank you", None),
        ("train/a.npy", "train", None),  # It holds clips itself, so it is the vehicle.
    ]


def test_folders_above_the_signs_name_splits(tmp_path):
    for split in ("Train", "val", "test"):
        write_take(tmp_path / split / "cat/1.npy", "cat")
    assert {split for _, _, split in found(tmp_path)} == {"train", "dev", "test"}


def test_a_clip_may_be_a_folder_of_frames_and_a_video_may_have_its_keypoints_beside_it(tmp_path):
    write_frames(tmp_path / "cat/first")
    for name in ("dog/1.mp4", "dog/1.pose", "dog/1.mov"):
        write(tmp_path / name, name)
    clips = {clip.id: [file.name for file in clip.files] for clip in read_corpus(tmp_path)}
    assert clips == {"cat/first": ["first"], "dog/1.mov": ["1.mov", "1.pose"], "dog/1.mp4": ["1.mp4"]}


@pytest.mark.parametrize("stray", ["loose.npy", "cat/ana/1.npy"])
def test_a_clip_outside_a_signs_folder_is_named(tmp_path, stray):
    write_take(write_signs(tmp_path, ["cat", "dog"], 1) / stray, "cat")
    with pytest.raises(signtok.SigntokError, match=r"\.npy: this clip is not directly in a sign's folder"):
        read_corpus(tmp_path)


def test_other_files_and_empty_folders_are_not_passed_over_in_silence(tmp_path):
    write(write_signs(tmp_path, ["cat", "dog"], 1) / "cat/take.hevc", "")
    (tmp_path / "bird").mkdir()
    messages = " ".join(problem["message"] for problem in signtok.check(tmp_path, quick=True).problems)
    assert "take.hevc" in messages
    assert "teach no sign: bird" in messages


@pytest.mark.parametrize("names", [["videos"], ["videos", "poses"], ["train", "test"]])
def test_clips_without_their_table_are_not_taken_for_signs(tmp_path, names):
    with pytest.raises(signtok.SigntokError, match="no folder of clips for each sign"):
        read_corpus(write_signs(tmp_path, names, 2))


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems have only Unicode names")
def test_a_name_that_is_not_unicode_is_refused(tmp_path):
    write_take(write_signs(tmp_path, ["cat"], 1) / os.fsdecode(b"caf\xe9/1.npy"), "dog")
    with pytest.raises(signtok.SigntokError, match="not Unicode"):
        read_corpus(tmp_path)
