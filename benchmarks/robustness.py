"""Score a model on mirrored, half-size and 50-fps copies of a corpus's test videos.

python benchmarks/robustness.py MODEL corpus.csv

Exits with status 1 if a copy costs more than 2 points of CER. Each copy is encoded again, as H.264.
"""

import argparse
import csv
import sys
import tempfile
from pathlib import Path

import cv2
from measure import machine, signtok

from signtok.corpora import read_corpus, select_split
from signtok.media import probe, read_frames, write_video

MAX_COST = 2.0
COPIES = {  # What is done to each frame, and the new rate.
    "mirrored": (lambda frame: frame[:, ::-1], None),
    "half-size": (lambda frame: cv2.resize(frame, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), None),
    "50-fps": (lambda frame: frame, 50),
}


def write_copies(clips, folder, change, rate):
    rows = [("video", "text")]
    for number, clip in enumerate(clips):
        fps = rate or probe(clip).fps
        write_video(folder / f"{number}.mp4", map(change, read_frames(clip, fps)), fps, overwrite=True)
        rows.append((f"{number}.mp4", clip.text))
    with (folder / "corpus.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return folder / "corpus.csv"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--split", default="test")
    parser.add_argument("--keep", type=Path, help="a folder for the copies")
    args = parser.parse_args()

    clips = select_split(read_corpus(args.corpus), args.split, args.corpus)
    original = signtok("evaluate", args.model, args.corpus, "--split", args.split).json["cer"]
    print(f"{machine()}; {len(clips)} clips\noriginal: CER {original:.2f}", flush=True)
    costs = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, (change, rate) in COPIES.items():
            run = signtok(
                "evaluate", args.model, write_copies(clips, Path(args.keep or scratch, name), change, rate)
            )
            costs.append(run.json["cer"] - original)
            print(f"{name}: CER {run.json['cer']:.2f} ({costs[-1]:+.2f}), CPU {run.cpu:.0f} s", flush=True)
    sys.exit(max(costs) > MAX_COST)


if __name__ == "__main__":
    main()
