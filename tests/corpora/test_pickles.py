import os
import pickle
from collections import OrderedDict

import numpy as np
import pytest
import torch
from samples import hrnet, write, write_frames, write_pickle

import signtok
from signtok import SigntokError
from signtok.corpora import CorpusSource, pickles, read_corpus

VALUES = np.arange(4000, dtype=np.float32).reshape(500, 8)


def entry(name="dev/a", **fields):
    return {"name": name, "signer": 1, "gloss": "REGEN", "text": "es regnet ."} | fields


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize(
    "array",
    [
        torch.tensor(VALUES),
        torch.tensor(VALUES)[7:11, 2:].T,
        torch.tensor(VALUES[:9]).half(),
        VALUES,
        np.asfortranarray(VALUES[:3]).astype(">f8"),
    ],
    ids=["tensor", "view", "half", "numpy", "fortran"],
)
def test_arrays_equal_those_that_were_pickled(tmp_path, array, protocol):
    content = [OrderedDict(entry(sign=array, signer=np.int64(1), text=np.str_("es regnet .")))]
    (clip,) = read_corpus(write_pickle(tmp_path / "phoenix14t.pami0.dev", content, protocol))
    assert (clip.id, clip.split, clip.signer, clip.text) == ("dev/a", "dev", "1", "es regnet .")
    assert np.array_equal(np.load(clip.features), np.asarray(array))


def test_a_folder_or_a_stem_stands_for_all_splits(tmp_path):
    for split in ("test", "train"):
        write_pickle(tmp_path / f"one.{split}", [entry(split, sign=VALUES)])
    assert [clip.split for clip in read_corpus(tmp_path)] == ["train", "test"]
    write_pickle(tmp_path / "two.train", [entry(sign=VALUES)])
    with pytest.raises(SigntokError, match=r"several corpora.*one, .*two"):
        read_corpus(tmp_path)
    assert signtok.tokenize_corpus(tmp_path / "one")["tokens"] == 1000


@pytest.mark.parametrize("sign", [torch.zeros(0), torch.zeros(1, 1), torch.ones(9, 1024)])
def test_placeholders_are_explained(tmp_path, sign):
    path = write_pickle(tmp_path / "cleaned.dev", [entry(sign=sign)])
    with pytest.raises(SigntokError, match=r"placeholders.*--media.*tokenizer.column=gloss"):
        signtok.tokenize_corpus(path)


def test_twostream_keypoints_are_joined_by_name_and_counted_by_split(tmp_path):
    for split in ("train", "dev"):
        write_pickle(tmp_path / f"cleaned.{split}", [entry(f"{split}/a", sign=torch.zeros(0))])
    keypoints = write_pickle(tmp_path / "keypoints.pkl", {"dev/a": {"keypoints": hrnet(7)}}, packed=False)
    with pytest.raises(SigntokError, match="train 0 of 1, dev 1 of 1"):
        signtok.tokenize_corpus(CorpusSource(tmp_path / "cleaned", media=keypoints))
    summary = signtok.tokenize_corpus(CorpusSource(tmp_path / "cleaned", media=keypoints, partial=True))
    assert (summary["tokens"], list(summary["spans"])) == (7, ["left_hand", "right_hand", "body"])
    with pytest.raises(SigntokError, match=r"no sentences.*--media"):
        read_corpus(keypoints)


def test_mska_holds_its_keypoints(tmp_path):
    path = write_pickle(
        tmp_path / "Phoenix-2014T.dev", {"a": entry(keypoint=torch.tensor(hrnet()))}, packed=False
    )
    assert np.array_equal(np.load(read_corpus(path)[0].pose), hrnet())


def test_gfslt_and_unisign_labels_find_their_videos(tmp_path):
    frames, video = write_frames(tmp_path / "media/dev/a"), write(tmp_path / "media/rgb/b.mp4", "")
    labels = {
        "dev/a": entry(imgs_path=["dev/a/images0001.png"]),
        "x": entry("x", gloss=["A", "B"], video_path="b.mp4"),
    }
    clips = read_corpus(CorpusSource(write_pickle(tmp_path / "labels.dev", labels), media=tmp_path / "media"))
    assert [(clip.video, clip.columns["gloss"]) for clip in clips] == [(frames, "REGEN"), (video, "A B")]


def test_a_clip_of_one_split_never_stands_in_for_its_namesake(tmp_path):
    for split in ("train", "dev"):
        write_pickle(tmp_path / f"labels.{split}", [entry(f"{split}/1")])
    write(tmp_path / "train/1.mp4", "")
    assert [bool(clip.missing) for clip in read_corpus(tmp_path)] == [False, True]


class Calls:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


def test_code_is_never_run_even_inside_a_tensor(tmp_path):
    trap = Calls(os.mkdir, str(tmp_path / "ran"))
    storage = Calls(torch.storage._load_from_bytes, pickle.dumps(trap))
    for value in (trap, Calls(torch._utils._rebuild_tensor_v2, storage, 0, (1, 2), (2, 1), False, {})):
        with pytest.raises(SigntokError, match="mkdir', which is not on the allow-list"):
            read_corpus(write_pickle(tmp_path / "a.dev", [entry(sign=value)]))
    assert not (tmp_path / "ran").exists()


def test_a_tensor_cannot_reach_outside_its_storage(tmp_path):
    storage = torch.ones(4).__reduce_ex__(4)[1][0]
    tensor = Calls(torch._utils._rebuild_tensor_v2, storage, 0, (2, 2), (1000, 1), False, {})
    with pytest.raises(SigntokError, match="not a readable pickle"):
        read_corpus(write_pickle(tmp_path / "a.dev", [entry(sign=tensor)]))


def test_a_pickle_is_unpacked_once_and_again_after_damage(tmp_path, monkeypatch):
    path = write_pickle(tmp_path / "a.dev", [entry(sign=VALUES)])
    stored = read_corpus(path)[0].features
    stored.write_bytes(stored.read_bytes()[:500])
    assert np.array_equal(np.load(read_corpus(path)[0].features), VALUES)
    monkeypatch.setattr(pickles, "read_pickle", lambda *_: pytest.fail("unpacked again"))
    assert read_corpus(path)[0].features == stored


@pytest.mark.parametrize(
    ("name", "count", "why"),
    [
        ("signjoey/phoenix14t.dev", 519, "placeholders"),
        ("signjoey/phoenix14t.pami0.dev.annotations_only.gzip", 519, "only annotations"),
        ("twostream/csl-daily.dev", 1077, "placeholders"),
        ("twostream/phoenix-2014t_cleaned.dev", 519, "placeholders"),
        ("gfslt/labels.dev", 519, "only annotations"),
        ("gfslt/unisign-how2sign-labels.test", 2349, "only annotations"),
    ],
)
def test_real_pickles(data, name, count, why):
    clips = read_corpus(data / "formats" / name)
    assert len(clips) == count
    assert why in clips[0].missing
