"""The `cnn` and `i3d` tokenizers beside the same networks in eager float32 PyTorch, on one core.

    python benchmarks/networks.py VIDEO [--kinetics rgb_imagenet.pt]

Both sides decode the video. Without the checkpoint I3D has random weights, which cost the same time.
"""

import argparse
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from measure import machine

from signtok.config.settings import TokenizerSettings
from signtok.core.records import Clip
from signtok.media.frames import read_frames
from signtok.runtime.compiled import precision
from signtok.store import Store
from signtok.tokenizers.caching import tokenize_clip
from signtok.tokenizers.registry import build_tokenizer

FRAMES = 64


def timed(work):
    began = time.process_time()
    return work(), time.process_time() - began


def compare(settings, video, store):
    tokenizer = build_tokenizer([settings])
    module = tokenizer.network.module()

    @torch.inference_mode()
    def eager(clip):
        pictures = torch.from_numpy(np.stack(list(tokenizer.pictures(read_frames(clip, settings.fps), None))))
        return torch.cat([module(batch) for batch in pictures.split(FRAMES if module.in_time else 8)])

    brief, clip = (Clip(id="", video=Path(video), end=frames / settings.fps) for frames in (16, FRAMES))
    eager(brief), tokenize_clip(tokenizer, brief)
    exact, theirs = timed(lambda: eager(clip))
    tokens, ours = timed(lambda: tokenize_clip(tokenizer, clip))
    assert round(tokens.seconds * settings.fps) == FRAMES, "The video is too short."
    cosine = torch.cosine_similarity(exact, torch.from_numpy(tokens.values).float()).min()
    print(
        f"{settings.kind} ({module.name} at {tokenizer.size}), {precision()}: "
        f"{FRAMES / ours:.1f} frames a CPU second against {FRAMES / theirs:.1f}: {theirs / ours:.2f}x, "
        f"at a cosine of at least {cosine:.4f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", help="of three seconds or more")
    parser.add_argument("--kinetics", default="random")
    args = parser.parse_args()

    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        for settings in (TokenizerSettings(kind="cnn"), TokenizerSettings(kind="i3d", weights=args.kinetics)):
            compare(settings, args.video, Store(Path(scratch)))


if __name__ == "__main__":
    main()
