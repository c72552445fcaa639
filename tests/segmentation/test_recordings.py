import csv
import io
import json
import threading

import numpy as np
import pympi
import pysubs2
import pytest
from samples import read_cues, save_array, signing
from stories import UNRULY, sentences_of, unruly_copy, write_story
from support import QUICK, frames_of, write_table

import signtok
from signtok.api.translating import translate
from signtok.core.translation import Piece
from signtok.corpora import read_corpus
from signtok.media import write_video
from signtok.subtitles.write import JOINER, clock, text_lines
from signtok.web.viewing import export, view


@pytest.fixture(scope="module")
def story(drawn, tmp_path_factory):
    videos, texts = zip(*sentences_of(drawn, 3), strict=True)
    path = tmp_path_factory.mktemp("story") / "a story.mp4"
    return path, write_story(path, videos), list(texts)


def line(text, start=1.0, end=2.0, unsure=False):
    return Piece(input="=v.mp4", start=start, end=end, text=text, confidence=0.9, unsure=unsure)


def test_a_long_video_is_cut_at_its_pauses_and_leaves_the_store_alone(
    video_model, story, command, empty_store
):
    video, spans, texts = story
    found = json.loads(command("translate", video_model, video, "--json")[1])
    assert [one["text"] for one in found] == texts
    assert np.abs(np.array([(one["start"], one["end"]) for one in found]) - spans).max() <= 0.3
    assert not list(empty_store.rglob("*.npy"))


def test_times_count_from_the_start_of_the_file(video_model, story):
    video, spans, texts = story
    found = translate(video_model, video, start=spans[0][1] + 0.04)
    assert [one.text for one in found] == texts[1:]
    assert found[0].start == pytest.approx(spans[1][0], abs=0.3)


# A line that ends in a hold waits, since its last sign might go on in the next.
@pytest.mark.parametrize(("holds", "expected"), [(False, [0, 1, 2]), (True, [0, 0, 2])])
def test_each_line_is_written_before_the_next_is_translated(
    video_model, drawn, tmp_path, monkeypatch, holds, expected
):
    write_story(story := tmp_path / "story.mp4", [video for video, _ in sentences_of(drawn, 3)], holds)
    stream, written, original = io.StringIO(), [], signtok.Model.translate_tokens

    def noting(*arguments):
        written.append(stream.getvalue().count("\n"))
        return original(*arguments)

    monkeypatch.setattr(signtok.Model, "translate_tokens", noting)
    first = translate(video_model, story, out=stream)[0]
    assert written == expected
    assert stream.getvalue().startswith(f"00:00:00.000\t{clock(first.end)}\t{first.line}\n")


def test_a_held_sign_is_one_sign_and_a_sentence_signed_twice_is_two(video_model, drawn, tmp_path):
    ((video, text),) = sentences_of(drawn, 1)
    frames = frames_of(video)
    middle, gone = len(frames) // 2, [np.full_like(frames[0], 90)] * 20
    held = frames[:middle] + [frames[middle]] * 40 + frames[middle:]
    write_video(tmp_path / "v.mp4", held + gone + frames + [frames[-1]] * 20 + frames, 25)
    found = translate(video_model, tmp_path / "v.mp4")
    assert [one.text for one in found] == [text] * 3
    assert (found[0].start, found[0].end) == pytest.approx((0, len(held) / 25), abs=0.3)

    shown = view(signtok.load(video_model), tmp_path / "v.mp4", "v", threading.Event())["segments"][0]
    assert len(shown["words"][0]["weights"]) == round(25 * (shown["end"] - shown["start"]))


def test_one_long_training_clip_does_not_decide_the_cuts(tmp_path):
    lengths = [50] * 10 + [1000]
    rows = [
        {"pose": save_array(tmp_path / f"{at}.npy", signing(count)), "text": "a", "split": "train"}
        for at, count in enumerate(lengths)
    ]
    signtok.train(
        write_table(tmp_path / "c.csv", rows), tmp_path / "m", settings=QUICK | {"training.steps": 1}
    )
    pause = signing(25)
    pause[:, 91:] = 0
    talk = save_array(tmp_path / "talk.npy", np.concatenate([signing(50), pause] * 12))
    assert len(translate(tmp_path / "m", talk)) == 12

    config = json.loads((tmp_path / "m/model.json").read_bytes())
    del config["sentence_seconds"]  # As in format 1.
    (tmp_path / "m/model.json").write_text(json.dumps(config))
    assert len(translate(tmp_path / "m", talk)) == 12


def test_a_pose_file_is_cut_too(drawn, story, tmp_path):
    video, spans, _ = story
    signtok.train(
        drawn, tmp_path / "model", settings=QUICK | {"tokenizer.kind": "keypoints", "training.steps": 1}
    )
    signtok.track(video, tmp_path)
    found = translate(tmp_path / "model", tmp_path / "a story.pose")
    assert np.abs(np.array([(one.start, one.end) for one in found]) - spans).max() <= 0.3


