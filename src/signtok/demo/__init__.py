"""A drawn corpus, trained on and scored by the same code as any other."""

import csv
import itertools
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from signtok.api.models import load, train
from signtok.core import SigntokError, atomic_write, log
from signtok.demo.drawing import FPS, perform
from signtok.demo.language import Sentence, all_sentences
from signtok.media import write_video
from signtok.parallel.workers import core_count, run_jobs

SPLITS = {"train": 240, "dev": 30, "test": 50}
MARKER = "README.txt"
NOTE = "Made by 'signtok demo'. The videos are drawn, and the sign language is made up.\n"


def run_demo(out: Path) -> dict[str, Any]:
    """Returns the test scores."""
    is_ours = (out / MARKER).is_file() and (out / MARKER).read_bytes().strip() == NOTE.strip().encode()
    if out.exists() and not is_ours and any(out.iterdir()):
        raise SigntokError(f"{out} holds other files. Give -o a new or empty folder.")
    log.info("Drawing %d clips of a made-up sign language into %s", sum(SPLITS.values()), out)
    corpus = draw_corpus(out, SPLITS)
    train(corpus, out / "model", overwrite=True)
    return load(out / "model").evaluate(corpus)


def draw_corpus(out: Path, splits: dict[str, int]) -> Path:
    """No sentence appears twice, so dev and test hold only unseen ones."""
    with atomic_write(out / MARKER, overwrite=True) as scratch:
        scratch.write_text(NOTE, encoding="utf-8")
    sentences = all_sentences()
    order = np.random.default_rng(0).permutation(len(sentences))
    names = list(itertools.chain.from_iterable([split] * count for split, count in splits.items()))
    clips = [(number, f"{split}-{number:03}", sentences[order[number]]) for number, split in enumerate(names)]
    list(run_jobs(partial(_draw_clip, out), clips, core_count(), "threads"))
    with (
        atomic_write(out / "corpus.csv", overwrite=True) as scratch,
        scratch.open("w", newline="", encoding="utf-8") as table,
    ):
        rows = [
            (name, f"videos/{name}.mp4", sentence.text, names[number]) for number, name, sentence in clips
        ]
        csv.writer(table).writerows([("id", "video", "text", "split"), *rows])
    return out / "corpus.csv"


def _draw_clip(out: Path, clip: tuple[int, str, Sentence]) -> None:
    seed, name, sentence = clip
    frames = perform(sentence.signs, np.random.default_rng(seed))
    write_video(out / "videos" / f"{name}.mp4", frames, FPS, overwrite=True)
