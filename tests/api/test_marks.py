"""What signtok wrote comes back as a corpus. Its marks must not be learned."""

import shutil
from pathlib import Path

import pytest
from support import toy_rows, write_table

import signtok
from signtok.corpora import read_corpus


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_mark_of_doubt_never_becomes_a_word(toy_model, command):
    rows = [
        row | {"text": f"{mark} {row['text']}"}
        for row, mark in zip(toy_rows()[20:], ["[?]", "［？］", "", "[ ? ]"], strict=False)
    ]
    status, _, messages = command(
        "train",
        write_table(Path("c.csv"), rows),
        "--from",
        toy_model,
        "-o",
        "tuned",
        "--set",
        "training.steps=1",
    )
    assert (status, "c.csv, row 2: 3 sentences carry the mark" in messages) == (0, True)
    assert signtok.load("tuned").ensemble.vocabulary == signtok.load(toy_model).ensemble.vocabulary


def test_subtitles_that_signtok_wrote_read_back_without_its_marks(drawn_video):
    shutil.copy(drawn_video, "talk.mp4")
    cues = ["[?] the cat", "[no signer found]"]
    Path("talk.srt").write_text(
        "".join(f"00:00:0{at},000 --> 00:00:0{at},900\n{text}\n\n" for at, text in enumerate(cues))
    )
    assert [clip.text for clip in read_corpus("talk.srt")] == ["the cat"]


def test_a_model_that_learned_the_mark_is_unsure_where_it_writes_it(toy_model):
    words = shutil.copytree(toy_model, Path("model")) / "vocabulary.json"
    words.write_text(words.read_text().replace('"fog"', '"[?]"'))
    found = signtok.load("model").translate("RAIN SUN FOG")
    assert (found.text, found.unsure) == ("sun rain", True)
