"""Fine-tune on some clips of one split's signer, and score the rest. Other options go to `signtok train`.

python benchmarks/finetuning.py MODEL corpus.csv --split dev --clips 30
"""

import argparse
import csv
import tempfile
from pathlib import Path

import numpy as np
from measure import machine, signtok

from signtok.corpora import read_corpus, select_split


def write_corpus(path, clips):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [("video", "text"), *((clip.video.absolute(), clip.text) for clip in clips)]
        )
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", default="dev")
    parser.add_argument("--clips", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0, help="which clips are taken")
    parser.add_argument("--others", help="a split of other signers, to see what is forgotten")
    args, options = parser.parse_known_args()

    corpus = read_corpus(args.corpus)
    clips = select_split(corpus, args.split, args.corpus)
    clips = [clips[index] for index in np.random.default_rng(args.seed).permutation(len(clips))]
    scored = {"the signer's other clips": clips[args.clips :]}
    if args.others:
        scored[args.others] = select_split(corpus, args.others, args.corpus)
    with tempfile.TemporaryDirectory() as scratch:
        few, tuned = write_corpus(Path(scratch, "few.csv"), clips[: args.clips]), Path(scratch, "model")
        run = signtok("train", few, "--from", args.model, "-o", tuned, *options)
        print(f"{machine()}; {args.clips} {args.split} clips: wall {run.wall:.0f} s, CPU {run.cpu:.0f} s")
        for name, rest in scored.items():
            table = write_corpus(Path(scratch, "rest.csv"), rest)
            runs = (signtok("evaluate", one, table, "--split", rest[0].split) for one in (args.model, tuned))
            before, after = (one.json["cer"] for one in runs)
            print(f"CER on {name}: {before:.2f} before, {after:.2f} after")


if __name__ == "__main__":
    main()
