"""How well a model knows its mistakes, and signing that it was not trained on.

python benchmarks/confidence.py MODEL corpus.csv --foreign phoenix/clips/corpus.csv
"""

import argparse
from pathlib import Path

import numpy as np
from rapidfuzz.distance import LCSseq

import signtok
from signtok.corpora import read_corpus, select_split
from signtok.metrics import quick_score, shared_words


def auroc(of_right, of_wrong):
    gaps = of_right[:, None] - of_wrong[None]
    return np.mean((gaps > 0) + 0.5 * (gaps == 0)) if gaps.size else np.nan


def calibration_error(confidence, right):
    """The expected calibration error, in ten equal bins."""
    bins = np.minimum(10 * confidence, 9).astype(int)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(bins)


def words_right(translation, reference):
    right = np.zeros(len(translation.words), bool)
    words = [word.text for word in translation.words]
    for block in LCSseq.editops(words, reference.split()).as_matching_blocks():
        right[block.a : block.a + block.size] = True
    return right


def figures(found, references):
    """In percent, but for AUROC and ECE."""
    texts = [one.text or "" for one in found]
    shares = np.array([shared_words(*pair) for pair in zip(texts, references, strict=True)])
    confidence, unsure = np.array([(one.confidence, one.unsure) for one in found]).T
    right = shares == 1
    of_words = np.array([word.confidence for one in found for word in one.words])
    are_right = np.concatenate([words_right(*pair) for pair in zip(found, references, strict=True)])
    return {
        "WER": quick_score("wer", texts, references),
        "right": 100 * right.mean(),
        "right marked": 100 * unsure[right].mean() if right.any() else np.nan,
        "wrong marked": 100 * unsure[~right].mean() if not right.all() else np.nan,
        "AUROC": auroc(confidence[right], confidence[~right]),
        "ECE": calibration_error(confidence, shares),
        "word AUROC": auroc(of_words[are_right], of_words[~are_right]),
        "word ECE": calibration_error(of_words, are_right),
    }


def as_text(values):
    return ", ".join(
        f"{name} {value:.{3 if name[-3:] in ('ROC', 'ECE') else 1}f}" for name, value in values.items()
    )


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
        print(f"{split}, {len(clips)} clips: {as_text(figures(found, [clip.text for clip in clips]))}")
        print(f"  80% have a confidence above {np.percentile([one.confidence for one in found], 20):.2f}")
    for corpus in args.foreign:
        found = model.translate_clips(read_corpus(signtok.CorpusSource(corpus, partial=True)))
        print(
            f"{corpus}: {sum(one.unsure for one in found)} of {len(found)} unsure; "
            f"highest confidence {max(one.confidence for one in found):.2f}"
        )


if __name__ == "__main__":
    main()
