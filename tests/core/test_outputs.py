"""No file is replaced unasked, no input ever, and a failure leaves the old or the new whole."""

import errno
import itertools
import json
import os
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from support import QUICK, write_table

import signtok
from signtok import SigntokError
from signtok.handshape.network import HandshapeNetwork
from signtok.tracking.tracker import Tracker

MINE = b"weeks of work"
BRIEF = QUICK | {"training.steps": 2}
STORED = Path(__file__).parents[1] / "stored/f66d446"


@pytest.fixture
def here(tmp_path, monkeypatch, drawn_video, video_model):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(video_model, "model")
    for name in ("a.mp4", "b.mp4"):
        shutil.copy(drawn_video, name)
    write_table(Path("c.csv"), [{"id": "a", "video": "a.mp4", "text": "the cat"}])


WRITERS = {
    "talk.eaf": "translate model a.mp4 -o talk.eaf",
    "talk.srt": "translate model a.mp4 -o talk.srt",
    "talk.txt": "translate model a.mp4 -o talk.txt",
    "talk.json": "translate model a.mp4 -o talk.json --json",
    "out/b.vtt": "translate model a.mp4 b.mp4 -o out --format vtt",
    "out/b.pose": "track a.mp4 b.mp4 -o out",
    "out/a.overlay.mp4": "track a.mp4 -o out --overlay",
    "out/a.npy": "tokenize c.csv --export out",
    "report.html": "evaluate model c.csv --split train --report report.html",
    "out/mistakes.png": "handshape evaluate network hands -o out",
}


@pytest.mark.parametrize(("name", "words"), WRITERS.items(), ids=WRITERS)
def test_a_file_is_replaced_only_when_asked_and_that_is_checked_first(here, command, name, words, tmp_path):
    for folder in ("network", "hands"):
        shutil.copytree(STORED / folder, folder)
    Path("out").mkdir()
    Path(name).write_bytes(MINE)
    Path(name).chmod(0o600)
    mode = Path(name).stat().st_mode
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SIGNTOK_CACHE", str(tmp_path / "store"))
        patch.delattr(Tracker, "track")
        assert f"{Path(name)} exists" in command(*words.split())[0]
    assert [path.read_bytes() for path in {Path(name), *Path("out").iterdir()}] == [MINE]

    assert command(*words.split(), "--overwrite")[0] == 0
    assert Path(name).read_bytes() != MINE
    assert Path(name).stat().st_mode == mode


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("a.mp4", "translate model -o a.mp4 b.mp4"),  # As "-o *.mp4" without the output's name.
        ("video", "translate model video -o sub/../video"),
        ("video", "translate model link -o video"),
        ("cuts.srt", "translate model a.mp4 --cuts cuts.srt -o cuts.srt"),
        ("model/model.json", "translate model a.mp4 --json -o model/model.json"),
        ("a.overlay.mp4", "track a.mp4 a.overlay.mp4 --overlay -o ."),
        ("x.npy", "tokenize arrays.csv --export ."),
        ("c.html", "evaluate model c.html --split train --report c.html"),
        ("model/weights.safetensors", "train c.csv --from model -o model"),
    ],
)
def test_an_input_is_never_replaced(here, command, name, words):
    Path("sub").mkdir()
    Path("link").symlink_to("video")
    for source, copy in (("a.mp4", "video"), ("a.mp4", "a.overlay.mp4"), ("c.csv", "c.html")):
        shutil.copy(source, copy)
    Path("cuts.srt").write_text("1\n00:00:00,000 --> 00:00:00,800\nmine\n")
    np.save("x.npy", np.full((3, 2), 0.1))
    write_table(Path("arrays.csv"), [{"id": "x", "features": "x.npy"}])
    before = Path(name).read_bytes()
    status = command(*words.split(), "--overwrite")[0]
    assert "would be lost" in status or "no name for text" in status
    assert Path(name).read_bytes() == before


def test_a_file_that_appears_during_the_work_is_spared(here, monkeypatch):
    translate = signtok.Model.translate_tokens

    def saving_meanwhile(*arguments):
        Path("talk.eaf").write_bytes(MINE)
        return translate(*arguments)

    monkeypatch.setattr(signtok.Model, "translate_tokens", saving_meanwhile)
    with pytest.raises(SigntokError, match=r"talk\.eaf exists"):
        signtok.translate("model", "a.mp4", out="talk.eaf")
    assert Path("talk.eaf").read_bytes() == MINE


