import re

import pytest
from samples import CUES, SRT, VTT, elan, read_cues, write
from support import numbered_frames, numbers_of

from signtok import SigntokError
from signtok.corpora import CorpusSource, read_corpus
from signtok.media import read_frames, write_video


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.srt", SRT),
        ("a.SRT", SRT.replace("\n", "\r\n").encode("utf-16")),
        ("a.srt", SRT.replace("\n", "\r")),
        ("a.srt", SRT.replace("\n\n", "\n").replace(",100", ".1").encode("utf-8-sig")),
        ("a.srt", SRT.replace("\n", "\n\n").replace("Grüße", r"{\an8}Grüße")),
        ("a.vtt", VTT.encode("utf-8-sig")),
        ("a.eaf", elan({"empty": [], "text": CUES[::-1]})),
    ],
)
def test_cues_as_programs_save_them(tmp_path, name, content):
    assert read_cues(write(tmp_path / name, content)) == CUES


def test_text_that_looks_like_markup_stays(tmp_path):
    text = "a < b, <laughs> {sic} from 10:00:00 to 11:00:00"
    assert read_cues(write(tmp_path / "a.srt", SRT.replace("42", text)))[1].text == text
    assert (
        read_cues(write(tmp_path / "a.vtt", VTT.replace("42", "NOTE &lt;i&gt; &amp;")))[1].text
        == "NOTE <i> &"
    )


@pytest.mark.parametrize(
    "times", ["00:00:00,500 --> soon", "00:00:02,000 --> 00:00:01,000", "00:00:0O,500 --> 00:00:01,000"]
)
def test_mistyped_times_name_their_line(tmp_path, times):
    with pytest.raises(SigntokError, match=r"a\.srt, line 7: "):
        read_cues(write(tmp_path / "a.srt", SRT.replace("00:00:00,500 --> 00:00:01,000", times)))


def test_several_tiers_are_listed_and_references_followed(tmp_path):
    path = write(
        tmp_path / "a.eaf", elan({"signs": CUES, "German": [(2, "zwei")], "words": [(3, "t"), (3, "wo")]})
    )
    for tier in (None, "french"):
        with pytest.raises(SigntokError, match=r"--tier: 'signs' \(2\), 'German' \(1\), 'words' \(2\)"):
            read_cues(path, tier)
    assert read_cues(path, "words") == [(0.5, 1.0, "t wo")]


def test_an_annotation_without_times_is_refused(tmp_path):
    with pytest.raises(SigntokError, match=r"'hello' .* has no start and end"):
        read_cues(write(tmp_path / "a.eaf", elan({"text": [(0.1, None, "hello")]})))


def test_cues_cut_the_video_of_the_same_name(tmp_path):
    write_video(tmp_path / "talk.mp4", numbered_frames(30), 25)
    first, second = read_corpus(write(tmp_path / "talk.de.srt", SRT.replace(",100", ",120")))
    assert (first.text, second.id, second.origin) == (
        "Grüße, Welt",
        "talk.de@0.5-1",
        f"{tmp_path}/talk.de.srt, cue 2",
    )
    assert numbers_of(read_frames(first, 25)) == [3, 4, 5, 6, 7, 8, 9]


@pytest.mark.parametrize(
    "link", ["file:///C:/Users/ana/my%20talk.mp4", "https://example.invalid/my%20talk.mp4"]
)
def test_elan_finds_a_moved_video_and_adds_its_origin(tmp_path, link):
    video = write(tmp_path / "my talk.mp4", "")
    clip = read_corpus(write(tmp_path / "a.eaf", elan({"text": CUES}, [link], origin=2000)))[0]
    assert (clip.video, clip.start, clip.end, clip.signer) == (video, 2.1, 2.4, "ana")


def test_one_of_several_cameras_must_be_named(tmp_path):
    left, right = (write(tmp_path / name, "") for name in ("left.mp4", "right.mp4"))
    path = write(tmp_path / "a.eaf", elan({"text": CUES}, [left.as_uri(), right.as_uri()]))
    with pytest.raises(SigntokError, match="--media"):
        read_corpus(path)
    assert read_corpus(CorpusSource(path, media=right))[0].video == right


