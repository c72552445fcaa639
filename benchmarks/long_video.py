"""Join clips with pauses between them, and see where `translate` cuts and what it reads.

python benchmarks/long_video.py MODEL corpus.csv --split test --clips 100
python benchmarks/long_video.py MODEL how2sign/raw_videos --height 360 --longest 30
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np
from measure import machine, signtok

from signtok import load
from signtok.core.records import Clip
from signtok.corpora import read_corpus, select_split
from signtok.media import read_frames, write_video
from signtok.metrics import quick_score

FPS = 25
TOLERANCE = 0.3
PAUSES = {
    "empty": lambda before, after, other: np.full_like(before, before.mean(axis=(0, 1))),
    "last": lambda before, after, other: before,
    "next": lambda before, after, other: after,
    "other": lambda before, after, other: other,
}


def frames_of(clip, height):
    frames = list(read_frames(clip, FPS))
    scale = (height or len(frames[0])) / len(frames[0])
    return [cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for frame in frames]


def joined(clips, kinds, height, spans):
    """Frames with a pause of 0.6 to 1.5 s around each clip. Each clip's times are added to `spans`."""
    rng, count, previous = np.random.default_rng(0), 0, None
    for clip in [*clips, None]:
        frames = frames_of(clip, height) if clip else []
        before = previous or frames[:1]
        still = PAUSES[rng.choice(kinds)](before[-1], (frames or before[-1:])[0], before[len(before) // 2])
        pause = round(rng.uniform(0.6, 1.5) * FPS)
        for _ in range(pause):  # A camera's noise, so that no two frames are the same.
            yield (still + rng.normal(0, 2, (*still.shape[:2], 1))).clip(0, 255).astype(np.uint8)
        yield from frames
        if frames:
            spans.append(((count + pause) / FPS, (count + pause + len(frames)) / FPS))
        count, previous = count + pause + len(frames), frames


def cut_figures(spans, found):
    """How many true starts and ends have one of their kind nearby, and how many found ones do not."""
    near = np.abs(np.array(spans)[:, None] - np.array(found)[None]) <= TOLERANCE + 1e-6
    return (
        f"{len(found)} segments for {len(spans)} clips; {near.any(axis=1).mean():.1%} of the true cuts found "
        f"within {TOLERANCE} s, and {near.any(axis=0).mean():.1%} of the found cuts true"
    )


def texts_by_clip(spans, segments):
    """Each segment's text goes to the nearest clip, so that extra segments count as errors."""
    texts = [""] * len(spans)
    for one in segments:
        nearest = np.abs(np.mean(spans, axis=1) - (one["start"] + one["end"]) / 2).argmin()
        texts[nearest] = f"{texts[nearest]} {one['text'] or ''}".strip()
    return texts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus", type=Path, help="a table, or a folder of MP4 files")
    parser.add_argument("--split", default="test")
    parser.add_argument("--clips", type=int, default=100)
    parser.add_argument("--pauses", default="empty,last", help=f"what they show: {', '.join(PAUSES)}")
    parser.add_argument("--height", type=int, help="shrink the picture to this")
    parser.add_argument("--longest", type=float, help="act as if training had clips of this many seconds")
    args = parser.parse_args()

    if args.corpus.is_dir():
        clips = [Clip(id=path.name, video=path) for path in sorted(args.corpus.glob("*.mp4"))]
    else:
        clips = select_split(read_corpus(args.corpus), args.split, args.corpus)
    clips, spans = clips[: args.clips], []
    with tempfile.TemporaryDirectory() as scratch:
        video, model = Path(scratch, "long.mp4"), shutil.copytree(args.model, Path(scratch, "model"))
        if args.longest:
            config = json.loads((model / "model.json").read_bytes())
            (model / "model.json").write_text(json.dumps(config | {"sentence_seconds": args.longest}))
        write_video(video, joined(clips, args.pauses.split(","), args.height, spans), FPS)
        run = signtok("translate", model, video)
    print(f"{machine()}; {spans[-1][1]:.0f} s of video, with pauses that show: {args.pauses}")
    print(f"wall {run.wall:.0f} s, CPU {run.cpu:.0f} s")
    print(cut_figures(spans, [(one["start"], one["end"]) for one in run.json]))
    if clips[0].text:
        references = [clip.text for clip in clips]
        alone = [one.text or "" for one in load(args.model).translate_clips(clips)]
        long, cut = (
            quick_score("cer", texts, references) for texts in (texts_by_clip(spans, run.json), alone)
        )
        print(f"CER {long:.2f}, against {cut:.2f} on the cut clips")


if __name__ == "__main__":
    main()
