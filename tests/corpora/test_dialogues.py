"""ELAN files with several tiers or cameras, as corpora and as cuts."""

import re

import pytest
from fuzzing import assert_never_crashes
from samples import elan, write

from signtok import SigntokError, translate
from signtok.core.problems import Problems
from signtok.corpora import CorpusSource, read_corpus
from signtok.subtitles.read import numbered_cues


def session(path, signers, videos, absent=()):
    """Each tier holds its own name from 0 to 1 s, and video number n has an offset of n seconds."""
    document = elan({tier: [(0, 1, tier)] for tier in signers})
    participants = iter(signers.values())
    document = re.sub('"ana"', lambda _: f'"{next(participants)}"', document)
    header = "<HEADER>"
    for number, video in enumerate(videos):
        header += f'<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/rec/{video}" TIME_ORIGIN="{number}000"/>'
        if video not in absent:
            write(path.parent / video, "")
    return write(path, document.replace("<HEADER>", header))


def pairs(path, *tiers, **options):
    clips = read_corpus(CorpusSource(path, tier=tiers, **options))
    folder = path if path.is_dir() else path.parent
    return {clip.text: None if clip.missing else clip.video.relative_to(folder).as_posix() for clip in clips}


@pytest.mark.parametrize("tiers", [["T_A", "T_B"], ["T_*"], ["T_A=*_A.mp4", "T_B=*_B"]])
def test_each_signer_has_a_camera_an_offset_and_ids(tmp_path, tiers):
    session(tmp_path / "s1.eaf", {"T_A": "p0", "T_B": "p1"}, ["s1_A.mp4", "s1_B.mp4"])
    session(tmp_path / "s2.eaf", {"T_A": "p2", "T_B": "p3"}, ["s2_B.mp4", "s2_A.mp4"])
    clips = read_corpus(CorpusSource(tmp_path, tier=tiers))
    assert [(clip.id, clip.video.name, clip.signer) for clip in clips] == [
        ("s1/T_A@0-1", "s1_A.mp4", "p0"),
        ("s1/T_B@1-2", "s1_B.mp4", "p1"),
        ("s2/T_A@1-2", "s2_A.mp4", "p2"),
        ("s2/T_B@0-1", "s2_B.mp4", "p3"),
    ]
    assert [clip.id for clip in read_corpus(CorpusSource(tmp_path, tier="T_A"))] == ["s1@0-1", "s2@1-2"]


@pytest.mark.parametrize(
    ("signers", "videos"),
    [
        ({"Übersetzung_A": "k-1", "Übersetzung_B": "k-2"}, ["7_1a1.mp4", "7_1b1.mp4", "7_1c.mp4"]),
        ({"Übersetzung_B": "k-2"}, ["7_1b1.mp4", "7_1a1.mp4", "7_1c.mp4"]),
        ({"Free S1": "S002", "Free S2": "S001"}, ["C7_S002_b.mpg", "C7_S001_b.mpg", "C7_S001_S002.mpg"]),
        ({"S015-TEXTE": "", "S016-TEXTE": ""}, ["C7A_S015_B.mp4", "C7A_S016_B.mp4"]),
        ({"Text S1": "", "Text S2": ""}, ["s1_S1.mp4", "s1_S2.mp4"]),
        ({"TextAnna": "", "TextBen": ""}, ["anna.mp4", "ben.mp4"]),
        ({"Signer 1 text": "", "Signer 2 text": ""}, ["signer1.mp4", "signer2.mp4"]),
        ({"T_A": "", "T_B": ""}, ["A/video.mp4", "B/video.mp4"]),
    ],
)
def test_names_pair_tiers_and_cameras(tmp_path, signers, videos):
    session(tmp_path / "7.eaf", signers, videos[::-1])
    assert pairs(tmp_path, "*") == dict(zip(signers, videos, strict=False))


@pytest.mark.parametrize(
    ("signers", "videos"),
    [
        ({"T_A": "p", "T_B": "q"}, ["left.mp4", "right.mp4"]),
        ({"T 1": "1", "T 2": "2"}, ["cam1.mp4", "cam2.mp4"]),
        ({"T S1": "", "T S2": ""}, ["S001.mp4", "S002.mp4"]),
        ({"T_B": "", "T_A": ""}, ["talk_b.mp4", "talk_f.mp4"]),  # Body and face.
        ({"T_B": ""}, ["talk_b.mp4", "talk_f.mp4"]),
        ({"T left": "ana", "T right": "ana"}, ["left.mp4", "right.mp4"]),  # Her hands.
        ({"T_A": "ana", "T_B": "ben"}, ["ben_A.mp4", "ana_B.mp4"]),
        ({"English": ""}, ["talk_english.mp4", "talk_signed.mp4"]),
    ],
)
def test_names_that_do_not_tell_are_asked_about(tmp_path, signers, videos):
    path, tier = session(tmp_path / "7.eaf", signers, videos), next(iter(signers))
    with pytest.raises(SigntokError, match="which video") as refusal:
        pairs(path, tier)
    choices = re.findall('--tier "(.*?)"', str(refusal.value))
    assert [pairs(path, choice)[tier] for choice in choices] == videos


def test_a_pattern_picks_the_view_and_the_participant_the_signer(tmp_path):
    videos = [f"7_{signer}_{view}.mpg" for signer in ("S003", "S004") for view in "fb"]
    path = session(tmp_path / "7.eaf", {"T S1": "S004", "T S2": "S003"}, videos)
    with pytest.raises(SigntokError, match="which video"):
        pairs(path, "T S*")
    assert pairs(path, "T S*=*_b.mpg") == {"T S1": "7_S004_b.mpg", "T S2": "7_S003_b.mpg"}


