import json
import shutil

import numpy as np
import pytest
from made_up_signs import NAMES, RIGHT_HAND, by_left_hand, rows_of, write_signs, write_take
from safetensors.numpy import load_file, save_file
from support import QUICK, write_table

import signtok
from signtok.config.reading import read_settings
from signtok.core import Clip
from signtok.corpora.holdout import assign_folds
from signtok.training.splitting import read_splits

TAUGHT, UNTAUGHT = NAMES[:6], NAMES[6:]


@pytest.fixture(scope="module")
def signs(tmp_path_factory):
    return write_signs(tmp_path_factory.mktemp("signs"), TAUGHT, 3)


@pytest.fixture(scope="module")
def model(signs, tmp_path_factory):
    signtok.train(signs, folder := tmp_path_factory.mktemp("model"))
    return signtok.load(folder)


def read(model, folder, texts, **options):
    return model.translate_many([write_take(folder / f"{text}.npy", text, 99, **options) for text in texts])


def test_one_clip_teaches_a_sign_and_gives_no_score(tmp_path, command):
    signs = write_signs(tmp_path / "signs", TAUGHT, 1)
    status, output, messages = command("train", signs, "-o", tmp_path / "model")
    assert (status, output) == (0, "Trained, without clips to score.\n")
    assert "6 of the 6 clips are learned but not scored" in messages
    model = signtok.load(tmp_path / "model")
    assert [one.line for one in read(model, tmp_path, TAUGHT)] == TAUGHT
    with pytest.raises(signtok.SigntokError, match="were seen in training"):
        model.evaluate(signs)


def test_an_untaught_sign_is_called_unknown(model, tmp_path):
    known, unknown = read(model, tmp_path, TAUGHT), read(model, tmp_path, UNTAUGHT)
    assert [(one.text, one.doubt) for one in known] == [(name, None) for name in TAUGHT]
    assert {one.doubt for one in unknown} == {"unknown sign"}
    assert all(set(one.text.split()) <= set(TAUGHT) for one in unknown)
    assert max(one.confidence for one in unknown) <= 0.5 < min(one.confidence for one in known)


def on_the_wrong_side(points):
    changed = points.copy()
    changed[12:17, 91:112], changed[12:17, RIGHT_HAND] = points[12:17, RIGHT_HAND], 0
    return changed


@pytest.mark.parametrize("change", [by_left_hand, on_the_wrong_side, lambda points: points.repeat(2, axis=0)])
def test_handedness_pace_and_a_mistaken_side_change_nothing(model, tmp_path, change):
    assert [one.line for one in read(model, tmp_path, TAUGHT, change=change)] == TAUGHT


def test_signs_in_a_row_are_read_with_a_time_and_a_confidence_each(model, tmp_path, command):
    clip = write_take(tmp_path / "row.npy", "dog apple fish cat")
    (found,) = json.loads(command("translate", model.folder, clip, "--json")[1])
    assert (found["text"], found["unsure"]) == ("dog apple fish cat", False)
    # Rest takes 7 frames at each end, and the four signs have nearly equal shares of the rest.
    middles = [(word["start"] + word["end"]) / 2 for word in found["words"]]
    assert middles == pytest.approx(np.linspace(0.28, found["end"] - 0.28, 9)[1::2], abs=0.25)
    assert found["confidence"] == pytest.approx(np.mean([word["confidence"] for word in found["words"]]))


def test_a_low_sign_after_a_high_one_is_not_taken_for_rest(tmp_path):
    def lifted(points):
        points[5:-5, RIGHT_HAND, 1] -= 130
        return points

    signs = write_signs(tmp_path / "signs", TAUGHT[1:], 1)
    high = np.load(write_take(signs / "apple/0.npy", "apple", change=lifted))
    signtok.train(signs, tmp_path / "model")
    model = signtok.load(tmp_path / "model")
    (row,) = read(model, tmp_path, ["cat"], change=lambda points: np.concatenate([high[:-5], points[5:]]))
    assert row.text == "apple cat"


def test_a_sign_that_is_repeated_counts_twice_only_after_a_rest(model, tmp_path):
    (with_rest,) = read(model, tmp_path, ["dog"], change=lambda points: np.concatenate([points, points]))
    assert (read(model, tmp_path, ["dog dog"])[0].text, with_rest.text) == ("dog", "dog dog")


@pytest.mark.parametrize("row", ["dog {} cat", "dog {}"])
def test_an_untaught_sign_in_a_row_marks_the_line(model, tmp_path, row):
    rows = read(model, tmp_path, map(row.format, UNTAUGHT))
    assert [one.doubt for one in rows] == ["unknown sign"] * len(UNTAUGHT)


def test_evaluate_gives_the_cross_validation_under_its_name(tmp_path, command):
    signs = write_signs(tmp_path / "signs", TAUGHT, 3)
    write_take(signs / "cat/wrong.npy", "dog", 7)
    trained = signtok.train(signs, tmp_path / "model")
    scores = signtok.load(tmp_path / "model").evaluate(signs, report=tmp_path / "report.html")
    assert (trained.split, trained.count) == (scores.split, scores.count) == ("cross-validation", 19)
    assert trained.exact == scores.exact < 100
    # With that clip among the templates, it would have been read as its own folder says.
    assert {one["id"]: one["hypothesis"] for one in scores.translations}["cat/wrong.npy"] == "dog"
    assert "Split 'cross-validation': 19 clips" in command("evaluate", tmp_path / "model", signs)[1]


def test_clips_that_were_added_later_are_scored_as_any_unseen_ones(signs, model, tmp_path):
    scores = model.evaluate(write_signs(shutil.copytree(signs, tmp_path / "signs"), TAUGHT, 1, first=3))
    assert (scores.split, scores.count, scores.seen_in_training) == ("test", 6, 18)


