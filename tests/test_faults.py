"""Damage, a full disk, a crash and a second run lose nothing that was done."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from support import QUICK, write_table

import signtok
from signtok.config.settings import TokenizerSettings
from signtok.core.records import Clip
from signtok.parallel.workers import map_clips
from signtok.store import Store
from signtok.tokenizers.caching import ready_tokens, tokenize_clip
from signtok.tokenizers.features import Features

FEATURES = Features(TokenizerSettings(kind="features"))


@pytest.fixture
def arrays(tmp_path, empty_store):
    for number in range(20):
        np.save(tmp_path / f"{number}.npy", np.full((10 + number, 50), number))
    return write_table(tmp_path / "c.csv", [{"id": n, "features": f"{n}.npy"} for n in range(20)])


def stored(store, pattern="tokens/*/*"):
    return sorted(store.glob(f"*/{pattern}"))


@pytest.mark.parametrize("place", [30, 500, -30], ids=["header", "values", "facts"])
def test_a_damaged_entry_is_made_again(arrays, empty_store, place):
    signtok.tokenize(arrays.with_name("7.npy"))
    (entry,) = stored(empty_store)
    sound = entry.read_bytes()
    entry.write_bytes(sound[:place] + bytes([sound[place] ^ 1]) + sound[place + 1 :])
    assert (signtok.tokenize(arrays.with_name("7.npy")).values == 7).all()
    assert entry.read_bytes() == sound


def test_two_runs_share_a_store(arrays, empty_store, tmp_path):
    commands = [
        [sys.executable, "-m", "signtok", "tokenize", arrays, "--export", tmp_path / out] for out in "ab"
    ]
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    assert [run.wait() for run in runs] == [0, 0]
    assert all((np.load(tmp_path / out / f"{n}.npy") == n).all() for out in "ab" for n in range(20))
    assert len(stored(empty_store)) == 20


def test_a_full_disk_is_named_and_keeps_what_was_done(arrays, empty_store, command):
    resource = pytest.importorskip("resource")
    signtok.tokenize(arrays.with_name("0.npy"))
    before, usual = stored(empty_store), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, usual[1]))
    try:
        status = command("tokenize", arrays)[0]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert status.startswith(f"Error: {empty_store}") and "The disk is full" in status
    assert stored(empty_store) == before
    assert command("tokenize", arrays)[0] == 0


def test_a_crashed_worker_leaves_the_finished_clips(arrays, empty_store, monkeypatch):
    def work(clip):
        return os._exit(1) if clip.id == "19" else tokenize_clip(FEATURES, clip, Store())

    monkeypatch.setenv("SIGNTOK_WORKERS", "2")
    clips = [Clip(id=str(n), features=arrays.with_name(f"{n}.npy")) for n in range(20)]
    with pytest.raises(signtok.SigntokError, match=r"worker process died.*same command"):
        map_clips(work, clips, [100.0 - n for n in range(20)], "Tokenizing")
    # The other worker may have been in the middle of one.
    assert sum(ready_tokens(FEATURES, clip, Store()) is not None for clip in clips) >= 18


def test_a_nan_loss_is_named_and_spares_the_model_that_was_there(toy, toy_model, tmp_path):
    files = {path.name: path.read_bytes() for path in toy_model.iterdir()}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(signtok.SigntokError, match=r"not a number at step \d+.*learning_rate"):
        signtok.train(
            toy,
            tmp_path,
            overwrite=True,
            settings=QUICK | {"training.learning_rate": 1e30, "training.steps": 20},
        )
    assert {name: (tmp_path / name).read_bytes() for name in files} == files


@pytest.mark.parametrize("unit", ["word", "char", "subword"])
def test_chinese_turkish_and_arabic_survive_training_and_scoring(tmp_path, command, unit):
    sentences = {"A": "他今年四岁。", "B": "İyi ışık, dağ.", "C": "كيفَ حالك؟"}
    rows = [
        {"id": at, "gloss": gloss, "text": sentences[gloss], "split": "test" if at < 3 else "train"}
        for at, gloss in enumerate("ABC" * 4)
    ]
    corpus = write_table(tmp_path / "c.csv", rows)
    corpus.write_bytes(corpus.read_text("utf-8").replace("ğ", "g\u0306").encode("utf-16"))
    signtok.train(corpus, tmp_path / "model", settings=QUICK | {"training.steps": 150, "text.unit": unit})
    scores = json.loads(command("evaluate", tmp_path / "model", corpus, "--json")[1])
    assert [one["hypothesis"] for one in scores["translations"]] == list(sentences.values())
    rescored = signtok.score(write_table(tmp_path / "h.csv", scores["translations"]), corpus)
    assert (rescored["exact"], rescored["cer"], rescored["chrf"]) == (100, 0, 100)