def test_cuts_come_from_a_file_and_elan_links_the_video(video_model, story, tmp_path, command):
    video, spans, texts = story
    cuts, out = tmp_path / "cuts.srt", tmp_path / "out.eaf"
    cuts.write_text(export([line("?", *span) for span in spans], "srt", ""))
    assert command("translate", video_model, video, "--cuts", cuts, "-o", out)[:2] == (0, "")
    cues = read_cues(out)
    assert [cue[:2] for cue in cues] == spans
    assert [cue.text.removeprefix("[?] ") for cue in cues] == texts
    (link,) = pympi.Eaf(str(out)).get_linked_files()
    assert (tmp_path / link["RELATIVE_MEDIA_URL"]).samefile(video)
    assert link["MEDIA_URL"] == video.as_uri()

    assert "would be lost" in command("translate", video_model, video, "--cuts", out, "-o", out)[0]
    cuts.write_text(export([line("?"), line("?", 50, 60)], "srt", ""))
    assert "cuts.srt, cue 2: " in command("translate", video_model, video, "--cuts", cuts)[0]


def test_without_cuts_a_long_video_is_one_unsure_sentence(video_model, story):
    (whole,) = translate(video_model, story[0], cuts="none")
    assert whole.doubt == "longer than the training clips"


def test_a_long_video_without_a_signer_says_so(video_model, tmp_path, command):
    write_video(tmp_path / "wall.mp4", [np.full((64, 64, 3), 128, np.uint8)] * 100, 25)
    assert command("translate", video_model, tmp_path / "wall.mp4")[1] == "[no signer found]\n"


def test_several_inputs_get_a_file_each_and_none_is_replaced(drawn, video_model, tmp_path, command):
    arguments = "translate", video_model, *(video for video, _ in sentences_of(drawn, 2)), "--format", "vtt"
    assert "Name a folder with -o" in command(*arguments)[0]
    assert command(*arguments, "-o", tmp_path)[0] == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["train-000.vtt", "train-001.vtt"]
    assert "train-000.vtt exists" in command(*arguments, "-o", tmp_path)[0]


def test_symbols_have_no_subtitles(toy_model, command):
    assert "have no times" in command("translate", toy_model, "RAIN SUN", "--format", "srt")[0]


@pytest.mark.parametrize("format", ["text", "srt", "vtt", "eaf"])
def test_doubt_is_marked_in_every_format(video_model, drawn_video, tmp_path, command, format):
    model = unruly_copy(video_model, tmp_path / "model", sure=False)
    _, output, messages = command("translate", model, drawn_video, "--format", format)
    assert "[?] " in output
    assert "unsure of 1 of 1" in messages


@pytest.mark.parametrize("format", ["srt", "vtt", "eaf"])
def test_any_sentence_stays_text_in_subtitles(tmp_path, format):
    texts = [UNRULY, "<i>a</i> {\\an8}b\\N", "00:00:05,000 --> 00:00:06,000", "手话 ü", "a\n\n2\x00b"]
    document = export([line(text, at, at + 0.5) for at, text in enumerate(texts)], format, "v.mp4")
    (path := tmp_path / f"out.{format}").write_text(document, encoding="utf-8")
    assert [cue.text.replace(JOINER, "") for cue in read_cues(path)] == [*texts[:-1], "a 2 b"]
    assert "<script" not in document
    assert document.count("-->") == (0 if format == "eaf" else len(texts))


def test_another_reader_sees_no_markup_in_srt():
    (event,) = pysubs2.SSAFile.from_string(export([line("<i>a</i> <script>")], "srt", ""))
    assert (event.start, event.plaintext.replace(JOINER, "")) == (1000, "<i>a</i> <script>")


def test_overlapping_lines_get_elan_tiers_of_their_own(tmp_path):
    (tmp_path / "out.eaf").write_text(
        export([line("a", 0, 2), line("b", 1, 3), line("c", 2, 4)], "eaf", "v.mp4")
    )
    assert [cue.text for cue in read_cues(tmp_path / "out.eaf", "translation")] == ["a", "c"]


def test_tables_hold_no_formula_and_read_back_unchanged(tmp_path):
    table = export([line("=1+1"), line('@a, "b"', 3, 4)], "csv", "")
    assert list(csv.reader(table.splitlines()))[1] == [" =v.mp4", "1.0", "2.0", " =1+1"]
    (tmp_path / "c.csv").write_text(table, encoding="utf-8")
    clips = read_corpus(tmp_path / "c.csv")
    assert [(clip.video.name, clip.text) for clip in clips] == [("=v.mp4", "=1+1"), ("=v.mp4", '@a, "b"')]
    assert list(text_lines([line("=1+1")], named=False)) == ["00:00:01.000\t00:00:02.000\t =1+1\n"]


def test_the_clock_carries():
    assert clock(3599.9996, ",") == "01:00:00,000"
