"""Time and memory of `signtok check --quick` at PHOENIX's 8,257 rows, and at ten times as many.

python benchmarks/reading.py

The corpora are made up. Each command starts cold, with an empty store.
"""

import csv
import gzip
import pickle
import random
import sys
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
from measure import machine, run, signtok

ROWS = 8257
HEADER = ("id", "split", "signer", "gloss", "text")


def rows(count):
    rng = random.Random(0)
    for number in range(count):
        gloss, text = (" ".join(f"word{rng.randrange(3000)}" for _ in range(length)) for length in (8, 14))
        yield f"clip-{number}", "test" if number % 12 == 0 else "train", f"signer{number % 9}", gloss, text


def table(folder, count):
    with (folder / "corpus.csv").open("w", newline="") as file:
        csv.writer(file).writerows([HEADER, *rows(count)])


def workbook(folder, count):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in (HEADER, *rows(count)):
        sheet.append(row)
    book.save(folder / "corpus.xlsx")


def release(folder, count):
    """PHOENIX's layout, with a small array in place of each folder of frames."""
    for split in ("train", "test"):
        (folder / split).mkdir()
        lines = ["name|speaker|orth|translation"]
        for number, (name, own_split, *cells) in enumerate(rows(count)):
            if own_split == split:
                lines.append("|".join([name, *cells]))
                np.save(folder / split / name, np.full((2, 2), number))
        (folder / f"PHOENIX-2014-T.{split}.corpus.csv").write_text("\n".join(lines))


def pickled(folder, count):
    """With 8 kB of features a clip."""
    entries = [
        dict(
            zip(("name", *HEADER[1:]), row, strict=True),
            sign=np.arange(2048, dtype="f4").reshape(8, -1) + at % 999,
        )
        for at, row in enumerate(rows(count))
    ]
    with gzip.open(folder / "features.train", "wb", compresslevel=1) as file:
        pickle.dump(entries, file)


FORMS = {"CSV": table, "xlsx": workbook, "release": release, "pickle": pickled}


def main():
    print(machine())
    for name in FORMS:
        for count in (ROWS, 10 * ROWS):
            with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as store:
                # In a process of its own, since a child's peak memory starts at its parent's.
                run(sys.executable, __file__, name, folder, count)
                checked = signtok("check", folder, "--quick", SIGNTOK_CACHE=store)
            print(
                f"{name}, {checked.json['clips']} rows: CPU {checked.cpu:.1f} s, {checked.peak_mb:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        FORMS[sys.argv[1]](Path(sys.argv[2]), int(sys.argv[3]))
    else:
        main()
