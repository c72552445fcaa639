"""Peak memory of `translate` on a minute and on an hour of video.

python benchmarks/long_memory.py MODEL corpus.csv

Each clip's last frame is held until the next clip, which costs no tracking.
"""

import argparse
import tempfile
from fractions import Fraction
from pathlib import Path

import av
from measure import machine, signtok

from signtok.corpora import read_corpus
from signtok.media import read_frames

FPS = 25


def write_spread(path, clips, seconds):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "veryfast", "bf": "0"})
        share = seconds * FPS // len(clips)
        for number, clip in enumerate(clips):
            frames = list(read_frames(clip, FPS))
            if not number:
                stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
            for tick, image in [*enumerate(frames), (share - 1, frames[-1])]:
                frame = av.VideoFrame.from_ndarray(image, "rgb24")
                frame.pts, frame.time_base = number * share + tick, Fraction(1, FPS)
                container.mux(stream.encode(frame))
        container.mux(stream.encode())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus", type=Path)
    args = parser.parse_args()

    clips = read_corpus(args.corpus)
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        for minutes, count in ((1, 15), (60, 100)):
            write_spread(video := Path(scratch, "long.mp4"), clips[-count:], 60 * minutes)
            run = signtok("translate", args.model, video)
            print(f"{minutes} min, {len(run.json)} segments: {run.peak_mb:.0f} MB, CPU {run.cpu:.0f} s")


if __name__ == "__main__":
    main()
