"""Small inputs that tests make for themselves."""

import csv
import itertools
from contextlib import contextmanager
from fractions import Fraction

import av
import numpy as np
import pytest

from signtok.config.settings import TokenizerSettings
from signtok.core.records import Clip
from signtok.corpora.seen import SeenClips
from signtok.media import read_frames
from signtok.tokenizers.registry import build_tokenizer
from signtok.trainer import loop
from signtok.training.data import Data

QUICK = {
    "training.members": 1,
    "translator.width": 64,
    "translator.dropout": 0.0,
    "translator.feature_dropout": 0.0,
    "augment.enabled": False,
}


def write_table(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)
    return path


def toy_rows():
    """Three glosses a sentence; the text is their reverse, in lowercase."""
    sentences = list(itertools.permutations(["RAIN", "SUN", "WIND", "SNOW", "FOG", "HAIL"], 3))
    order = np.random.default_rng(0).permutation(len(sentences))
    return [
        {
            "id": f"{number:03}",
            "gloss": " ".join(sentences[index]),
            "text": " ".join(reversed(sentences[index])).lower(),
            "split": "test" if number < 10 else "dev" if number < 20 else "train",
        }
        for number, index in enumerate(order)
    ]


def frames_of(path, fps=25, **fields):
    return list(read_frames(Clip(id="clip", video=path, **fields), fps))


def write_timed_video(path, frames, times, codec="libx264", prepare=lambda stream: None):
    """Frames at the given times in seconds, on a clock of 1000 ticks a second."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 1000 if codec == "libvpx" else 25)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.time_base = Fraction(1, 1000)
        prepare(stream)
        for image, time in zip(frames, times, strict=True):
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.pts, frame.time_base = round(1000 * time), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def numbered_frames(count):
    """Grey frames whose brightness tells their number."""
    return [np.full((32, 48, 3), 8 * number, np.uint8) for number in range(count)]


def numbers_of(frames):
    return [round(frame.mean() / 8) for frame in frames]


@contextmanager
def interrupted_at(step):
    """Training within the block saves every step, and is stopped by Ctrl-C before this one."""
    take_step = loop.Trainer.step

    def interrupted(trainer, *arguments):
        if trainer.status.step == step:
            raise KeyboardInterrupt
        return take_step(trainer, *arguments)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        patch.setattr(loop.Trainer, "step", interrupted)
        yield


def data_of(examples):
    return Data(examples, [], build_tokenizer([TokenizerSettings(kind="features")]), {}, SeenClips())
