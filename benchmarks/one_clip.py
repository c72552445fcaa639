"""Teach each sign by one clip, from a folder for each sign, and read all its other clips.

python benchmarks/one_clip.py croatian-colours/corpus.csv --takes 10
"""

import argparse
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from confidence import as_text, figures

import signtok
from signtok.corpora import read_corpus


def one_task(by_sign, take):
    with tempfile.TemporaryDirectory() as scratch:
        for sign, clips in by_sign.items():
            (folder := Path(scratch, "signs", sign)).mkdir(parents=True)
            shutil.copy(clips[take].files[0], folder)
        signtok.train(Path(scratch, "signs"), Path(scratch, "model"))
        model = signtok.load(Path(scratch, "model"))
    others = [clip for clips in by_sign.values() for clip in clips if clip is not clips[take]]
    return figures(model.translate_clips(others), [clip.text for clip in others])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("--takes", type=int, default=1, help="how many takes teach in turn")
    args = parser.parse_args()
    by_sign = defaultdict(list)
    for clip in read_corpus(args.corpus):
        by_sign[clip.text].append(clip)
    tasks = [one_task(by_sign, take) for take in range(args.takes)]
    print(f"right in each: {', '.join(f'{task["right"]:.1f}' for task in tasks)}")
    print(as_text({name: np.nanmean([task[name] for task in tasks]) for name in tasks[0]}))


if __name__ == "__main__":
    main()
