"""Train on four fifths of a corpus's signs, add the others with --from, and score both on test.

python benchmarks/adding_signs.py include50/corpus.csv
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from measure import machine, signtok, write_corpus

from signtok.corpora import read_corpus


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--clips", type=int, default=3, help="of each new sign")
    args = parser.parse_args()

    clips, rng = read_corpus(args.corpus.absolute()), np.random.default_rng(0)
    new = sorted({clip.text for clip in clips})[::5]
    added = [clip for clip in clips if clip.text in new and clip.split == "test"]
    for sign in new:
        own = [clip for clip in clips if clip.text == sign and clip.split == "train"]
        added += [own[index] for index in rng.choice(len(own), args.clips, replace=False)]
    with tempfile.TemporaryDirectory() as scratch:
        tables = {}
        for name, own in {"old": [clip for clip in clips if clip.text not in new], "new": added}.items():
            column = "video" if own[0].video else "pose"
            rows = [{column: clip.files[0], "text": clip.text, "split": clip.split} for clip in own]
            tables[name] = write_corpus(Path(scratch, f"{name}.csv"), rows)
        first, second = Path(scratch, "first"), Path(scratch, "second")
        signtok("train", tables["old"], "-o", first)
        seconds = signtok("train", tables["new"], "--from", first, "-o", second).wall
        print(f"{machine()}; {len(new)} signs added in {seconds:.1f} s")
        for model, name in (first, "old"), (second, "old"), (second, "new"):
            scores = signtok("evaluate", model, tables[name]).json
            print(f"the {model.name} model on the {name} signs: {scores['exact']:.1f}% of {scores['count']}")


if __name__ == "__main__":
    main()
