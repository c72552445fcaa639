"""No score is measured on what a model has learned from. The arrays' labels are random."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import QUICK, toy_rows, write_table

import signtok
from signtok import SigntokError

BRIEF = QUICK | {"training.steps": 2, "search.beam": 1, "text.single_signs": False}
STORED = Path(__file__).parents[1] / "stored/f66d446"


def noise(folder, count, seed=0, **cells):
    rng, rows = np.random.default_rng(seed), []
    Path(folder).mkdir(parents=True)
    for number in range(count):
        np.save(f"{folder}/{number:03}.npy", rng.normal(size=(4, 8)).astype(np.float32))
        rows.append({"features": f"{folder}/{number:03}.npy", "text": "abc"[rng.integers(3)], **cells})
    return rows


def table(rows, name="c.csv"):
    return write_table(Path(name), rows)


def counts(model, corpus, split="test"):
    scores = signtok.load(model).evaluate(corpus, split)
    assert scores["split"] == split
    return scores["count"], scores["seen_in_training"]


def scored(model, corpus):
    return [Path(one["id"]).name for one in signtok.load(model).evaluate(corpus)["translations"]]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def first():
    """50 clips without a split, and a model that held out 5 for dev and 5 for test."""
    rows = noise("clips", 50)
    signtok.train(table(rows, "first.csv"), "model", settings=BRIEF)
    return rows


def test_a_fine_tuned_model_remembers_every_model_before_it(first):
    for seed, (base, out) in enumerate([("model", "tuned"), ("tuned", "again")], 1):
        signtok.train(
            table(noise(out + "-clips", 10, seed), out + ".csv"),
            out,
            base=base,
            settings={"training.steps": 2},
        )
    assert scored("again", "first.csv") == scored("model", "first.csv")
    assert (counts("again", "first.csv"), counts("again", "tuned.csv")) == ((5, 45), (1, 9))


def test_fine_tuning_holds_out_only_what_the_first_model_did_not_train_on(first):
    grown = table(first + noise("more", 10, 1))
    dev = signtok.train(
        grown, "tuned", base="model", settings={"training.steps": 2, "training.split_seed": 1}
    )
    assert (dev["count"], dev["seen_in_training"]) == (6, 0)


def test_clips_are_known_under_any_name(first):
    held_out = scored("model", "first.csv")
    shutil.copytree("clips", "moved")
    for prefix in ("./clips", "moved"):
        rows = [row | {"features": row["features"].replace("clips", prefix)} for row in first]
        assert scored("model", table(rows)) == held_out
    assert counts("model", table([row | {"id": at, "split": "test"} for at, row in enumerate(first)])) == (
        5,
        45,
    )


def test_a_copy_in_other_bytes_is_known_by_its_tokens(first):
    for row in first:
        np.save(row["features"], np.load(row["features"]).astype(np.float64))
    assert counts("model", "first.csv") == (5, 45)


def test_new_clips_under_old_names_are_all_scored(first):
    shutil.rmtree("clips")
    assert counts("model", table(noise("clips", 30, seed=7))) == (30, 0)


def test_seen_clips_are_scored_only_under_their_own_names(first, command):
    assert [counts("model", "first.csv", split) for split in ("train", "dev", "all")] == [
        (40, 0),
        (5, 0),
        (5, 45),
    ]
    trained = {one["id"] for one in signtok.load("model").evaluate("first.csv", "train")["translations"]}
    rows = [row for row in first if row["features"] in trained]
    assert "were seen in training, so their score" in command("evaluate", "model", table(rows))[0]
    assert (
        "40 more clips were seen in training"
        in command("evaluate", "model", table(rows + noise("new", 3, 1)))[1]
    )
    assert (
        "seen in training"
        in command("evaluate", "model", table([row | {"split": "dev"} for row in rows]), "--split", "dev")[0]
    )


def test_clips_that_were_added_later_are_a_split_of_their_own(first, command):
    grown = table(first + noise("more", 7, 1))
    assert "7 clips were added after training" in command("evaluate", "model", grown)[2]
    assert counts("model", grown, "new") == (7, 0)
    assert "were added" not in command("evaluate", "model", grown, "--split", "new")[2]


def test_a_corpus_that_was_imported_twice_does_not_leak(command):
    rows = noise("a", 30)
    shutil.copytree("a", "b")
    corpus = table(rows + [row | {"features": "b" + row["features"][1:]} for row in rows])
    assert "30 of the 60 clips are copies" in command("check", corpus)[1]
    signtok.train(corpus, "model", settings=BRIEF)
    assert sorted(np.unique(scored("model", corpus), return_counts=True)[1]) == [2, 2, 2]


@pytest.fixture
def leaky():
    """Two dev clips and a test clip are copies of training clips, and a test clip is one of a dev clip."""
    rows = [
        row
        for seed, split in enumerate(("train", "dev", "test"))
        for row in noise(split, 6, seed, split=split)
    ]
    for original, copy in [
        ("train/0", "dev/0"),
        ("train/1", "dev/1"),
        ("train/2", "test/0"),
        ("dev/5", "test/1"),
    ]:
        shutil.copy(original.replace("/", "/00") + ".npy", copy.replace("/", "/00") + ".npy")
    return table(rows)


def test_training_warns_of_copies_across_splits_and_scores_leave_them_out(leaky, command):
    settings = [word for key, value in BRIEF.items() for word in ("--set", f"{key}={value}")]
    status, output, messages = command("train", leaky, "-o", "model", "--json", *settings)
    assert status == 0
    assert "row 8: 2 of the dev clips" in messages and "row 14: 2 of the test clips" in messages
    assert (json.loads(output)["count"], json.loads(output)["seen_in_training"]) == (4, 2)
    assert (counts("model", leaky, "dev"), counts("model", leaky)) == ((4, 2), (4, 2))

    translations = signtok.load("model").evaluate(leaky)["translations"]
    rescored = signtok.score(table(translations, "output.csv"), leaky)
    assert (rescored["count"], rescored["seen_in_training"]) == (4, 2)


def test_a_grid_leaves_copies_out(leaky):
    Path("r.yaml").write_text(json.dumps({"rows": [{"name": "A", "settings": BRIEF}]}))
    summary = signtok.grid("r.yaml", leaky, "grid")
    assert (summary["count"], summary["seen_in_training"]) == (4, 2)


def test_rows_of_symbols_go_by_id_and_content_together(toy, toy_model):
    train = [row | {"split": "test"} for row in toy_rows() if row["split"] == "train"]
    same, other_id, other_glosses = train[0], train[1] | {"id": "new"}, train[2] | {"gloss": "FOG"}
    assert scored(toy_model, table([same, other_id, other_glosses])) == ["new", train[2]["id"]]


def test_times_and_boxes_tell_the_clips_of_one_recording_apart(drawn_video):
    def row(name, split, start="", end="", box=""):
        return {
            "id": name,
            "video": drawn_video,
            "text": "a",
            "split": split,
            "start": start,
            "end": end,
            "box": box,
        }

    rows = [
        row("trained", "train", 0, 0.6, "0,0,128,224"),
        row("later", "test", 0.56, 1.2, "0,0,128,224"),
        row("beside", "test", 0, 0.6, "128,0,256,224"),
        row("nudged", "test", 0.04, 0.64, "2,0,130,224"),
        row("in fractions", "test", 0, 0.6, "0,0,0.5,1"),
        row("whole", "test"),
    ]
    signtok.train(table([*rows, row("other", "train", 1.2, 1.36)]), "model", settings=BRIEF)
    assert scored("model", "c.csv") == ["later", "beside"]


def test_a_borrowed_recognizer_brings_its_models_clips():
    rows = [row | {"gloss": row["text"].upper(), "split": "train"} for row in noise("clips", 8)]
    glosses = {"tokenizer": {"kind": "glosses", "reads": "features"}}
    signtok.train(table(rows), "model", settings=BRIEF | glosses)
    borrowed = glosses | {"tokenizer.recognizer": "model/recognizer.safetensors"}
    signtok.train(table(noise("own", 4, 1, split="train")), "other", settings=BRIEF | borrowed)
    assert counts(
        "other",
        table([row | {"split": "test"} for row in rows] + noise("new", 2, 2, gloss="A", split="test")),
    ) == (2, 8)


def test_a_stored_model_goes_on_by_its_ids_and_hands_them_on():
    stored, corpus = STORED / "models/bahdanau", STORED / "symbols.csv"
    assert counts(stored, corpus, "all") == (12, 48)
    signtok.train(table(toy_rows()[60:]), "tuned", base=stored, settings={"training.steps": 1})
    assert scored("tuned", corpus) == scored(stored, corpus)


def test_a_stored_model_says_that_it_cannot_know_other_ids(command):
    corpus = table([{"id": "./" + row["id"], "gloss": row["gloss"], "text": "a"} for row in toy_rows()[:3]])
    assert "at most by their ids" in command("evaluate", STORED / "models/luong", corpus)[2]
    assert "by their ids" not in command("evaluate", STORED / "models/luong", STORED / "symbols.csv")[2]


def test_for_a_stored_model_the_corpus_shows_which_clips_are_copies(drawn_video):
    shutil.copy(STORED / "clip.mp4", "copy.mp4")
    videos = [
        (STORED / "clip.mp4", "train"),
        ("copy.mp4", "test"),
        (drawn_video.with_name("test-012.mp4"), "test"),
    ]
    corpus = table([{"video": video, "text": "a", "split": split} for video, split in videos])
    assert scored(STORED / "models/fused", corpus) == ["test-012.mp4"]


def test_a_model_without_its_memory_is_damaged(first):
    Path("model/seen.json").unlink()
    with pytest.raises(SigntokError, match="damaged"):
        signtok.load("model")


def test_a_hand_shape_network_is_not_scored_on_its_own_images():
    settings = {"backbone": "test_resnet", "weights": "random", "size": 32, "training.steps": 1}
    signtok.handshape_train(STORED / "hands", "network", settings=settings)
    shutil.copytree(STORED / "hands", "renamed")
    with pytest.raises(SigntokError, match=r"All 2 images.*seen in training"):
        signtok.handshape_evaluate("network", "renamed")
    assert signtok.handshape_evaluate("network", "renamed", split="train")["count"] == 2
