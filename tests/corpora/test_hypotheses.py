import numpy as np
import pytest
from fuzzing import assert_never_crashes
from samples import write

import signtok
from signtok import SigntokError
from signtok.corpora import CorpusSource, read_corpus, read_hypotheses


@pytest.fixture
def corpus(tmp_path):
    return write(tmp_path / "c.csv", "id,gloss,text\nz,A,one\nb,B,two\nm,C,three\n")


@pytest.mark.parametrize("end", ["", "\n", "\r\n\r\n"])
def test_one_sentence_a_line(corpus, end):
    lines = write(corpus.with_name("h.txt"), f'"Well, yes\n\nfar\u2028away{end}')
    assert read_hypotheses(lines, read_corpus(corpus), "all") == ['"Well, yes', "", "far away"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("one\ntwo\n", "2 lines for the 3 clips"),
        ("one\n\ntwo\nthree\n", "4 lines for the 3 clips"),
        ("z\tone\nb\ttwo\nm\tthree\n", "no header, and its lines start with the clips' ids"),
        ("id\thypothesis\nz\tone\nb\t#N/A\nm\tthree\n", "row 3: 'hypothesis' is #N/A"),
    ],
)
def test_what_would_be_misaligned_is_refused(corpus, content, message):
    with pytest.raises(SigntokError, match=message):
        signtok.score(write(corpus.with_name("h.tsv"), content), corpus)


def test_lines_keep_their_clips_when_some_are_left_out(tmp_path):
    for name, value in {"a": 1, "copy": 1, "c": 2, "d": 3}.items():
        np.save(tmp_path / name, value * np.eye(3))
    rows = [f"{name}.npy,{name},test" for name in ("copy", "c", "gone", "d")]
    corpus = write(tmp_path / "c.csv", "\n".join(["features,text,split", "a.npy,a,train", *rows]))
    for lines in ("x\nc\nx\nd\n", "x\nc\nd\n"):
        scores = signtok.score(write(tmp_path / "h.txt", lines), CorpusSource(corpus, partial=True))
        assert (scores["exact"], scores["seen_in_training"]) == (100, 1)


def test_damaged_lines_never_crash(corpus):
    clips = read_corpus(corpus)
    lines = write(corpus.with_name("h.txt"), "Grüße\n\nthree\n")
    assert_never_crashes(lines, lambda path: read_hypotheses(path, clips, "all"))
