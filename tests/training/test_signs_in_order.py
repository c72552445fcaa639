import itertools
from dataclasses import replace

import numpy as np
import pytest
from made_up_signs import rows_of, write_take
from support import QUICK, write_table

import signtok
from signtok.config.reading import read_settings
from signtok.matching.hmm import steps_of
from signtok.training.data import prepare_data
from signtok.training.translation_task import TranslationTask

SLOTS = ["cat", "dog", "goat"], ["apple", "bread", "egg"], ["hat", "ink", "jam"]
# Any two words of a training sentence tell its third, so reciting would do. New sentences break that rule.
KNOWN, NEW = [], []
for numbers in itertools.product(range(3), repeat=3):
    (NEW if sum(numbers) % 3 else KNOWN).append(
        " ".join(slot[at] for slot, at in zip(SLOTS, numbers, strict=True))
    )


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sentences")
    rows = rows_of(folder, KNOWN * 4, split="train") + rows_of(folder, NEW, first=100, split="test")
    return write_table(folder / "c.csv", rows)


@pytest.fixture(scope="module")
def data(corpus):
    return prepare_data(corpus, read_settings(None, {}))


@pytest.fixture(scope="module")
def model(corpus):
    signtok.train(
        corpus, corpus.parent / "model", settings=QUICK | {"training.steps": 80, "augment.enabled": True}
    )
    return signtok.load(corpus.parent / "model")


def test_new_sentences_are_read_and_not_recited(corpus, model):
    assert model.evaluate(corpus).exact >= 90


def test_spliced_clips_show_the_signs_that_their_new_text_names(data):
    task, rng = TranslationTask.of(data, read_settings(None, {})), np.random.default_rng(0)
    spliced = [task.in_order.spliced(index, rng) for index in range(20)]
    assert [task.in_order.models.read(steps_of(clip, True)) for clip, _ in spliced] == [
        one for _, one in spliced
    ]
    texts = {task.vocabulary.decode(units) for _, units in spliced}
    assert texts & set(NEW)
    assert texts <= {*NEW, *KNOWN}  # Each word stands where such words do.


def test_text_in_another_order_gets_no_word_models(tmp_path):
    rows = rows_of(tmp_path, [*KNOWN, *NEW] * 2, split="train")
    data = prepare_data(write_table(tmp_path / "c.csv", rows), read_settings(None, {}))
    backwards = [replace(one, text=" ".join(one.text.split()[::-1])) for one in data.train]
    task = TranslationTask.of(replace(data, train=backwards), read_settings(None, {}))
    assert (task.in_order, task.settings.augment.splice, task.settings.search.hmm_weight) == (None, 0, 0)


def test_a_new_sign_is_added_and_sentences_that_the_new_clips_lack_are_still_read(corpus, model, tmp_path):
    texts = ["cat fish hat", "cat fish ink", "cat apple hat"]
    table = write_table(tmp_path / "c.csv", rows_of(tmp_path, texts * 3, split="train"))
    signtok.train(table, tmp_path / "model", base=model.folder)
    tuned = signtok.load(tmp_path / "model")
    assert tuned.translate(write_take(tmp_path / "new.npy", texts[0], 50)).text == texts[0]
    assert tuned.evaluate(corpus).exact >= 90


def test_a_clip_too_short_for_any_sentence_still_gets_a_line(model, tmp_path):
    assert model.translate(
        write_take(tmp_path / "short.npy", "cat", change=lambda points: points[9:12])
    ).unsure
