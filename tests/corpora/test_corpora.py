import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import write, write_workbook
from support import numbered_frames, write_table

from signtok import SigntokError
from signtok.core.problems import Problems
from signtok.corpora import CorpusSource, read_corpus
from signtok.corpora.corpus import validate_corpus
from signtok.corpora.header import tidy
from signtok.media import write_video

CLEAN = 'id,video,text,split,start\n007,v/a.mp4,"Grüße, NA",dev,62.5\n2,v/b.mp4,null,train,\n'


def essentials(path):
    return [(clip.id, clip.video, clip.text, clip.split, clip.start) for clip in read_corpus(path)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("ü", "u\u0308").encode(),
        CLEAN.replace("v/", "v\\").replace("dev", "Val").replace("62.5", "00:01:02.5").encode(),
        ("My videos\n\n" + CLEAN.replace("id,video,text", " ID ,Video,TEXT") + ",,,,\n\n").encode(),
        "sep=;\nid;video;text;split;start\n007;v/a.mp4;Grüße, NA;dev;62,5\n2;v/b.mp4;null;train\n".encode(),
        "id\tvideo\ttext\tsplit\tstart\n007\tv/a.mp4\tGrüße, NA\tdev\t62.5\n"
        "2\tv/b.mp4\tnull\ttrain\t\n".encode(),
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    (tmp_path / "c.csv").write_bytes(content)
    assert essentials(tmp_path / "c.csv") == [
        ("007", tmp_path / "v/a.mp4", "Grüße, NA", "dev", 62.5),
        ("2", tmp_path / "v/b.mp4", "null", "train", None),
    ]


@pytest.mark.parametrize(
    "start", [62.5, "62,5", datetime.time(0, 1, 2, 500_000), datetime.timedelta(seconds=62.5)]
)
def test_a_workbook_equals_the_clean_table(tmp_path, start):
    def show_zeros(book):
        book["clips"]["B4"].number_format = "000"

    rows = [
        ["My videos"],
        [],
        [None, "ID", "Video", "Text", "Split", "Start"],
        [None, 7, "v\\a.mp4", "Grüße, NA", "dev", start, None, "a note"],
        [None, 2.0, "v/b.mp4", "null", "train"],
    ]
    workbook = write_workbook(tmp_path / "c.xlsx", show_zeros, notes=[["text", "by Ana"]], clips=rows)
    assert essentials(workbook) == essentials(write(tmp_path / "c.csv", CLEAN))
    assert read_corpus(workbook)[1].origin.endswith("c.xlsx, row 5")


def test_every_sheet_of_clips_is_read(tmp_path):
    sheets = {name: [["video", "text"], [f"{name}.mp4", "hi"]] for name in ("Train", "Val")}
    clips = read_corpus(write_workbook(tmp_path / "c.xlsx", **sheets))
    assert [(clip.id, clip.split) for clip in clips] == [("Train.mp4", "train"), ("Val.mp4", "dev")]


def test_a_table_takes_the_options_of_its_source(tmp_path):
    video, table = tmp_path / "far/v/b.mp4", write(tmp_path / "c.csv", CLEAN)
    video.parent.mkdir(parents=True)
    write_video(video, numbered_frames(3), 25)
    (clip,) = read_corpus(CorpusSource(table, partial=True, media=tmp_path / "far", rate=30))
    assert (clip.video, clip.rate) == (video, 30)
    with pytest.raises(SigntokError, match="from 1 to 240"):
        CorpusSource(table, rate=1000)


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1).filter(tidy))
def test_any_sentence_survives(tmp_path_factory, sentence):
    path = write_table(tmp_path_factory.getbasetemp() / "any.csv", [{"id": "1", "text": sentence}])
    assert read_corpus(path)[0].text == tidy(sentence)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("video,sentence\na.mp4,hi\n", r"no 'text' column \(its columns: video, sentence\)"),
        ("video,text\n", "no rows"),
        ("", "is empty"),
        ("video,text,text\na.mp4,a,b\n", "two columns named 'text'"),
        ("video,text\na.mp4,hello, you\n", "row 2 has 3 cells for 2 columns"),
        ('video,text\na.mp4,"hello\nb.mp4,you\n', "row 2: cannot split"),
        ("video,text\na.mp4,hi\n\nb.mp4,\n", "row 4: 'text' is empty"),
        ("id,text\n1,a\n1,b\n", "row 3: '1' is already in row 2"),
        ("video,text,start\na.mp4,hi,soon\n", "row 2: 'soon' is not a time"),
        ("video,text,start\na.mp4,hi,nan\n", "row 2: 'nan' is not a time"),
        ("video,text,start,end\na.mp4,hi,2,1\n", "row 2: 'end' .* is not after"),
        ("video,text,box\na.mp4,hi,1 2 3\n", "row 2: '1 2 3' is not a box"),
        ("video,text,split\na.mp4,hi,train\nb.mp4,ho,\n", "row 3: 'split' is empty"),
    ],
)
def test_faults_name_the_place(tmp_path, content, message):
    (tmp_path / "c.csv").write_text(content)
    with pytest.raises(SigntokError, match=rf"c\.csv.*{message}"):
        read_corpus(tmp_path / "c.csv")


