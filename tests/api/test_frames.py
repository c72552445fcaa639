"""Frames in memory go the way that a file goes."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from support import frames_of

import signtok


def one_buffer(frames):
    """As a camera's reader may give them."""
    buffer = np.empty_like(frames[0])
    for frame in frames:
        buffer[:] = frame
        yield buffer


@pytest.mark.parametrize("given_as", [np.stack, list, one_buffer])
def test_frames_give_their_files_translation_and_nothing_is_stored(
    video_model, drawn_video, empty_store, given_as
):
    model = signtok.load(video_model)
    found = model.translate(given_as(frames_of(drawn_video)), fps=25)
    assert not list(empty_store.rglob("*.npy"))
    assert found == replace(model.translate(drawn_video), input="<frames>")
    assert found.text


@pytest.mark.parametrize(
    "tokenizer",
    [
        {"kind": "fused"},
        {"kind": "pixels", "region": "both", "backbone": "test_resnet", "size": 32, "weights": "random"},
    ],
)
def test_the_rate_the_times_and_the_box_hold_for_frames(drawn_video, tokenizer):
    options = {"start": 0.2, "end": 1.0, "box": (0.1, 0, 1, 1), "settings": {"tokenizer": tokenizer}}
    doubled = np.stack(frames_of(drawn_video)).repeat(2, axis=0)
    tokens = signtok.tokenize(doubled, fps=50, **options)
    assert len(tokens) == 20
    assert np.array_equal(tokens.values, signtok.tokenize(drawn_video, **options).values)


FRAME = np.zeros((32, 32, 3), np.uint8)


@pytest.mark.parametrize(
    ("frames", "fps", "message"),
    [
        ([FRAME], None, "fps=25"),
        ([FRAME], 0, "from 1 to 240"),
        ([], 25, "no frames"),
        (FRAME, 25, r"Frame 0 is uint8 of shape \(32, 3\)"),
        ([FRAME / 255], 25, "Frame 0 is float64"),
        ([FRAME.transpose(2, 0, 1)], 25, r"shape \(3, 32, 32\)"),
        ([FRAME, FRAME[:16]], 25, "Frame 1 .* of one size"),
        (itertools.repeat(FRAME), 25, "at most 300 s"),
    ],
)
def test_faulty_frames_are_refused(video_model, frames, fps, message):
    with pytest.raises(signtok.SigntokError, match=message):
        signtok.load(video_model).translate(frames, fps=fps)


def test_a_misspelled_option_is_not_ignored(toy_model):
    with pytest.raises(TypeError, match="strat"):
        signtok.load(toy_model).translate("RAIN SUN FOG", strat=1)
