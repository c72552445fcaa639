import csv
import json
import os
import subprocess
import sys

import av
import numpy as np
import pytest
from support import QUICK, frames_of, write_table

import signtok
from signtok.demo import draw_corpus
from signtok.media import write_video
from signtok.tracking.tracker import Tracker


def rows_of(corpus):
    with corpus.open(newline="") as file:
        return [row | {"video": corpus.parent / row["video"]} for row in csv.DictReader(file)]


def test_videos_are_learned_and_translated(drawn, video_model, command):
    rows = rows_of(drawn)[:10]
    status, output, _ = command("translate", video_model, *(row["video"] for row in rows), "--json")
    translations = json.loads(output)
    assert status == 0
    assert list(translations[0]) == [
        "input",
        "start",
        "end",
        "text",
        "confidence",
        "unsure",
        "doubt",
        "alternatives",
        "words",
    ]
    assert [one["text"] for one in translations] == [row["text"] for row in rows]
    assert translations[0]["end"] == len(frames_of(rows[0]["video"])) / 25


def test_default_settings_learn_to_read_new_sentences(tmp_path):
    corpus = draw_corpus(tmp_path, {"train": 60, "dev": 5, "test": 15})
    signtok.train(corpus, tmp_path / "model")
    scores = signtok.load(tmp_path / "model").evaluate(corpus)
    assert scores["count"] == 15
    assert scores["wer"] < 10 < 40 < scores["blind"]["wer"]


def test_a_clip_translates_the_same_alone_and_in_a_batch(drawn, video_model):
    model, videos = signtok.load(video_model), [row["video"] for row in rows_of(drawn)[-5:]]
    assert [one.text for one in model.translate_many(videos)] == [
        model.translate(video).text for video in videos
    ]


def test_a_left_handed_signer_is_understood(drawn, video_model, tmp_path):
    row = rows_of(drawn)[0]
    write_video(tmp_path / "left.mp4", [frame[:, ::-1] for frame in frames_of(row["video"])], 25)
    assert signtok.load(video_model).translate(tmp_path / "left.mp4").text == row["text"]


def test_no_signer_is_never_a_sentence(video_model, tmp_path, command):
    write_video(tmp_path / "wall.mp4", [np.full((120, 160, 3), 128, np.uint8)] * 20, 25)
    (translation,) = json.loads(command("translate", video_model, tmp_path / "wall.mp4", "--json")[1])
    assert (translation["text"], translation["confidence"]) == (None, 0)
    assert command("translate", video_model, tmp_path / "wall.mp4")[1] == "[no signer found]\n"

    corpus = write_table(tmp_path / "c.csv", [{"video": "wall.mp4", "text": "the cat"}])
    scores = signtok.load(video_model).evaluate(corpus)
    assert (scores["count"], scores["no_signer"], scores["wer"]) == (1, 1, 100)


def test_a_second_train_decodes_no_video(drawn, video_model, tmp_path, monkeypatch):
    monkeypatch.setattr(av, "open", lambda *_, **__: pytest.fail("opened a video"))
    assert signtok.train(drawn, tmp_path, settings=QUICK | {"training.epochs": 1})["count"] == 2


def test_all_bad_files_are_named_before_any_work(drawn_video, tmp_path, command, empty_store, monkeypatch):
    monkeypatch.setattr(Tracker, "track", lambda *_: pytest.fail("started to track"))
    (tmp_path / "broken.mp4").write_text("no video")
    rows = [
        {"video": video, "text": "hi", "split": "train"} for video in (drawn_video, "gone.mp4", "broken.mp4")
    ]
    status, output, _ = command("train", write_table(tmp_path / "c.csv", rows), "-o", tmp_path / "model")
    assert f"c.csv, row 3: {tmp_path / 'gone.mp4'} does not exist. Correct the 'video' column" in status
    assert f"c.csv, row 4: {tmp_path / 'broken.mp4'} is not a readable video" in status
    assert output == ""
    assert not (tmp_path / "model").exists()


def test_a_bad_test_clip_shows_before_training(drawn, tmp_path):
    rows = rows_of(drawn)
    rows[-1]["video"] = "gone.mp4"
    with pytest.raises(signtok.SigntokError, match=r"row 16: .*gone\.mp4 does not exist"):
        signtok.train(write_table(tmp_path / "c.csv", rows), tmp_path / "model")


def test_a_missing_column_is_named(tmp_path, command):
    corpus = write_table(tmp_path / "c.csv", [{"file": "a.mp4", "text": "hi"}])
    assert "Name the signing's column 'video'" in command("train", corpus, "-o", tmp_path / "model")[0]


def test_evaluate_shows_the_blind_guess(toy, toy_model, command):
    status, output, _ = command("evaluate", toy_model, toy, "--split", "val", "--convention", "nslt")
    assert status == 0
    assert "Blind ignores the signing" in output
    assert "10 clips. nslt" in output


def test_the_cache_commands(drawn_video, empty_store, tmp_path, command):
    corpus = write_table(tmp_path / "c.csv", [{"video": drawn_video}])
    assert json.loads(command("tokenize", corpus, "--json")[1])["clips"] == 1
    assert json.loads(command("cache", "info", "--json")[1])["tokens"] == 1
    assert json.loads(command("cache", "clear", "--json")[1])["tokens"] == 0
    assert json.loads(command("cache", "fetch", "--json")[1])["has_weights"]


def test_the_demo_spares_a_folder_with_other_files(tmp_path, command):
    (tmp_path / "corpus.csv").write_text("mine")
    assert "holds other files" in command("demo", "-o", tmp_path)[0]
    assert (tmp_path / "corpus.csv").read_text() == "mine"


def test_help_imports_nothing_heavy():
    script = "import sys, signtok.cli; print(sorted({'torch', 'numpy', 'av'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


WATCHER = """
import os, sys

def watch(event, arguments):
    reaches_out = event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname")
    if reaches_out or (event == "subprocess.Popen" and "pip" in arguments[1]):
        with open(os.environ["WATCH_LOG"], "a") as log:
            log.write(f"{event}\\n")
        raise OSError("no network")

sys.addaudithook(watch)
"""


def test_a_run_with_the_weights_at_hand_opens_no_connection(drawn, video_model, tmp_path):
    """The watcher loads into every Python process of the run, workers included, and blocks what it logs."""
    (tmp_path / "sitecustomize.py").write_text(WATCHER)
    log = tmp_path / "log"
    environment = {name: value for name, value in os.environ.items() if name != "CI"}  # CI mutes telemetry.
    environment |= {
        "PYTHONPATH": str(tmp_path),
        "WATCH_LOG": str(log),
        "SIGNTOK_CACHE": str(tmp_path / "store"),
    }

    def run(*arguments):
        return subprocess.run(
            [sys.executable, *map(str, arguments)], env=environment, capture_output=True
        ).returncode

    assert run("-m", "signtok", "train", drawn, "-o", tmp_path / "model", "--set", "training.epochs=1") == 0
    assert run("-m", "signtok", "evaluate", tmp_path / "model", drawn) == 0
    assert not log.exists()

    assert run("-c", "import socket; socket.getaddrinfo('localhost', 0)") != 0
    assert log.read_text() == "socket.getaddrinfo\n"
