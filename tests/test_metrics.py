import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from support import write_table

import signtok
from signtok.metrics import blind_guess, score_texts
from signtok.metrics.glosses import clean_glosses, weighted_edits

HYPOTHESES = ["morgen regnet es im norden", "es bleibt kalt"]
REFERENCES = ["morgen regnet es im süden und westen", "es bleibt sehr kalt"]


@pytest.mark.parametrize(("convention", "rouge"), [("nslt", 77.7269), ("signjoey", 78.3888)])
@pytest.mark.parametrize("stop", ["", " ."])
def test_the_papers_conventions(convention, rouge, stop):
    values = score_texts([text + stop for text in HYPOTHESES], REFERENCES, convention).values
    expected = {"bleu1": 66.6736, "bleu2": 55.5614, "bleu3": 42.4013, "bleu4": 34.4705, "chrf": 56.0425}
    assert {name: values[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    assert values["rouge_l"] == pytest.approx(rouge, abs=1e-4)


def test_the_standard_convention_is_sacrebleus():
    given, expected = [*HYPOTHESES, "Hello, you."], [*REFERENCES, "hello, you!"]
    values = score_texts(given, expected).values
    assert values["bleu4"] == pytest.approx(sacrebleu.corpus_bleu(given, [expected]).score)
    assert values["chrf"] == pytest.approx(sacrebleu.corpus_chrf(given, [expected]).score)


def test_error_rates_by_hand():
    values = score_texts(["a b", "", "c"], ["a x", "yz", "c"]).values
    # Words: 2 edits of 4. Characters: 3 edits of 6.
    assert (values["wer"], values["cer"], values["exact"]) == pytest.approx((50, 50, 100 / 3))


def test_chinese_counts_by_the_character():
    assert score_texts(["明天下雪"], ["明天下雨"]).values["wer"] == 25


def test_an_interval_has_the_binomial_width():
    low, high = score_texts(["a", "b"] * 200, ["a"] * 400).intervals["exact"]
    # 1.96 * sqrt(0.25 / 400) = 4.9 points.
    assert (low, high) == pytest.approx((45.1, 54.9), abs=0.7)


def test_gloss_cleaning():
    text = "__ON__ loc-NORDRAUM NORD cl-KOMMEN REGEN-PLUSPLUS WIE AUSSEHEN E R Z"
    assert clean_glosses(text) == ["NORD", "KOMMEN", "REGEN", "WIE-AUSSEHEN", "E+R+Z"]


@given(st.lists(st.sampled_from("abc"), max_size=8), st.lists(st.sampled_from("abc"), max_size=8))
def test_weighted_edits_are_never_fewer_than_plain_ones(one, other):
    assert Levenshtein.distance(one, other) <= weighted_edits(one, other) <= len(one) + len(other)


def test_the_blind_guess_is_the_most_typical_sentence():
    assert (
        blind_guess(["rare words here", "rain in the north", "rain in the south", "sun in the north"])
        == "rain in the north"
    )


def test_hypotheses_are_joined_by_id_and_none_may_be_missing(tmp_path):
    corpus = write_table(tmp_path / "c.csv", [{"id": "1", "text": "a"}, {"id": "2", "text": "b"}])
    rows = [{"id": "2", "hypothesis": "b"}, {"id": "1", "hypothesis": "a"}]
    assert signtok.score(write_table(tmp_path / "h.csv", rows), corpus)["exact"] == 100
    with pytest.raises(signtok.SigntokError, match="no hypothesis for 1 of the 2 clips"):
        signtok.score(write_table(tmp_path / "h.csv", rows[:1]), corpus)


def test_a_signjoey_log_is_matched(data):
    run, corpus = data / "phoenix/signjoey-run", data / "phoenix/symbols.csv"
    scores = signtok.score(run / "dev.text.tsv", corpus, split="dev", convention="signjoey")
    logged = {"bleu1": 47.81, "bleu2": 34.54, "bleu3": 27.00, "bleu4": 22.10, "chrf": 44.70, "rouge_l": 48.38}
    assert {name: round(scores[name], 2) for name in logged} == logged
    glosses = signtok.score(run / "dev.gloss.tsv", corpus, split="dev", convention="signjoey", column="gloss")
    assert round(glosses["wer"], 2) == 37.74