def test_an_output_that_cannot_be_made_is_refused_first(here, command, empty_store, monkeypatch):
    monkeypatch.delattr(Tracker, "track")
    assert "c.csv is a file" in command("translate", "model", "a.mp4", "-o", "c.csv/talk.srt")[0]
    assert "not a file" in command("translate", "model", "a.mp4", "-o", os.devnull, "--overwrite")[0]


def test_an_unfinished_run_does_not_make_its_folder_signtoks(toy, tmp_path):
    (tmp_path / "signtok-checkpoints").mkdir()
    (tmp_path / "curves.png").write_bytes(MINE)
    with pytest.raises(SigntokError, match=r"curves\.png exists"):
        signtok.train(toy, tmp_path, settings=BRIEF)


def states_while(work, folder, copies):
    """A copy of the folder as a kill would leave it, before each rename or removal in it."""
    states = []

    def copying_first(change):
        def call(path, *arguments, **options):
            if Path(path).is_relative_to(folder):
                states.append(shutil.copytree(folder, copies / str(len(states))))
            return change(path, *arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "unlink", "rmdir"):
            patch.setattr(os, name, copying_first(getattr(os, name)))
        work()
    return [*states, folder]


def test_a_kill_at_any_moment_leaves_the_old_model_or_the_new(toy, toy_model, tmp_path):
    def retrain(folder):
        signtok.train(
            toy, folder, settings=BRIEF | {"translator.width": 32, "text.unit": "char"}, overwrite=True
        )

    def reading(folder):
        return signtok.load(folder).translate("RAIN SUN FOG")

    out = shutil.copytree(toy_model, tmp_path / "model")
    (out / "notes.txt").write_bytes(MINE)
    states = states_while(lambda: retrain(out), out, tmp_path)
    readings = [reading for reading, _ in itertools.groupby(map(reading, states))]
    assert readings == [reading(toy_model), reading(out)]

    halfway = [state for state in states if not (state / "model.json").exists()][1]
    retrain(halfway)
    assert sorted(path.name for path in halfway.iterdir()) == sorted(path.name for path in out.iterdir())
    assert (halfway / "notes.txt").read_bytes() == MINE


def test_a_kill_at_any_moment_leaves_a_hand_shape_network_that_opens(tmp_path):
    out = shutil.copytree(STORED / "network", tmp_path / "network")
    settings = {"size": 32, "training.steps": 1}
    states = states_while(
        lambda: signtok.handshape_train(STORED / "hands", out, settings=settings, overwrite=True),
        out,
        tmp_path,
    )
    names = (HandshapeNetwork.load(state).backbone.name for state in states)
    assert [name for name, _ in itertools.groupby(names)] == ["test_resnet", "tracker"]


def test_a_full_disk_spares_the_old_model_and_the_same_command_goes_on(toy, toy_model, tmp_path, monkeypatch):
    def files():
        return {path.name: path.read_bytes() for path in out.iterdir() if path.is_file()}

    def full(path, text, **options):
        if '"fingerprint"' in text:  # The last file.
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, text, **options)

    out, write = shutil.copytree(toy_model, tmp_path / "model"), Path.write_text
    before = files()
    with monkeypatch.context() as patch, pytest.raises(OSError, match="disk is full"):
        patch.setattr(Path, "write_text", full)
        signtok.train(toy, out, settings=BRIEF, overwrite=True)
    assert files() == before
    assert signtok.train(toy, out, settings=BRIEF, overwrite=True)["resumed_from_step"] == 2


def test_training_goes_on_where_windows_refuses_to_replace_an_open_file(toy, tmp_path, monkeypatch):
    """The progress file is never free. Each other file is busy once, as under a virus scanner."""
    replace, refused = os.replace, set()

    def as_on_windows(new, path):
        if str(path).endswith("status.json") or path not in refused:
            refused.add(path)
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(new, path)

    monkeypatch.setattr(os, "replace", as_on_windows)
    monkeypatch.setattr(time, "sleep", lambda _: None)
    signtok.train(toy, tmp_path, settings=BRIEF)
    assert json.loads((tmp_path / "curves.json").read_bytes())[0][-1]["step"] == 2
