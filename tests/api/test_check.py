import json

import numpy as np
from samples import write
from support import numbered_frames, write_table

from signtok.api.check import check
from signtok.media import write_video
from signtok.tracking.tracker import Tracker


def found(report, level):
    return {
        (problem["where"].rpartition(", ")[2], problem["message"])
        for problem in report["problems"]
        if problem["level"] == level
    }


def assert_exactly(problems, expected):
    assert sorted(row for row, _ in problems) == sorted(row for row, _ in expected)
    for row, part in expected:
        assert any(part in message for where, message in problems if where == row), (row, part)


def test_every_problem_is_reported_at_once(drawn, tmp_path, command):
    videos = drawn.parent / "videos"
    write(tmp_path / "broken.mp4", "not a video")
    write(tmp_path / "copy.mp4", (videos / "train-000.mp4").read_bytes())
    write_video(tmp_path / "nobody.mp4", numbered_frames(5), 25)
    table = write(
        tmp_path / "c.csv",
        "id,video,text,split,signer,end\n"
        f"a,{videos}/train-000.mp4,Rain.,train,Ana,\n"
        "b,gone.mp4,one,train,,\n"
        "c,broken.mp4,two,train,,\n"
        f"d,{videos}/train-001.mp4,three,train,,99\n"
        f"a,{videos}/train-002.mp4,four,train,,\n"
        "e,copy.mp4,rain,test,ana,\n"
        "f,nobody.mp4,five,dev,,\n"
        "g,gone.mp4,six,train,,soon\n",
    )
    status, output, _ = command("check", table, "--json")
    report = json.loads(output)
    assert (status, report["clips"], report["splits"]) == (1, 7, {"train": 5, "test": 1, "dev": 1})
    errors = [
        ("row 3", "does not exist"),
        ("row 4", "not a readable video"),
        ("row 5", "runs to 99 s"),
        ("row 6", "already in row 2"),
        ("row 7", "same signing as the train clip in row 2"),
        ("row 9", "not a time"),
    ]
    assert_exactly(found(report, "error"), errors)
    warnings = [("row 7", "sentences are also in training"), ("row 7", "signers seen"), ("row 8", "only 0%")]
    assert_exactly(found(report, "warning"), warnings)


def test_warnings_alone_give_status_0_and_quick_tracks_nothing(
    drawn_video, tmp_path, command, empty_store, monkeypatch
):
    monkeypatch.delattr(Tracker, "track")
    parts = [("train", 0, 0.4), ("test", 0.4, 0.8)]
    rows = [
        {"video": drawn_video, "text": split, "split": split, "start": a, "end": b} for split, a, b in parts
    ]
    status, output, _ = command("check", write_table(tmp_path / "c.csv", rows), "--quick")
    assert status == 0
    assert "1 recordings have parts in two splits" in output
    assert output.endswith("2 clips (1 train, 1 test). Errors: 0. Warnings: 1.\n")


def test_arrays_of_another_width_or_with_nan(tmp_path):
    for name, array in zip(
        "abcd", [np.ones((2, 3)), np.ones((4, 3)), np.ones((2, 5)), [[np.nan]]], strict=True
    ):
        np.save(tmp_path / name, array)
    report = check(
        write_table(tmp_path / "c.csv", [{"features": f"{name}.npy", "text": name} for name in "abcd"])
    )
    assert_exactly(found(report, "error"), [("row 4", "5 values a step"), ("row 5", "NaN")])


def test_a_sound_corpus_has_no_problems(toy):
    assert check(toy) == {"clips": 120, "splits": {"test": 10, "dev": 10, "train": 100}, "problems": []}


def test_an_unreadable_corpus_is_a_problem_too(tmp_path, command):
    status, output, _ = command("check", tmp_path / "none.csv", "--json")
    assert status == 1
    assert "none.csv" in json.loads(output)["problems"][0]["message"]


def test_times_under_another_name_are_not_ignored_in_silence(tmp_path):
    report = check(write(tmp_path / "c.csv", "gloss,text,Start time\nA,a,1\n"))
    assert "'start time' is ignored" in report["problems"][0]["message"]
