import numpy as np
import pytest
from samples import hrnet, openpose_person, write, write_frames, write_openpose, write_pickle
from support import frames_of, numbered_frames

import signtok
from signtok import SigntokError
from signtok.corpora import CorpusSource, read_corpus
from signtok.media import probe, write_video


@pytest.fixture
def phoenix(tmp_path):
    root = tmp_path / "PHOENIX-2014-T-release-v3/PHOENIX-2014-T"
    for split in ("train", "dev", "test", "train-complex-annotation"):
        rows = "".join(
            f'{split}-{n}|{split}-{n}/1/*.png|-1|-1|Signer0{n}|REGEN|"es" regnet\n' for n in (1, 2)
        )
        table = root / f"annotations/manual/PHOENIX-2014-T.{split}.corpus.csv"
        write(table, "name|video|start|end|speaker|orth|translation\n" + rows)
        for n in (1, 2):
            write(write_frames(root / f"features/fullFrame-210x260px/{split}/{split}-{n}") / "x.lprof", "")
    return root


@pytest.fixture
def how2sign(tmp_path):
    write(
        tmp_path / "sentence_level/val/text/en/raw_text/re_aligned/how2sign_realigned_val.csv",
        "VIDEO_ID\tVIDEO_NAME\tSENTENCE_ID\tSENTENCE_NAME\tSTART_REALIGNED\tEND_REALIGNED\tSENTENCE\n"
        '-a\t-a-1-rgb_front\t-a_0\t-a_0-1-rgb_front\t0.2\t0.6\t"Say ""hi""."\n'
        "-a\t-a-1-rgb_front\t-a_1\t-a_1-1-rgb_front\t0.8\t9.0\tBye.\n",
    )
    return tmp_path


def test_phoenix_is_read_from_any_of_its_folders(phoenix):
    write_frames(phoenix / "features/fullFrame-256x256px/train/train-1")
    clips = read_corpus(phoenix)
    assert [clip.id for clip in clips] == ["train-1", "train-2", "dev-1", "dev-2", "test-1", "test-2"]
    first = clips[0]
    assert (first.text, first.split, first.signer, first.columns["gloss"]) == (
        '"es" regnet',
        "train",
        "Signer01",
        "REGEN",
    )
    assert first.video == phoenix / "features/fullFrame-210x260px/train/train-1"
    assert len(frames_of(first.video)) == 3
    assert read_corpus(phoenix.parent) == clips
    assert read_corpus(phoenix / "annotations/manual/PHOENIX-2014-T.dev.corpus.csv") == clips[2:4]


def test_a_partial_release_is_counted_and_used_only_when_asked(phoenix, tmp_path):
    (phoenix / "features/fullFrame-210x260px/train/train-2").rename(tmp_path / "elsewhere")
    with pytest.raises(
        SigntokError, match=r"5 of the 6 clips \(train 1 of 2, dev 2 of 2, test 2 of 2\).*--partial"
    ):
        signtok.tokenize_corpus(phoenix)
    assert len(read_corpus(CorpusSource(phoenix, partial=True))) == 5


def test_annotations_alone_serve_for_glosses_and_scores_but_never_pose_as_video(phoenix, tmp_path):
    (phoenix / "features").rename(tmp_path / "features")
    with pytest.raises(SigntokError, match=r"and 5 more: .* no video or keypoints.*tokenizer.column=gloss"):
        signtok.tokenize_corpus(phoenix)
    assert signtok.tokenize_corpus(phoenix, settings={"tokenizer.column": "gloss"})["tokens"] == 6
    hypotheses = write(tmp_path / "h.csv", 'id,hypothesis\ntest-1,"""es"" regnet"\ntest-2,nein\n')
    assert signtok.score(hypotheses, phoenix)["exact"] == 50
    assert all(
        clip.video.is_dir() for clip in read_corpus(CorpusSource(phoenix, media=tmp_path / "features"))
    )


def test_how2sign_clips_are_not_cut_again_but_whole_videos_are(how2sign):
    for name in ("-a_0", "-a_1"):
        write_video(
            how2sign / f"sentence_level/val/rgb_front/raw_videos/{name}-1-rgb_front.mp4",
            numbered_frames(3),
            24,
        )
    clip = read_corpus(how2sign)[0]
    assert (clip.text, clip.split, clip.video.name, clip.start, clip.end) == (
        'Say "hi".',
        "dev",
        "-a_0-1-rgb_front.mp4",
        None,
        None,
    )

    write_video(how2sign / "video_level/val/rgb_front/-a-1-rgb_front.mp4", numbered_frames(25), 25)
    clip = read_corpus(how2sign)[0]
    assert (clip.video.name, clip.start, clip.end) == ("-a-1-rgb_front.mp4", 0.2, 0.6)


