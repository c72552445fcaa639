"""Label files as they are published."""

import json
import os

import pytest
from fuzzing import assert_never_crashes
from samples import write, write_workbook
from support import numbered_frames

from signtok import SigntokError
from signtok.cli.options import CorpusOptions
from signtok.corpora import CorpusSource, read_corpus
from signtok.corpora.images import read_images
from signtok.corpora.json_records import MAX_JSON_BYTES, MAX_JSON_VALUES
from signtok.media import write_video

URL = "https://www.youtube.com/watch?v=abcdefghijk"
WLASL = {"video_id": "007", "fps": 25, "frame_start": 51, "frame_end": 75, "split": "val", "url": URL}
MSASL = {"text": "dog", "start_time": 2.0, "end_time": 3.0, "signer_id": 4, "file": "A dog", "url": URL}


def read(path, *columns, **options):
    return read_corpus(CorpusOptions(columns=columns, **options).of(path))


def touch(folder, *names):
    return [write(folder / name, "") for name in names]


def video(path, seconds):
    path.parent.mkdir(exist_ok=True)
    write_video(path, numbered_frames(5 * seconds), 5)
    return path


@pytest.mark.parametrize("named", [".", "splits"])
def test_columns_by_name_and_videos_beside_the_splits(tmp_path, named):
    for split in ("train", "val", "test"):
        write(tmp_path / f"splits/{split}.csv", f"Participant ID,Video file,Gloss\nP1,{split}-1.mp4,DOG\n")
    videos = touch(tmp_path / "videos", "train-1.mp4", "val-1.mp4", "test-1.mp4")
    with pytest.raises(SigntokError, match=r"no 'text' column .* --columns text=NAME"):
        read(tmp_path / named)
    columns = "video=video file", "text=Gloss", "signer=Participant ID"
    clips = read(tmp_path / named, *columns)
    assert [(clip.video, clip.split) for clip in clips] == list(
        zip(videos, ["train", "dev", "test"], strict=True)
    )
    assert (clips[0].id, clips[0].text, clips[0].signer) == ("train-1.mp4", "DOG", "P1")
    assert read(tmp_path / "splits/val.csv", *columns) == clips[1:2]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_table_without_a_header(tmp_path, suffix):
    table = write(tmp_path / f"train_labels.{suffix}", "s0_1,4\ns0_2,7\n")
    if suffix == "xlsx":
        write_workbook(table, labels=[["s0_1", 4], ["s0_2", 7]])
    one, _, two = touch(tmp_path / "far/train", "s0_1_color.mp4", "s0_1_depth.mp4", "s0_2_color.mp4")
    with pytest.raises(SigntokError, match=r"has no header.*--columns video=1"):
        read(table)
    for media in (None, tmp_path / "far"):
        clips = read(table, "video=1", "text=2", media=media)
        assert [(clip.video, clip.text, clip.split) for clip in clips] == [
            (one, "4", "train"),
            (two, "7", "train"),
        ]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["text"], "Cannot read --columns text"),
        (["singer=b"], "Did you mean 'signer'"),
        (["text=c"], "no 'c' column"),
        (["text=3"], "only 2 columns"),
        (["text=2", "video=a"], "either names or"),
    ],
)
def test_wrong_columns(tmp_path, columns, message):
    with pytest.raises(SigntokError, match=message):
        read(write(tmp_path / "c.csv", "a,b\nx,y\n"), *columns)


def test_no_namesake_stands_in_for_a_missing_file(tmp_path):
    touch(tmp_path, "a.mp4", "old/b.mp4", "ana/c.mp4", "left/d.mp4", "right/d.mp4")
    a, b, c, d = read(write(tmp_path / "c.csv", "video,text\na.mp4,a\nb.mp4,b\nben/c,c\nd,d\n"))
    assert [clip.video.exists() for clip in (a, b, c)] == [True, False, False]
    assert "Both" in d.missing


def test_openasl_is_cut_only_from_whole_videos(tmp_path):
    rows = "vid\tyid\tstart\tend\traw-text\tsplit\nab-0:02\tab\t00:00:02.000\t00:00:03.000\tHi.\tvalid\n"
    table = write(tmp_path / "openasl.tsv", rows)
    for name, times in ("clips/ab-0%02.mp4", (None, None)), ("raw/ab.mp4", (2, 3)):
        (path,) = touch(tmp_path, name)
        (clip,) = read(table, "id=vid", "video=yid", "text=raw-text")
        assert (clip.video, (clip.start, clip.end), clip.split) == (path, times, "dev")


def test_lsat_has_times_for_clips_that_are_already_cut(tmp_path):
    (path,) = touch(tmp_path, "clips/news_7.mp4")
    table = write(tmp_path / "meta.csv", "id,label,video,start,end\nnews_7,Hola.,Noticias 5/3,62.5,64\n")
    (clip,) = read(table, "text=label")
    assert (clip.video, clip.start, clip.end) == (path, None, None)