def test_a_copy_does_not_vouch_for_its_original(tmp_path):
    signs = write_signs(tmp_path / "signs", TAUGHT, 1)
    for name in TAUGHT:
        shutil.copy(signs / name / "0.npy", signs / name / "copy.npy")
    assert signtok.train(signs, tmp_path / "model").count == 0


def test_folds_keep_signers_whole_where_others_show_their_signs():
    clips = [
        Clip(id=f"{text}{who}{take}", text=text, signer=who) for text in "xy" for who in "ab" for take in "12"
    ]
    folds = assign_folds(clips)
    assert len({(clip.signer, folds[clip.id]) for clip in clips}) == len(set(folds.values())) == 2
    apart = [clip for clip in clips if clip.id[:2] in ("xa", "yb")]
    assert len({(clip.text, assign_folds(apart)[clip.id]) for clip in apart}) == 4


@pytest.mark.parametrize(
    ("texts", "settings", "expected"),
    [
        (TAUGHT * 2, {}, True),
        ([*NAMES, "thank you"] * 2, {}, True),
        (NAMES, {}, False),  # Words that do not recur may be spelled.
        (NAMES, {"text.single_signs": True}, True),
        (TAUGHT * 2, {"text.single_signs": False}, False),
        (TAUGHT * 2, {"translator.kind": "luong"}, False),
        (["the cat", "a dog", "cat"] * 2, {}, False),
        (["今天天气很好啊", "我想要喝一杯水"] * 3, {}, False),
    ],
)
def test_a_table_is_of_single_signs_if_its_texts_are_words_that_recur(tmp_path, texts, settings, expected):
    table = write_table(tmp_path / "c.csv", rows_of(tmp_path, texts))
    assert read_splits(table, read_settings(None, settings)).single_signs == expected


def test_new_signs_are_added_without_the_first_corpus_and_the_old_ones_stay(model, tmp_path):
    scores = signtok.train(write_signs(tmp_path / "new", UNTAUGHT, 2), tmp_path / "model", base=model.folder)
    assert (scores.split, scores.count) == ("cross-validation", 8)
    assert [one.line for one in read(signtok.load(tmp_path / "model"), tmp_path, NAMES)] == NAMES


def test_a_clip_that_is_taught_again_takes_its_new_name_and_scores_nothing(signs, model, tmp_path):
    again = shutil.copytree(signs, tmp_path / "signs")
    (again / "cat").rename(again / "big cat")
    assert signtok.train(again, tmp_path / "model", base=model.folder).count == 0
    assert read(signtok.load(tmp_path / "model"), tmp_path, ["cat"])[0].line == "big cat"


def test_sentences_cannot_be_added_to_single_signs(model, tmp_path):
    table = write_table(tmp_path / "c.csv", rows_of(tmp_path, ["cat dog", "dog egg fish"]))
    with pytest.raises(signtok.SigntokError, match="has sentences such as 'cat dog'"):
        signtok.train(table, tmp_path / "model", base=model.folder)


def test_one_sign_is_too_few(tmp_path):
    with pytest.raises(signtok.SigntokError, match="two signs to tell apart"):
        signtok.train(write_signs(tmp_path / "signs", ["cat"], 3), tmp_path / "model")


def test_many_clips_train_a_translator_too_which_takes_nothing_from_later_signs(tmp_path):
    signs = write_signs(write_signs(tmp_path / "signs", TAUGHT[:4], 14), ["fish"], 1)
    scores = signtok.train(signs, tmp_path / "model", settings=QUICK | {"training.epochs": 10})
    assert (scores.split, scores.exact) == ("dev", 100)
    signtok.train(write_signs(tmp_path / "new", ["jam"], 1), tmp_path / "more", base=tmp_path / "model")
    model, texts = signtok.load(tmp_path / "more"), [*TAUGHT[:4], "fish", "jam", "jam cat"]
    assert model.ensemble is not None
    assert [one.text for one in read(model, tmp_path, texts)] == texts


@pytest.mark.parametrize("name", ["clips", "signs", "projection"])
def test_damaged_templates_are_refused(model, tmp_path, name):
    path = shutil.copytree(model.folder, tmp_path / "copy") / "templates.safetensors"
    arrays = load_file(path)
    save_file(arrays | {name: arrays[name][1:]}, path)
    with pytest.raises(signtok.SigntokError, match="damaged"):
        signtok.load(tmp_path / "copy")


def test_one_real_video_of_each_sign_is_enough(data, tmp_path):
    videos, colours = data / "croatian-colours/videos", ["bijelo", "crn", "crvena"]
    for colour in colours:
        (tmp_path / "signs" / colour).mkdir(parents=True)
        shutil.copy(videos / f"{colour}_00.mp4", tmp_path / "signs" / colour)
    signtok.train(tmp_path / "signs", tmp_path / "model")
    found = signtok.load(tmp_path / "model").translate_many(
        [videos / f"{colour}_05.mp4" for colour in colours]
    )
    assert [one.text for one in found] == colours


def test_training_stops_when_dev_is_flat_unless_its_length_is_set(tmp_path):
    rows = rows_of(tmp_path, TAUGHT[:2] * 6, split="train") + rows_of(
        tmp_path, TAUGHT[:2] * 15, 50, split="dev"
    )
    table, settings = write_table(tmp_path / "c.csv", rows), QUICK | {"translator.width": 16}
    steps = []
    for name, own in {"free": {}, "set": {"training.steps": 30}}.items():
        signtok.train(table, tmp_path / name, settings=settings | {"training.batch_clips": 2} | own)
        steps.append(json.loads((tmp_path / name / "curves.json").read_bytes())[0][-1]["step"])
    assert steps[0] < 400  # Of 500.
    assert steps[1] == 30
