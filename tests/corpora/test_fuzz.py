"""Damaged copies of each format are read or refused, and never crash."""

import av
import numpy as np
import pytest
import torch
from fuzzing import assert_never_crashes
from pose_format import Pose
from pose_format.numpy import NumPyPoseBody
from pose_format.pose_header import PoseHeader, PoseHeaderComponent, PoseHeaderDimensions
from samples import (
    CUES,
    SRT,
    VTT,
    elan,
    hrnet,
    openpose_person,
    write,
    write_frames,
    write_openpose,
    write_pickle,
    write_workbook,
)
from support import frames_of, numbered_frames, write_timed_video

import signtok
from signtok.api.check import check
from signtok.corpora import CorpusSource


def pose_file(path):
    hand = PoseHeaderComponent("LEFT_HAND_LANDMARKS", list("abcdefghijklmnopqrstu"), [], [(0, 0, 0)], "XYZC")
    body = NumPyPoseBody(25, np.arange(252.0).reshape(2, 2, 21, 3), np.ones((2, 2, 21)))
    with path.open("wb") as file:
        Pose(PoseHeader(0.2, PoseHeaderDimensions(9, 9, 9), [hand]), body).write(file)
    return path


def npy_file(path):
    np.save(path, hrnet(2))
    return path


def long_video(path):
    """With several keyframes."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("flv" if path.suffix == ".flv" else "mpeg2video", 25)
        stream.codec_context.width, stream.codec_context.height = 48, 32
        for image in numbered_frames(30) * 2:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(stream.encode())


def seek_in(path):
    frames_of(path, start=2, end=9)


def as_corpus(path):
    check(CorpusSource(path, tier="b"), quick=True)
    check(CorpusSource(path, tier="b", partial=True), quick=True)


TABLE = "id,video,text,split,start,end,box\n1,a.mp4,hi,train,0,00:00:01.5,0 0 1 1\n2,a.mp4,ho,test,,,\n"
HOW2SIGN = "VIDEO_NAME\tSENTENCE_NAME\tSTART_REALIGNED\tEND_REALIGNED\tSENTENCE\na\tb\t0.1\t0.2\tHi.\n"
ENTRY = {"name": "dev/a", "text": "hi", "gloss": ["A"], "signer": np.int64(1)}
ARRAYS = [ENTRY | {"sign": torch.eye(2)}, ENTRY | {"sign": np.eye(2)}]
TIERS = {"a": CUES, "b": [(1, "x"), (2, "y")]}
SAMPLES = {  # By file name: how to write it, and how to read it.
    "c.csv": (lambda path: write(path, TABLE), as_corpus),
    "c.xlsx": (
        lambda path: write_workbook(path, a=[["video", "text", "end"], ["a.mp4", "hi", 0.2]]),
        as_corpus,
    ),
    "dev.tsv": (
        lambda path: write(path, "signal\tsignal_end\toutput\na.mp4\t200\thi\nb.npy\t0\tho\n"),
        as_corpus,
    ),
    "how2sign_realigned_val.csv": (lambda path: write(path, HOW2SIGN), as_corpus),
    "a.srt": (lambda path: write(path, SRT), as_corpus),
    "a.vtt": (lambda path: write(path, VTT), as_corpus),
    "a.eaf": (lambda path: write(path, elan(TIERS, ["file:///x/a.mp4"])), as_corpus),
    "2.dev": (lambda path: write_pickle(path, ARRAYS, 2, packed=False), as_corpus),
    "4.dev": (lambda path: write_pickle(path, ARRAYS, 4, packed=False), as_corpus),
    "5.dev": (lambda path: write_pickle(path, {"a": ARRAYS[1]}, 5, packed=False), as_corpus),
    "gzip.dev": (lambda path: write_pickle(path, [ENTRY]), as_corpus),
    "a.pose": (pose_file, signtok.tokenize),
    "a.npy": (npy_file, signtok.tokenize),
    "openpose/clip_000000000000_keypoints.json": (
        lambda path: write_openpose(path.parent, {0: [openpose_person(), openpose_person(500)]}),
        lambda path: signtok.tokenize(path.parent),
    ),
    "frames/images0001.png": (lambda path: write_frames(path.parent), lambda path: frames_of(path.parent)),
    "b.mp4": (
        lambda path: write_timed_video(path, numbered_frames(3), [0, 0.04, 0.08]),
        lambda path: frames_of(path, end=9),
    ),
    "b.webm": (
        lambda path: write_timed_video(path, numbered_frames(3), [0, 0.04, 0.08], "libvpx"),
        lambda path: frames_of(path, start=0.04, end=9),
    ),
    **{f"b.{suffix}": (long_video, seek_in) for suffix in ("ts", "mpg", "avi", "flv", "asf", "mkv")},
}


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_is_never_a_crash(tmp_path, empty_store, name):
    make, read = SAMPLES[name]
    write_timed_video(tmp_path / "a.mp4", numbered_frames(30), np.arange(30) / 25)
    make(path := tmp_path / name)
    assert_never_crashes(path, read)