def test_partial_keeps_what_is_good_and_names_the_rest(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((2, 2)))
    write(tmp_path / "b.npy", "")
    rows = [
        "1,a.npy,good,",
        "2,b.npy,broken,",
        "7,a.npy,,",
        "3,a.npy,hi,soon",
        "4,a.npy,too,many,cells",
        "1,a.npy,again,",
    ]
    table = write(tmp_path / "c.csv", "\n".join(["id,features,text,end", *rows, "6,gone.npy,hi,"]))
    problems = Problems()
    clips = validate_corpus(CorpusSource(table, partial=True), "text", problems)
    assert [clip.text for clip in clips] == ["good"]
    assert {problem.level for problem in problems} == {"warning"}
    said = "\n".join(map(str, problems))
    assert all(f"row {number}" in said for number in range(3, 8))
    assert "No file was found for 6." in said


def test_partial_needs_one_good_clip(tmp_path):
    table = write(tmp_path / "c.csv", "gloss,text\nA,\n")
    with pytest.raises(SigntokError, match="row 2: 'text' is empty"):
        read_corpus(CorpusSource(table, partial=True))


def test_partial_leaves_out_a_video_that_does_not_open(tmp_path):
    write(tmp_path / "broken.mp4", "<html>")
    write_video(tmp_path / "a.mp4", numbered_frames(3), 25)
    table = write(tmp_path / "c.csv", "video,text\nbroken.mp4,one\na.mp4,two\n")
    assert [clip.text for clip in read_corpus(CorpusSource(table, partial=True))] == ["two"]


def test_a_quotation_in_a_tsv_swallows_no_rows(tmp_path):
    texts = ['"I am tired.', "I will go home.", 'Goodbye."', '"Why?" he asked.']
    table = write(tmp_path / "c.tsv", "gloss\ttext\n" + "".join(f"A\t{text}\n" for text in texts))
    assert [clip.text for clip in read_corpus(table)] == texts


def test_a_quotation_in_a_csv_is_named_and_the_other_rows_are_kept(tmp_path):
    table = write(tmp_path / "c.csv", 'gloss,text\nA,"I am tired.\nB,I go.\nC,Goodbye."\n')
    with pytest.raises(SigntokError, match="row 2: cannot split"):
        read_corpus(table)
    clips = validate_corpus(CorpusSource(table, partial=True), "text", Problems())
    assert [clip.text for clip in clips] == ["I go.", 'Goodbye."']


@pytest.mark.parametrize("separator", ",;\t")
def test_a_cell_may_have_several_lines(tmp_path, separator):
    content = 'text|gloss\n"Yes,\nwell, ""no""\n\nthen"|A\nBye.|B\n'.replace("|", separator)
    one, two = read_corpus(write(tmp_path / "c.csv", content))
    assert (one.text, two.origin[-5:]) == ('Yes, well, "no" then', "row 3")


@pytest.mark.parametrize("error", ["#N/A", "#REF!", "#NV", "Err:502"])
def test_an_error_cell_is_an_error_where_it_is_read(tmp_path, error):
    rows = [["gloss", "text", "notes"], ["#WHAT?", "What?", error], ["A", error, ""]]
    saved = write(tmp_path / "c.csv", "\n".join(map(",".join, rows)))
    for table in (write_workbook(tmp_path / "c.xlsx", clips=rows), saved):
        with pytest.raises(SigntokError, match=rf"^[^\n]*row 3: 'text' is {error}"):
            read_corpus(table)