def test_a_file_for_each_signer_names_its_own_video(tmp_path):
    for name in ("1n", "2n"):
        session(tmp_path / f"{name}.eaf", {"T": name[0]}, ["1n.mov", "2n.mov"])
    clips = read_corpus(CorpusSource(tmp_path, tier="T={name}"))
    assert [clip.video.name for clip in clips] == ["1n.mov", "2n.mov"]


def test_the_partners_video_never_stands_in(tmp_path):
    signers = {"T_A": "p", "T_B": "q"}
    path = session(tmp_path / "s.eaf", signers, ["s_A.mp4", "s_B.mp4", "s.mp4"], absent=["s_B.mp4"])
    assert pairs(path, "T_B") == {"T_B": None}
    with pytest.raises(SigntokError, match="which video"):
        pairs(session(path, signers, ["left.mp4", "right.mp4"], absent=["right.mp4"]), "T_B")
    with pytest.raises(SigntokError, match="which video"):
        pairs(session(path, signers, ["s.mp4"]), "T_*")
    assert pairs(path, "T_*=s.mp4") == {"T_A": "s.mp4", "T_B": "s.mp4"}


def test_an_only_video_that_names_the_partner_is_doubted(tmp_path, command):
    path = session(tmp_path / "s.eaf", {"T_A": "p", "T_B": "q"}, ["s_A.mp4"])
    outputs = [command("check", path, "--tier", tier, "--quick")[1] for tier in ("T_A", "T_B")]
    assert ["named after another signer" in output for output in outputs] == [False, True]


@pytest.mark.parametrize("tier", ["T*", "T [en]", "T=x", "T?"])
def test_a_tiers_own_name_is_no_pattern(tmp_path, tier):
    path = session(tmp_path / "s.eaf", dict.fromkeys([tier, "T", "Tx", "T e"], ""), ["s.mp4"])
    assert pairs(path, tier) == pairs(path, f"{tier}=s.mp4") == {tier: "s.mp4"}


def test_a_tier_that_no_file_has_is_refused_even_with_partial(tmp_path):
    session(tmp_path / "s.eaf", {"T_A": "p", "T_B": "q"}, ["s_A.mp4", "s_B.mp4"])
    with pytest.raises(SigntokError, match="no annotations in a tier 'T_C'"):
        pairs(tmp_path, "T_A", "T_C", partial=True)


def test_an_address_from_another_session_comes_last(tmp_path, command):
    path = session(tmp_path / "s.eaf", {"T": ""}, ["100.mpg"])
    write(path, path.read_text().replace("TIME_ORIGIN", 'RELATIVE_MEDIA_URL="videos/92.mpg" TIME_ORIGIN'))
    write(tmp_path / "videos/92.mpg", "")
    moved = (tmp_path / "100.mpg").rename(tmp_path / "videos/100.mpg")
    assert pairs(path) == {"T": "videos/100.mpg"}
    moved.unlink()
    assert "100.mpg was not found, so" in command("check", path, "--quick")[1]


def cut_start(path, name, tier=None, problems=None):
    return numbered_cues(path, tier, path.parent / name, Problems() if problems is None else problems)[
        1
    ].start


@pytest.mark.parametrize("name", ["front.mp4", "copies/Front.webm", "front.pose", "front.mp4.pose"])
def test_cuts_and_corpora_take_the_offset_of_their_video(tmp_path, name):
    path = session(tmp_path / "s.eaf", {"T": ""}, ["side.mp4", "front.mp4"])
    assert cut_start(path, name) == 1
    assert read_corpus(CorpusSource(path, media=write(tmp_path / name, "")))[0].start == 1


def test_the_offset_of_a_renamed_copy_is_never_guessed_silently(tmp_path):
    path = session(tmp_path / "s.eaf", {"T": ""}, ["side.mp4", "front.mp4"])
    with pytest.raises(SigntokError, match=r'different offsets: .* --tier "T=front\.mp4"'):
        cut_start(path, "copy.mp4")
    assert cut_start(path, "copy.mp4", "T=front.mp4", problems := Problems()) == 1
    assert "taken for a copy of front.mp4" in problems[0].message


def test_translate_cuts_by_its_inputs_offset_and_names_what_it_skips(
    video_model, drawn_video, tmp_path, command
):
    document = elan({"T": [(0, 0.3, ""), (0.3, None, "loose")]}, ["side.mp4", drawn_video.name], origin=200)
    path = write(tmp_path / "s.eaf", document.replace('"200"', '"0"', 1))
    assert [(one.start, one.end) for one in translate(video_model, drawn_video, cuts=path)] == [(0.2, 0.5)]
    assert re.search(
        "'loose' .* not translated", command("translate", video_model, drawn_video, "--cuts", path)[2]
    )


def test_cuts_need_no_code_page(video_model, drawn_video, tmp_path, command):
    cuts = write(tmp_path / "a.srt", "00:00:00,100 --> 00:00:00,400\nمرحبا\n".encode("cp1256"))
    status, _, messages = command("translate", video_model, drawn_video, "--cuts", cuts)
    assert (status, "code page" in messages) == (0, False)


def test_damaged_dialogues_never_crash(tmp_path):
    path = session(tmp_path / "s.eaf", {"T_A": "p", "T_B": "q"}, ["s_A.mp4", "s_B.mp4"])
    assert_never_crashes(path, lambda path: read_corpus(CorpusSource(path, tier=["T_A=*.mp4", "T_?"])))
    path = session(path, {"T": ""}, ["side.mp4", "front.mp4"])
    assert_never_crashes(path, lambda path: numbered_cues(path, None, tmp_path / "front.pose", Problems()))
