import itertools
import shutil

import numpy as np
import pytest
from stories import sentences_of
from support import write_table

import signtok
from signtok.text import Vocabulary


def rows_with_a_new_word():
    pairs = itertools.permutations(["RAIN", "SUN", "WIND", "SNOW", "FOG"], 2)
    sentences = [[*pair[:at], "FROST", *pair[at:]] for pair in pairs for at in range(3)]
    order = np.random.default_rng(0).permutation(len(sentences))
    return [
        {
            "gloss": " ".join(sentences[index]),
            "text": " ".join(reversed(sentences[index])).lower(),
            "split": "test" if number < 10 else "dev" if number < 15 else "train",
        }
        for number, index in enumerate(order)
    ]


def test_a_new_word_is_learned_and_the_old_ones_are_kept(toy, toy_model, tmp_path, command):
    corpus = write_table(tmp_path / "frost.csv", rows_with_a_new_word())
    before = (toy_model / "weights.safetensors").read_bytes()
    assert command("train", corpus, "--from", toy_model, "-o", tmp_path / "model")[0] == 0

    tuned = signtok.load(tmp_path / "model")
    assert signtok.load(toy_model).evaluate(corpus)["exact"] == 0
    assert tuned.evaluate(corpus)["exact"] >= 90
    assert tuned.evaluate(toy)["wer"] <= 20  # HAIL is in half of these, and in none of the new clips.
    assert (toy_model / "weights.safetensors").read_bytes() == before


def test_a_video_model_learns_a_correction_and_stands_alone(drawn, video_model, tmp_path):
    def renamed(text):
        return text.replace("dog", "puppy")

    videos, texts = zip(*sentences_of(drawn, 10), strict=True)
    rows = [
        {"video": one, "text": renamed(text), "split": "train"}
        for one, text in zip(videos, texts, strict=True)
    ]
    base = shutil.copytree(video_model, tmp_path / "base")
    signtok.train(write_table(tmp_path / "c.csv", rows), tmp_path / "model", base=base)
    shutil.rmtree(base)
    tuned = [one.text for one in signtok.load(tmp_path / "model").translate_many(videos)]
    assert tuned == list(map(renamed, texts)) != list(texts)


@pytest.mark.parametrize(
    "setting", ["translator.width=32", "text.unit=char", "tokenizer.fps=10", "training.members=3"]
)
def test_what_the_weights_depend_on_cannot_change(toy, toy_model, tmp_path, command, setting):
    status = command("train", toy, "--from", toy_model, "-o", tmp_path / "model", "--set", setting)[0]
    assert "With --from, the first model decides " + setting.split(".")[0] in status


@pytest.mark.parametrize("unit", ["word", "char", "subword"])
def test_an_extended_vocabulary_spells_new_text_and_keeps_its_numbers(unit):
    old = Vocabulary.learn(["rain in the north", "sun in the south"], unit, 30)
    new = old.extended(["größer in the 北海"])
    assert Vocabulary.special.unknown in old.encode("größer 北海")
    assert new.decode(new.encode("größer 北海")) == "größer 北海"
    assert new.encode("sun in the north") == old.encode("sun in the north")
