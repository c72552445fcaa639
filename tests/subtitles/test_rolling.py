import re

import pytest
from fuzzing import assert_never_crashes
from samples import read_cues, write

from signtok.corpora import read_corpus

AUTOMATIC = [
    (0, 0.99, " \nwe<00:00:00.500><c> swim</c>"),
    (0.99, 1, "we swim\n "),
    (1, 1.99, "we swim\nfish<00:00:01.500><c> fly</c>"),
    (1.99, 2, "fish fly\n "),
    (2, 2.99, "fish fly\nfish<00:00:02.500><c> fly</c>"),
    (2.99, 3, " \n "),
    (5, 6, " \nthe<00:00:05.500><c> end</c>"),
]
LINES = [(0, 0.99, "we swim"), (1, 1.99, "fish fly"), (2, 2.99, "fish fly"), (5, 6, "the end")]


def subtitles(folder, cues, suffix=".srt"):
    blocks = [
        f"{number}\n00:00:{start:06.3f} --> 00:00:{end:06.3f}\n{text}\n"
        for number, (start, end, text) in enumerate(cues, 1)
    ]
    return write(folder / f"talk{suffix}", "\n".join(["WEBVTT\n"] * (suffix == ".vtt") + blocks))


def each_second(texts):
    return [(at, at + 1, text) for at, text in enumerate(texts)]


@pytest.mark.parametrize(("suffix", "tags"), [(".vtt", True), (".srt", True), (".srt", False)])
@pytest.mark.parametrize("blinks", [True, False])
def test_automatic_captions_give_each_line_once(tmp_path, suffix, tags, blinks):
    cues = [
        (start, end, text if tags else re.sub("<.*?>", "", text))
        for start, end, text in AUTOMATIC
        if blinks or end - start > 0.1
    ]
    assert [
        (clip.start, clip.end, clip.text) for clip in read_corpus(subtitles(tmp_path, cues, suffix))
    ] == LINES


@pytest.mark.parametrize("rows", [2, 3, 4])
def test_roll_up_captions_keep_a_line_that_is_said_again(tmp_path, rows):
    lines = ["one", "two", "no", "no", "no", "six"]
    screens = ["\n".join(lines[:count][-rows:]) for count in range(1, 7)]
    assert read_cues(subtitles(tmp_path, each_second(screens))) == each_second(lines)


def test_a_line_may_come_word_by_word(tmp_path):
    screens = ["we", "we swim", "we swim\nfish", "we swim\nfish fly", "fish fly"]
    assert read_cues(subtitles(tmp_path, each_second(screens))) == [(0, 2, "we swim"), (2, 4, "fish fly")]


def test_a_rolling_part_of_an_ordinary_file(tmp_path):
    ordinary = [f"line {number}" for number in range(9)] + ["again"] * 2
    cues = read_cues(subtitles(tmp_path, each_second([*ordinary, "a", "a\nb", "b\nc"])))
    assert cues == each_second([*ordinary, "a", "b", "c"])


@pytest.mark.parametrize(
    "texts",
    [
        ["No.", "No.", "No."],
        ["Run,\nfast", "Run,\nfast", "Run,\nfast"],
        ["Ready?\nYes.", "Yes.\nThen go.", "Bye."],
        ["Thanks.", "Thanks. Really.", "Thanks. Really. Bye."],
    ],
)
def test_what_ordinary_subtitles_repeat_stays(tmp_path, texts):
    cues = read_cues(subtitles(tmp_path, each_second(texts)))
    assert cues == each_second(text.replace("\n", " ") for text in texts)


def test_damaged_captions_never_crash(tmp_path):
    assert_never_crashes(subtitles(tmp_path, AUTOMATIC, ".vtt"), read_corpus)
