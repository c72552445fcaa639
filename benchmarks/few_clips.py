"""Train on a few clips of each sign by the command, then read their other clips and untaught signs.

python benchmarks/few_clips.py few3-0.csv few3-1.csv few3-2.csv

Each table has train and test rows. Beside NAME.csv, NAME-untaught.csv has clips of signs that it lacks.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from confidence import as_text, figures
from measure import machine
from measure import signtok as command

import signtok
from signtok.corpora import read_corpus, select_split


def one_task(table):
    with tempfile.TemporaryDirectory() as scratch:
        trained = command("train", table, "-o", scratch)
        model = signtok.load(scratch)
    clips = select_split(read_corpus(table), "test", table)
    found = figures(model.translate_clips(clips), [clip.text for clip in clips])
    untaught = model.translate_clips(read_corpus(table.with_stem(f"{table.stem}-untaught")))
    return found | {
        "untaught marked": 100 * np.mean([one.unsure for one in untaught]),
        "cross-validation": trained.json.get("exact", np.nan),
        "seconds": trained.wall,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", type=Path, nargs="+")
    tasks = list(map(one_task, parser.parse_args().tables))
    print(f"{machine()}; right in each: {', '.join(f'{task["right"]:.1f}' for task in tasks)}")
    print(as_text({name: np.nanmean([task[name] for task in tasks]) for name in tasks[0]}))


if __name__ == "__main__":
    main()
