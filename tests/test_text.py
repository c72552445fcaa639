import pytest
from hypothesis import given
from hypothesis import strategies as st

from signtok.text import UNKNOWN, Vocabulary
from signtok.training.defaults import choose_unit

SENTENCES = ["Yarın İstanbul'da yağmur", "明天 下雨", "غدا مطر", "<unk> </s> <pad> =1+1", "ﬁne ½"]


@pytest.mark.parametrize("unit", ["word", "char", "subword"])
def test_sentences_of_any_script_survive(unit):
    vocabulary = Vocabulary.learn(SENTENCES, unit, 60)
    assert [vocabulary.decode(vocabulary.encode(sentence)) for sentence in SENTENCES] == SENTENCES


@given(
    st.lists(st.text("abcß字", min_size=1, max_size=5), min_size=1, max_size=5),
    st.sampled_from(["word", "char", "subword"]),
)
def test_a_training_sentence_has_no_unknown_unit(words, unit):
    sentence = " ".join(words)
    assert UNKNOWN not in Vocabulary.learn([sentence], unit, 20).encode(sentence)


@pytest.mark.parametrize(
    ("sentences", "unit"),
    [
        (["red", "blue"] * 5, "word"),
        (["apple", "pear", "plum", "fig"], "char"),
        ([f"the big red house{number}" for number in range(20)], "subword"),
    ],
)
def test_the_unit_follows_how_often_words_recur(sentences, unit):
    assert choose_unit(sentences) == unit
