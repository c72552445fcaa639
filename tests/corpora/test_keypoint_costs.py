"""Long recordings are read once, and what is past a limit is refused before it is read."""

import os
import shutil

import numpy as np
import pytest
from samples import hrnet, openpose_person, write, write_openpose, write_pickle
from support import write_table

import signtok
from signtok import SigntokError
from signtok.core import stamps
from signtok.core.records import Clip
from signtok.corpora import read_corpus, unpickle
from signtok.corpora.keypoints import skeletons, source
from signtok.corpora.poses import read_pose


def read(path, **fields):
    return read_pose(Clip(id="clip", pose=path, **fields), 25)


def test_each_recording_is_read_once_in_any_order_of_its_clips(tmp_path, monkeypatch, empty_store):
    for number in range(6):
        np.save(tmp_path / f"{number}.npy", hrnet(75) + number)
    rows = [
        {"pose": f"{number}.npy", "text": "a", "start": at, "end": at + 1}
        for at in range(3)
        for number in range(6)
    ]
    opened, read_npy = [], skeletons.read_npy
    monkeypatch.setattr(
        skeletons, "read_npy", lambda path, layout: opened.append(path) or read_npy(path, layout)
    )
    assert signtok.tokenize_corpus(write_table(tmp_path / "c.csv", rows))["tokens"] == 18 * 25
    assert len(opened) == 6


def test_a_stretch_has_its_own_frames_across_blocks_changes_and_a_cleared_store(
    tmp_path, monkeypatch, empty_store
):
    monkeypatch.setattr(source, "BLOCK", 7)
    np.save(path := tmp_path / "a.npy", hrnet(50))
    assert read(path, start=0.4, end=1).body[:, 0, 0].tolist() == list(range(10, 25))
    np.save(path, hrnet(50)[::-1])
    assert read(path, start=1.8).body[:, 0, 0].tolist() == [4, 3, 2, 1, 0]
    shutil.rmtree(empty_store)
    assert read(path, start=1.8).body[:, 0, 0].tolist() == [4, 3, 2, 1, 0]


def sparse(path, shape):
    np.lib.format.open_memmap(path, "w+", np.uint8, shape)
    return path


def large(path, size):
    os.truncate(write(path, b"\x80\x04"), size)
    return path


def far_apart(folder):
    folder.mkdir()
    for number in (0, 1, 10**9):
        np.save(folder / f"{number}.npy", np.ones(63))
    return folder


def repeated(path):
    frames = {"keypoints": [np.ones((100, 133, 2))] * 10_000, "scores": [np.ones((100, 133))] * 10_000}
    return write_pickle(path, frames)


TOO_LARGE = {
    "frames.npy": (lambda path: sparse(path, (500_001, 42)), "limit is 500,000"),
    "values.npy": (lambda path: sparse(path, (2, 10**6)), "up to 5,000 values"),
    "people.npy": (lambda path: sparse(path, (2, 101, 133, 3)), "limit is 100"),
    "folder": (far_apart, "limit is 500,000"),
    "people": (lambda path: write_openpose(path, {0: [openpose_person()] * 101}), "limit is 100"),
    "bytes.csv": (lambda path: large(path, 257_000_000), "limit is 256 MB"),
    "rows.csv": (lambda path: write(path, "1\n" * 500_001), "500,000 rows"),
    "columns.csv": (lambda path: write(path, "1," * 5001), "5,000 columns"),
    "cells.csv": (lambda path: write(path, "1," * 4000 + "\n1" * 6000), "20,000,000 cells"),
    "bytes.pkl": (lambda path: large(path, 129_000_000), "limit is 128 MB"),
    "repeated.pkl": (repeated, "past the limits"),
    "deep.pkl": (lambda path: write(path, b"\x80\x04" + b"(" * 101), "100 levels"),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_what_is_past_a_limit_is_refused(tmp_path, name):
    make, why = TOO_LARGE[name]
    with pytest.raises(SigntokError, match=why):
        read(make(tmp_path / name))


def test_tiny_objects_are_limited_and_sentences_are_not(tmp_path, monkeypatch):
    monkeypatch.setattr(unpickle, "MAX_COST", 5000)
    with pytest.raises(SigntokError, match="limit for small objects"):
        read_corpus(write_pickle(tmp_path / "a.dev", [{} for _ in range(2000)]))
    entries = [{"name": f"clip-{at:040}", "text": f"{at} " + "word " * 20} for at in range(2000)]
    assert len(read_corpus(write_pickle(tmp_path / "b.dev", entries))) == 2000


def test_a_folder_is_looked_at_once_for_all_its_clips(tmp_path, monkeypatch):
    write_openpose(tmp_path / "talk", {at: [openpose_person()] for at in range(75)})
    rows = [{"pose": "talk", "text": "a", "start": at, "end": at + 1} for at in range(3)]
    looks, file_stamps = [], stamps.file_stamps
    monkeypatch.setattr(stamps, "file_stamps", lambda path: looks.append(path) or file_stamps(path))
    for runs in (1, 2):
        signtok.tokenize_corpus(write_table(tmp_path / "c.csv", rows))
        assert len(looks) == runs
