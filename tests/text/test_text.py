import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from signtok.config.settings import Settings
from signtok.core.tokens import Span, Tokens
from signtok.text import Vocabulary
from signtok.training.defaults import choose_unit, complete_settings
from signtok.training.example import Example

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
    assert Vocabulary.special.unknown not in Vocabulary.learn([sentence], unit, 20).encode(sentence)


@pytest.mark.parametrize(
    ("sentences", "unit"),
    [
        (["red", "blue"] * 5, "word"),
        (["apple", "pear", "plum", "fig"], "char"),
        ([f"the big red house{number}" for number in range(20)], "subword"),
        (["明天下雨", "今天下雪", "他去北京"] * 3, "char"),
        (["あしたは雨です", "きょうは雪です"] * 3, "char"),
        (["พรุ่งนี้ฝนจะตกหนัก", "วันนี้ฉันไปตลาด"] * 3, "subword"),
        (["你好", "谢谢", "对不起"] * 3, "word"),
        (["สวัสดี", "ขอบคุณ"] * 3, "word"),
        (["明天 北京 下雨", "今天 北京 下雪"] * 3, "word"),
    ],
)
def test_the_unit_follows_how_often_words_recur(sentences, unit):
    assert choose_unit(sentences) == unit


@pytest.mark.parametrize("words", ["明天 北京 下雨 他们 喜欢 学校", "พรุ่งนี้ ฝน ตลาด แมว เก้าอี้ น้ำเย็น"])
def test_a_new_sentence_without_spaces_can_be_written(words):
    new, *sentences = map("".join, itertools.permutations(words.split(), 4))
    tokens = Tokens(array=np.ones((60, 2)), spans=(Span("features", "features", 2),))
    _, vocabulary = complete_settings(Settings(), [Example(tokens, text) for text in sentences * 3])
    assert vocabulary.decode(vocabulary.encode(new)) == new
    assert len(vocabulary.units) < len(sentences) / 2
