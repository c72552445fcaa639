"""Train on stored arrays the size of PHOENIX: private memory, and the share of time spent on reading them.

    python benchmarks/large_arrays.py symbols.csv

The table gives the sentences, and its `handshapes` column each clip's length. Needs Linux and 8 GB of disk.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from measure import machine, signtok, write_corpus

from signtok.config.settings import Settings
from signtok.corpora import read_corpus
from signtok.encoders.batch import Batch
from signtok.trainer.loop import Trainer
from signtok.training.data import prepare_data
from signtok.training.translation_task import TranslationTask

WIDTH = 2048


def write_arrays(table, out):
    pool, rows = np.random.default_rng(0).random((4000, WIDTH), np.float32).astype(np.float16), []
    for number, clip in enumerate(read_corpus(table)):
        array = pool[number % 3000 :][: len(clip.columns["handshapes"].split())].copy()
        array[0, :2] = divmod(number, 1000)  # The store would keep equal arrays only once.
        np.save(out / f"{number}.npy", array)
        rows.append({"features": f"{number}.npy", "text": clip.text, "split": clip.split})
    return write_corpus(out / "corpus.csv", rows)


def private_bytes(session):
    """Of all the processes of a session together. Mapped files do not count, as the kernel can drop them."""
    total = 0
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError, TypeError):
            if os.getsid(int(status.parent.name)) == session:
                total += 1024 * int(re.search(r"RssAnon:\s+(\d+)", status.read_text())[1])
    return total


def data_shares(corpus, steps=30):
    """Of a step's time: reading its clips into a batch, and that with augmenting them."""
    torch.set_num_threads(1)
    data = prepare_data(corpus, Settings())
    task, rng = TranslationTask.of(data, Settings()), np.random.default_rng(0)
    trainer, batches = Trainer(task), task.batches(rng)

    def read(batch):
        Batch.collate([task.source.parts(data.train[index].tokens) for index in batch])

    seconds = []
    works = (
        trainer.step,
        read,
        (lambda batch: task.collate(batch, rng, trainer.device)),
    )
    for number, work in enumerate(works):
        began = time.perf_counter()
        for batch in batches[number * steps :][:steps]:
            work(batch)
        seconds.append(time.perf_counter() - began)
    return seconds[1] / seconds[0], seconds[2] / seconds[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=Path)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        os.environ["SIGNTOK_CACHE"] = str(out / "store")
        corpus = write_arrays(args.table, out)
        stored = signtok("tokenize", corpus)
        print(f"{machine()}; {stored.json['clips']} clips, {stored.json['tokens']} tokens")
        command = [sys.executable, "-m", "signtok", "train", corpus, "-o", out / "model", "--minutes", "0.7"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True) as run:
            peak = 0
            while run.poll() is None:
                peak = max(peak, private_bytes(run.pid))
                time.sleep(0.3)
        print(f"Status {run.returncode}; at most {peak / 1e9:.2f} GB of private memory in all its processes")
        print("Reading takes {:.1%} of a step, and {:.1%} with augmenting".format(*data_shares(corpus)))


if __name__ == "__main__":
    main()
