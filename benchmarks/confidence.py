"""How well a model knows its mistakes, and signing that it was not trained on.

python benchmarks/confidence.py MODEL corpus.csv --foreign phoenix/clips/corpus.csv
"""

import argparse
from pathlib import Path

import numpy as np

import signtok
from signtok.corpora import read_corpus, select_split
from signtok.metrics import shared_words


def auroc(of_right, of_wrong):
    gaps = of_right[:, None] - of_wrong[None]
    return np.mean((gaps > 0) + 0.5 * (gaps == 0))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--splits", default="dev,test")
    parser.add_argument("--foreign", type=Path, nargs="*", default=[], help="corpora of other signing")
    args = parser.parse_args()

    model = signtok.load(args.model)
    for split in args.splits.split(","):
        clips = select_split(read_corpus(args.corpus), split, args.corpus)
        found = model.translate_clips(clips)
        shares = np.array(
            [shared_words(one.text or "", clip.text) for one, clip in zip(found, clips, strict=True)]
        )
        confidence, unsure = (
            np.array([getattr(one, name) for one in found]) for name in ("confidence", "unsure")
        )
        right = shares == 1
        offered = [
            clip.text in [other.text for other in one.alternatives]
            for one, clip in zip(found, clips, strict=True)
        ]
        print(
            f"{split}: {right.sum()} of {len(clips)} right; "
            f"AUROC {auroc(confidence[right], confidence[~right]):.3f}; "
            f"mean confidence {confidence.mean():.2f} for {shares.mean():.2f} of the words right\n"
            f"  unsure: {unsure[right].mean():.1%} of the right, {unsure[~right].mean():.1%} of the wrong; "
            f"{sum(one.doubt == 'unlike the training data' for one in found)} unlike the training data; "
            f"an alternative is right for {sum(offered)} of the {(~right).sum()} wrong"
        )
    for corpus in args.foreign:
        found = model.translate_clips(read_corpus(corpus))
        print(
            f"{corpus}: {sum(one.unsure for one in found)} of {len(found)} unsure; "
            f"highest confidence {max(one.confidence for one in found):.2f}"
        )


if __name__ == "__main__":
    main()