def test_rows_past_the_end_are_left_out_by_name_and_only_when_asked(how2sign, command):
    write_video(how2sign / "-a-1-rgb_front.mp4", numbered_frames(25), 25)
    status, output, _ = command("check", how2sign, "--quick")
    assert status == 1
    assert "row 3: " in output and "lasts 1.00 s, but the clip runs to 9 s" in output
    status, output, _ = command("check", how2sign, "--quick", "--partial")
    assert status == 0
    assert "row 3: left out" in output and "1 of the 2 clips" in output


def test_how2sign_keypoints_run_at_its_rate(how2sign):
    for name in ("-a_0", "-a_1"):
        folder = how2sign / f"sentence_level/val/rgb_front/features/openpose_output/json/{name}-1-rgb_front"
        write_openpose(folder, {number: [openpose_person()] for number in range(24)})
    assert signtok.tokenize_corpus(how2sign)["tokens"] == 2 * 25


@pytest.mark.parametrize("labels", ["table", "pickle"])
def test_csl_daily(tmp_path, labels, command):
    name = "S000020_P0003_T00"
    write(tmp_path / "sentence_label/split_1.txt", f"name|split\n{name}|train\nS000005_P0004_T00|train\n")
    if labels == "table":
        row = f"0|{name}|6|他 年龄 4|他 四 岁 。|他 四岁 。|r m w"
        write(tmp_path / "sentence_label/video_map.txt", f"index|name|length|gloss|char|word|postag\n{row}\n")
    else:
        info = {"name": name, "label_gloss": ["他", "年龄", "4"], "label_char": list("他四岁。"), "signer": 3}
        write_pickle(
            tmp_path / "sentence_label/csl2020ct_v2.pkl", {"info": [info], "gloss_map": []}, packed=False
        )
    write_frames(tmp_path / f"sentence/frames_512x512/{name}", 6, "{:06}.jpg")
    (clip,) = read_corpus(tmp_path)
    assert (clip.text, clip.columns["gloss"], clip.signer) == ("他四岁。", "他 年龄 4", "P0003")
    assert probe(clip).seconds == pytest.approx(6 / 30)
    assert (
        "1 clips have no sentence and are left out, such as S000005_P0004_T00"
        in command("check", tmp_path, "--quick")[1]
    )


def test_two_files_for_one_clip_are_not_guessed_between(how2sign):
    for folder in ("front", "side"):
        write(how2sign / folder / "-a-1-rgb_front.mp4", "")
    with pytest.raises(SigntokError, match=r"Both .*front.* and .*side.*--media"):
        read_corpus(how2sign)
    assert read_corpus(CorpusSource(how2sign, media=how2sign / "side"))[0].video.parent.name == "side"


def test_multimodalhugs_tables(tmp_path):
    header = "signal\tsignal_start\tsignal_end\tencoder_prompt\tdecoder_prompt\toutput\n"
    np.save(tmp_path / "c.npy", np.ones((4, 2)))
    np.save(tmp_path / "d.npy", hrnet())
    write(
        tmp_path / "train.tsv", header + "a.mp4\t1500\t2750\t__asl__\t__en__\tOne.\nb.pose\t0\t0\t\t\tTwo.\n"
    )
    write(tmp_path / "validation.tsv", "Signal\tOutput\nc.npy\tThree.\nd.npy\tFour.\nRAIN SOON\tFive.\n")
    one, two, three, four, five = read_corpus(tmp_path)
    assert (one.video, one.start, one.end, one.text, one.split) == (
        tmp_path / "a.mp4",
        1.5,
        2.75,
        "One.",
        "train",
    )
    assert (two.pose, two.start, two.end) == (tmp_path / "b.pose", None, None)
    assert (three.features.name, four.pose.name, five.columns["gloss"], five.split) == (
        "c.npy",
        "d.npy",
        "RAIN SOON",
        "dev",
    )


@pytest.mark.parametrize(("folder", "total", "present"), [("phoenix", 8257, 30), ("how2sign", 1741, 24)])
def test_real_releases(data, folder, total, present):
    assert len(read_corpus(data / folder)) == total
    assert len(read_corpus(CorpusSource(data / folder, partial=True))) == present