def test_slovo_has_flags_for_splits_and_frames_for_times(tmp_path):
    touch(tmp_path, "train/a.mp4", "test/b.mp4")
    rows = "attachment_id\ttext\ttrain\tbegin\tend\na\tда\tTrue\t30\t45\nb\tнет\tFalse\t2\t9\n"
    clips = read(write(tmp_path / "annotations.csv", rows), "video=attachment_id", "split=train", "end=")
    assert [(clip.video.name, clip.split, clip.end) for clip in clips] == [
        ("a.mp4", "train", None),
        ("b.mp4", "test", None),
    ]


@pytest.mark.parametrize(
    ("name", "seconds", "times"),
    [("videos/007.mp4", 1, (None, None)), ("videos/007.mp4", 4, (2, 3)), ("raw/abcdefghijk.mp4", 4, (2, 3))],
)
def test_wlasl_is_cut_once(tmp_path, name, seconds, times):
    write(tmp_path / "WLASL_v0.3.json", json.dumps([{"gloss": "dog", "instances": [WLASL]}]))
    path = video(tmp_path / name, seconds)
    (clip,) = read(tmp_path)
    # Frames 51 to 75, counted from 1 at 25 a second, run from 50 / 25 to 75 / 25.
    assert (clip.id, clip.text, clip.split, clip.video) == ("007", "dog", "dev", path)
    assert (clip.start, clip.end) == times


@pytest.mark.parametrize(
    ("name", "seconds", "part"),
    [("abcdefghijk.mp4", 4, (2, 3, (0.2, 0, 0.8, 1))), ("A dog.mp4", 1, (None, None, None))],
)
def test_msasl_is_cut_and_cropped_once(tmp_path, name, seconds, part):
    write(tmp_path / "MSASL_test.json", json.dumps([MSASL | {"box": [-0.01, 0.2, 1.02, 0.8]}]))
    write(tmp_path / "MSASL_classes.json", '["dog"]')
    path = video(tmp_path / "videos" / name, seconds)
    (clip,) = read(tmp_path)
    assert (clip.id, clip.split, clip.signer, clip.video) == ("abcdefghijk@2-3", "test", "4", path)
    assert (clip.start, clip.end, clip.box) == part


@pytest.mark.parametrize(
    "content",
    [
        '[{"id": 1.10, "words": ["A", "B"], "en": "Hi."}, {"id": "b", "words": null, "en": "Bye."}]',
        '{"id": 1.10, "words": "A B", "en": "Hi."}\n\n{"id": "b", "en": "Bye."}\n',
        '{"version": 1, "data": [{"id": "1.10", "words": "A B", "en": "Hi."}, {"id": "b", "en": "Bye."}]}',
        '{"1.10": {"words": "A B", "en": "Hi."}, "b": {"en": "Bye."}}',
    ],
)
def test_json_records(tmp_path, content):
    clips = read(write(tmp_path / "c.json", content), "text=en", "gloss=words")
    assert [(clip.id, clip.columns["gloss"], clip.text) for clip in clips] == [
        ("1.10", "A B", "Hi."),
        ("b", "", "Bye."),
    ]


def test_json_past_the_limits_or_broken(tmp_path):
    os.truncate(write(tmp_path / "large.json", "[]"), MAX_JSON_BYTES + 1)
    cases = {
        tmp_path / "large.json": "limit is 32 MB",
        write(tmp_path / "many.json", "[" + "0," * MAX_JSON_VALUES + "0]"): "1,000,000 values",
        write(tmp_path / "deep.json", "[" * 500_000): "nested past the limit",
        write(tmp_path / "cut.json", '[\n{"text": "a"'): "line 2: not valid JSON",
        write(tmp_path / "half.json", '[{"text": "\\ud800"}]'): "entry 1 holds an escape",
    }
    for path, message in cases.items():
        with pytest.raises(SigntokError, match=message):
            read_corpus(path)


@pytest.mark.parametrize(
    ("name", "content", "columns"),
    [
        ("c.json", json.dumps([{"gloss": "dog", "instances": [WLASL]}]), None),
        ("c.json", json.dumps([MSASL | {"box": [0, 0, 1, 1], "width": 4, "height": 3}]), None),
        ("c.jsonl", '{"video": "007", "en": "Hi.", "end": 1}\n' * 2, {"text": "en", "id": ""}),
        ("c.tsv", '007\t"Hi,\nyou."\nb\tGrüße\n', {"video": 1, "text": 2}),
    ],
)
def test_damaged_labels_never_crash(tmp_path, name, content, columns):
    for stem in ("007", "abcdefghijk"):
        video(tmp_path / f"videos/{stem}.mp4", 4)
    assert_never_crashes(
        write(tmp_path / name, content),
        lambda path: read_corpus(CorpusSource(path, columns=columns, partial=True)),
    )


def test_image_labels_that_differ_only_in_case_are_named(tmp_path, capsys):
    images = read_images(write(tmp_path / "labels.csv", "image,label\na.png,open\nb.png,Open\n"))
    assert [image.label for image in images] == ["open", "Open"]
    assert "'open' and 'Open' count as two classes" in capsys.readouterr().err
