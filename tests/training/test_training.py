import itertools
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from support import QUICK, data_of, interrupted_at, toy_rows, write_table

import signtok
from signtok.config.reading import read_settings
from signtok.core.tokens import Span, Tokens
from signtok.training import plan
from signtok.training.defaults import complete_settings
from signtok.training.example import Example
from signtok.training.translation_task import TranslationTask

BRIEF = QUICK | {"training.epochs": 2}


def test_the_transformer_learns_unseen_sentences(toy, toy_model):
    scores = signtok.load(toy_model).evaluate(toy)
    assert (scores["count"], scores["blind"]["exact"]) == (10, 0)
    assert scores["exact"] >= 90


@pytest.mark.parametrize("kind", ["bahdanau", "luong"])
def test_recurrent_translators_learn_too(toy, tmp_path, kind):
    settings = QUICK | {"translator.kind": kind, "training.epochs": 60}
    assert signtok.train(toy, tmp_path, settings=settings)["exact"] >= 80
    assert signtok.load(tmp_path).evaluate(toy)["exact"] >= 80


def test_the_camgoz_preset_trains(toy, tmp_path):
    signtok.train(toy, tmp_path, settings={"preset": "camgoz", "translator.width": 16, "training.steps": 5})
    settings = signtok.load(tmp_path).config.settings
    assert (settings.translator.decoder_layers, settings.search.beam, settings.search.length_penalty) == (
        4,
        3,
        0,
    )


def test_members_train_side_by_side_and_differ(toy, tmp_path):
    signtok.train(toy, tmp_path, settings=BRIEF | {"training.members": 2})
    first, second = signtok.load(tmp_path).ensemble.members
    assert not first.decoder.units.weight.equal(second.decoder.units.weight)


def test_a_model_is_a_folder_of_plain_files_that_can_move(toy_model, tmp_path):
    names = [
        "curves.json",
        "curves.png",
        "familiarity.safetensors",
        "model.json",
        "seen.json",
        "vocabulary.json",
        "weights.safetensors",
    ]
    assert sorted(path.name for path in toy_model.iterdir()) == names
    moved = signtok.load(shutil.copytree(toy_model, tmp_path / "moved"))
    assert moved.translate("RAIN SUN FOG") == signtok.load(toy_model).translate("RAIN SUN FOG")


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 99}, "newer signtok"), ({"fingerprint": "x"}, "other tokens"), ({"spans": 1}, "damaged")],
)
def test_a_model_that_cannot_be_trusted_is_refused(toy_model, tmp_path, change, message):
    config = shutil.copytree(toy_model, tmp_path / "model") / "model.json"
    config.write_text(json.dumps(json.loads(config.read_bytes()) | change))
    with pytest.raises(signtok.SigntokError, match=message):
        signtok.load(tmp_path / "model")


def test_nothing_is_overwritten_unasked(toy, toy_model, tmp_path):
    with pytest.raises(signtok.SigntokError, match="already holds a model"):
        signtok.train(toy, toy_model, settings=BRIEF)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(signtok.SigntokError, match="holds other files"):
        signtok.train(toy, tmp_path, settings=BRIEF)
    (tmp_path / "recognizer.safetensors").write_text("mine")
    signtok.train(toy, tmp_path, settings=BRIEF, overwrite=True)
    assert [(tmp_path / name).read_text() for name in ("notes.txt", "recognizer.safetensors")] == ["mine"] * 2


def test_the_same_command_finishes_an_interrupted_run(toy, tmp_path):
    settings = BRIEF | {"augment.enabled": True, "translator.dropout": 0.1}
    with interrupted_at(3):
        signtok.train(toy, tmp_path / "broken", settings=settings)
    with pytest.raises(signtok.SigntokError, match="unfinished run with other data or settings"):
        signtok.train(toy, tmp_path / "broken", settings=BRIEF)

    assert signtok.train(toy, tmp_path / "broken", settings=settings)["resumed_from_step"] == 3
    assert signtok.train(toy, tmp_path / "whole", settings=settings)["resumed_from_step"] == 0
    broken, whole = (
        signtok.load(tmp_path / name).ensemble.members[0].state_dict() for name in ("broken", "whole")
    )
    assert all(broken[name].equal(whole[name]) for name in whole)


