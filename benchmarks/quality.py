"""Train by the command, then score dev and test. Options after the corpus go to `signtok train`.

python benchmarks/quality.py symbols.csv --minutes 3 --set tokenizer.column=gloss
"""

import argparse
import json
import tempfile
from pathlib import Path

from measure import machine, signtok


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("--keep", type=Path, help="a folder for the model")
    parser.add_argument("--splits", default="dev,test")
    parser.add_argument("--convention", default="signjoey")
    args, options = parser.parse_known_args()

    with tempfile.TemporaryDirectory() as scratch:
        model = args.keep or Path(scratch, "model")
        trained = signtok("train", args.corpus, "-o", model, *options)
        settings = json.loads((model / "model.json").read_bytes())["settings"]
        epochs = [round(curve[-1]["epoch"]) for curve in json.loads((model / "curves.json").read_bytes())]
        print(f"{machine()}; {args.corpus} {' '.join(options)}")
        print(f"train: wall {trained.wall:.0f} s, CPU {trained.cpu:.0f} s, {trained.peak_mb:.0f} MB")
        print(f"members' epochs: {epochs}")
        print(f"search: {settings['search']}", flush=True)
        for split in args.splits.split(","):
            scores = signtok(
                "evaluate", model, args.corpus, "--split", split, "--convention", args.convention
            ).json
            shown = [
                "{} {:.2f} ({:.1f} to {:.1f}; blind {:.1f})".format(
                    name, scores[name], *scores["intervals"][name], scores["blind"][name]
                )
                for name in ("bleu4", "cer", "exact")
            ]
            print(f"{split}: {', '.join(shown)}", flush=True)


if __name__ == "__main__":
    main()