def test_a_folder_of_recordings_with_splits_and_an_empty_cue(tmp_path, command):
    for split in ("train", "test"):
        write_video(tmp_path / split / "1.mp4", numbered_frames(25 + len(split)), 25)
    write(tmp_path / "train/1.vtt", VTT)
    write(tmp_path / "test/1.eaf", elan({"gloss": CUES, "text": [(1, "Neu"), (2, "")]}))
    clips = read_corpus(CorpusSource(tmp_path, tier="text"))
    assert [(clip.split, clip.video.parent.name) for clip in clips] == [
        ("test",) * 2,
        ("train",) * 2,
        ("train",) * 2,
    ]
    assert (
        "1 cues have no text and are left out" in command("check", tmp_path, "--tier", "text", "--quick")[1]
    )

    (tmp_path / "test/1.mp4").unlink()
    with pytest.raises(SigntokError, match=r"Both .* annotate"):
        read_corpus(CorpusSource(tmp_path, tier="text"))


@pytest.mark.parametrize("name", ["my%20talk.mp4", "my talk.mp4"])
def test_a_link_may_be_escaped_or_not(tmp_path, name):
    video = write(tmp_path / name, "")
    assert read_corpus(write(tmp_path / "a.eaf", elan({"text": CUES}, ["./my%20talk.mp4"])))[0].video == video


@pytest.mark.parametrize(
    ("name", "content", "good", "named"),
    [
        ("b.srt", SRT.replace("00:00:01,000", "00:00:00,500"), 2, "line 7: .*cue 2 .'42'"),
        ("b.eaf", elan({"text": [CUES[0], (0.5, None, "loose")]}), 2, "'loose' .a2."),
        ("b.eaf", elan({"text": [], "gloss": CUES}), 1, "b.eaf has no annotations in a tier 'text'"),
        ("b.eaf", "<ANNOTATION_DOCUMENT>", 1, "b.eaf cannot be read"),
    ],
)
def test_partial_keeps_the_good_cues_and_names_the_rest(tmp_path, command, name, content, good, named):
    for stem in "ab":
        write_video(tmp_path / f"{stem}.mp4", numbered_frames(26 + ord(stem) % 2), 25)
    write(tmp_path / "a.eaf", elan({"text": CUES[:1]}))
    write(tmp_path / name, content)
    with pytest.raises(SigntokError, match=f"{named}.*--partial"):
        read_corpus(CorpusSource(tmp_path, tier="text"))
    clips = read_corpus(CorpusSource(tmp_path, tier="text", partial=True))
    assert [clip.text for clip in clips] == ["Grüße, Welt"] * good
    assert re.search(named, command("check", tmp_path, "--tier", "text", "--partial", "--quick")[1])


def test_a_needed_tier_is_asked_for_even_with_partial(tmp_path):
    write(tmp_path / "a.eaf", elan({"gloss": CUES}))
    write(tmp_path / "b.eaf", elan({"gloss": CUES, "text": CUES}))
    with pytest.raises(SigntokError, match="several tiers"):
        read_corpus(CorpusSource(tmp_path, partial=True))


def test_subtitles_that_mix_signers_and_glosses_are_refused(tmp_path):
    cues = [(0, 4, "A: It rains."), (0, 1, "A: RAIN1"), (1, 2, "B: YES2"), (2, 4, "A: $INDEX1")]
    content = "".join(f"00:00:0{start},000 --> 00:00:0{end},000\n{text}\n\n" for start, end, text in cues)
    with pytest.raises(SigntokError, match=r"mixes signers.*ELAN"):
        read_corpus(write(tmp_path / "a.srt", content))


def test_subtitles_in_a_named_code_page(tmp_path):
    path = write(tmp_path / "a.srt", SRT.replace("Grüße", "Yağmur").encode("cp1254"))
    assert read_corpus(CorpusSource(path, encoding="cp1254"))[0].text == "Yağmur, Welt"


PAST_LIMITS = {
    "deep.eaf": lambda: "<a>" * 40,
    "entities.eaf": lambda: '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>',
    "elements.eaf": lambda: "<a>" + "<b/>" * 1_000_001,
    "attributes.eaf": lambda: "<a>" + '<b c="" d="" e=""/>' * 700_000,
    "tag.eaf": lambda: "<a" + " " * 3_000_000 + "/>",
    "links.eaf": lambda: elan({"text": CUES}, ["a.mp4"] * 101),
    "cues.srt": lambda: "0:0-->0:1\n" * 250_001,
    "lines.vtt": lambda: VTT + "\n" * 1_000_000,
    "cue.srt": lambda: SRT + "a " * 110_000,
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_files_past_a_limit_are_refused(tmp_path, name):
    with pytest.raises(SigntokError, match=r"the limit of|without limit"):
        read_cues(write(tmp_path / name, PAST_LIMITS[name]()))


def test_real_cues(data):
    assert len(read_cues(data / "formats/srt/ira_alegria.sentences.srt")) == 63
    cues = read_cues(data / "formats/elan/1418836-15524810-15550340.eaf", "Translation_into_English_A")
    assert (len(cues), cues[0].end) == (33, 3.46)