def test_a_made_split_is_saved_and_used_for_evaluation(tmp_path):
    rows = [{"gloss": row["gloss"], "text": row["text"]} for row in toy_rows()]
    assert signtok.train(write_table(tmp_path / "c.csv", rows), tmp_path / "m", settings=BRIEF)["count"] == 12
    model = signtok.load(tmp_path / "m")
    scored = model.evaluate(write_table(tmp_path / "sorted.csv", rows[::-1]))["translations"]
    assert [model.config.splits[one["id"]] for one in scored] == ["test"] * 12


def test_without_dev_clips_some_are_held_out(tmp_path):
    corpus = write_table(tmp_path / "c.csv", [row for row in toy_rows() if row["split"] != "dev"])
    assert signtok.train(corpus, tmp_path / "m", settings=BRIEF)["count"] == 10
    assert [signtok.load(tmp_path / "m").evaluate(corpus, split)["count"] for split in ("train", "dev")] == [
        90,
        10,
    ]


def test_arrays_train_and_must_agree_in_width(tmp_path):
    rng, rows = np.random.default_rng(0), []
    for number in range(40):
        np.save(tmp_path / f"{number}.npy", 100 * np.eye(6)[number % 4] + rng.normal(size=(8, 6)))
        rows.append({"features": f"{number}.npy", "text": ["kırmızı", "蓝", "أخضر", "null"][number % 4]})
    corpus = write_table(tmp_path / "c.csv", rows)
    signtok.train(corpus, tmp_path / "m", settings=QUICK | {"training.epochs": 40})
    model = signtok.load(tmp_path / "m")
    assert [model.translate(tmp_path / row["features"]).text for row in rows[:4]] == [
        row["text"] for row in rows[:4]
    ]
    np.save(tmp_path / "wide.npy", np.ones((8, 7)))
    with pytest.raises(signtok.SigntokError, match="7 values a step, not 6"):
        model.translate(tmp_path / "wide.npy")


def test_a_speller_keeps_its_ngrams_and_reads_unseen_words(tmp_path):
    rows = [
        {"gloss": " ".join(f"{letter} - -" for letter in word), "text": "".join(word)}
        for word in itertools.permutations("abcdef", 3)
    ]
    corpus, settings = (
        write_table(tmp_path / "c.csv", rows),
        {"search.ngram_weight": 0.3, "training.epochs": 20},
    )
    dev = signtok.train(corpus, tmp_path / "m", settings=QUICK | settings)
    model = signtok.load(tmp_path / "m")
    assert (model.ensemble.vocabulary.unit, model.ensemble.ngrams is None) == ("char", False)
    assert model.evaluate(corpus, "dev")["cer"] == dev["cer"]
    assert model.evaluate(corpus)["exact"] >= 90


def examples(steps, text, count=50):
    return [
        Example(Tokens(array=np.ones((steps, 2)), spans=(Span("features", "features", 2),)), text)
    ] * count


@pytest.mark.parametrize(("steps", "shorten", "has_ctc"), [(200, 4, True), (16, 2, True), (3, 1, False)])
def test_shortening_and_ctc_follow_the_lengths(steps, shorten, has_ctc):
    translator = complete_settings(read_settings(), examples(steps, "a b c d"))[0].translator
    assert (translator.shorten, translator.ctc_weight > 0) == (shorten, has_ctc)


@pytest.mark.parametrize(("symbols", "changes_speed"), [("A B C", False), ("A A A A B B B", True)])
def test_only_symbols_that_follow_the_clock_change_speed(symbols, changes_speed):
    tokens = Tokens(array=np.array(symbols.split()), spans=(Span("symbols", "symbols", 1),))
    assert (
        complete_settings(read_settings(), [Example(tokens, "a b")] * 9)[0].augment.speed > 0
    ) == changes_speed


@pytest.mark.parametrize(("minutes", "members"), [(1, 2), (4, 4), (600, 8)])
def test_more_minutes_buy_more_members(monkeypatch, minutes, members):
    monkeypatch.setenv("SIGNTOK_WORKERS", "2")
    task = TranslationTask.of(
        replace(data_of(examples(20, "a b")), ready_at=0.0),
        read_settings(None, {"training.minutes": minutes, "training.device": "cpu"}),
    )
    batches = len(task.batches(np.random.default_rng(0)))
    # One member's useful run takes 100 seconds.
    monkeypatch.setattr(plan, "useful_epochs", lambda *_: 10)
    monkeypatch.setattr(plan, "_seconds_a_step", lambda *_: 10 / batches)
    monkeypatch.setattr(plan.time, "monotonic", lambda: 0.0)
    made = task.plan()
    assert made.members == members
    assert 0.8 * 60 * minutes < made.budget.seconds * members / 2 < 60 * minutes
