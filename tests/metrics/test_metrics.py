from collections import Counter

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from support import write_table

import signtok
from signtok.metrics import blind_guess, quick_score, score_texts, score_values
from signtok.metrics.gloss_wer import clean_glosses, weighted_edits
from signtok.metrics.measures import measures_of
from signtok.metrics.significance import p_value

HYPOTHESES = ["morgen regnet es im norden", "es bleibt kalt"]
REFERENCES = ["morgen regnet es im süden und westen", "es bleibt sehr kalt"]


@pytest.mark.parametrize(("convention", "rouge"), [("nslt", 77.7269), ("signjoey", 78.3888)])
@pytest.mark.parametrize("stop", ["", " ."])
def test_the_papers_conventions(convention, rouge, stop):
    values = score_texts([text + stop for text in HYPOTHESES], REFERENCES, convention)
    expected = {"bleu1": 66.6736, "bleu2": 55.5614, "bleu3": 42.4013, "bleu4": 34.4705, "chrf": 56.0425}
    assert {name: values[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    assert values["rouge_l"] == pytest.approx(rouge, abs=1e-4)


def test_the_standard_convention_is_sacrebleus():
    given, expected = [*HYPOTHESES, "Hello, you."], [*REFERENCES, "hello, you!"]
    values = score_texts(given, expected)
    assert values["bleu4"] == pytest.approx(sacrebleu.corpus_bleu(given, [expected]).score)
    assert values["chrf"] == pytest.approx(sacrebleu.corpus_chrf(given, [expected]).score)


def test_error_rates_by_hand():
    values = score_texts(["a b", "", "c"], ["a x", "yz", "c"])
    # Words: 2 edits of 4. Characters: 3 edits of 6.
    assert (values["wer"], values["cer"], values["exact"]) == pytest.approx((50, 50, 100 / 3))


def test_chinese_counts_by_the_character():
    assert score_texts(["明天下雪"], ["明天下雨"])["wer"] == 25


def test_an_interval_has_the_binomial_width():
    low, high = score_texts(["a", "b"] * 200, ["a"] * 400)["intervals"]["exact"]
    # 1.96 * sqrt(0.25 / 400) = 4.9 points.
    assert (low, high) == pytest.approx((45.1, 54.9), abs=0.7)


@pytest.mark.parametrize(
    ("right", "count", "expected"), [(5, 5, (47.82, 100)), (0, 5, (0, 52.18)), (7, 20, (15.39, 59.22))]
)
def test_exact_has_clopper_and_pearsons_interval(right, count, expected):
    intervals = score_texts(["a"] * right + ["b"] * (count - right), ["a"] * count)["intervals"]
    assert intervals["exact"] == pytest.approx(expected, abs=0.01)
    # One word a sentence makes these the same question, answered by resampling.
    assert intervals["rouge_l"] == pytest.approx(expected, abs=3)
    assert [100 - end for end in intervals["wer"][::-1]] == pytest.approx(expected, abs=3)


@pytest.mark.parametrize("convention", ["standard", "nslt", "signjoey"])
@pytest.mark.parametrize("given", [REFERENCES, HYPOTHESES, ["x", "y"], ["", ""]])
def test_two_sentences_leave_much_doubt_about_every_score(given, convention):
    scores = score_texts(given, REFERENCES, convention)
    for name, (low, high) in scores["intervals"].items():
        assert low <= scores[name] <= high
        assert high - low > 40, name


def test_intervals_of_five_sentences_cover_the_truth():
    rng, reference = np.random.default_rng(0), "a b c d e f"
    # Mostly right, and now and then far off: the case in which a plain bootstrap covers two times in three.
    outputs, shares = [reference, "a b c d x f", "x y z d u v"], [0.7, 0.1, 0.2]
    truth = score_texts([reference] * 7 + outputs[1:2] + outputs[2:] * 2, [reference] * 10)
    samples = Counter(tuple(sorted(rng.choice(outputs, 5, p=shares))) for _ in range(400))
    covered = Counter()
    for sample, times in samples.items():
        for name, (low, high) in score_texts(sample, [reference] * 5)["intervals"].items():
            covered[name] += times * (low <= truth[name] <= high)
    assert min(covered.values()) >= 0.95 * 400


UNSPACED = {
    "thai": ("char", "พรุ่งนี้ฝนจะตกที่ภาคใต้ 20 มม.", "พรุ่งนี้ฝนจะตกที่ภาคเหนือ 25 มม."),
    "lao": ("char", "ມື້ນີ້ຂ້ອຍໄປຕະຫຼາດ", "ມື້ອື່ນຂ້ອຍໄປຕະຫຼາດ"),
    "khmer": ("char", "ថ្ងៃនេះខ្ញុំទៅផ្សារ។", "ថ្ងៃនេះខ្ញុំទៅសាលា។"),
    "burmese": ("char", "ကျွန်တော်ဈေးသွားမယ်။", "ကျွန်တော် ကျောင်းသွားမယ်။"),
    "japanese": ("char", "明日は雪が降ります。", "明日は雨が降ります。"),
    "chinese": ("zh", "他说：“明天下雪”，气温-5度。", "他说：“明天下雨”……气温15度。"),
}


@pytest.mark.parametrize(("tokenizer", "given", "expected"), UNSPACED.values(), ids=UNSPACED)
def test_scripts_without_spaces_score_as_in_sacrebleu(tokenizer, given, expected):
    scores = score_texts([given], [expected])
    assert scores["bleu4"] == pytest.approx(
        sacrebleu.corpus_bleu([given], [[expected]], tokenize=tokenizer).score
    )
    assert f"tok:{tokenizer}" in scores["signature"]
    for convention in ("standard", "nslt", "signjoey"):
        near, perfect = (score_texts([text], [expected], convention) for text in (given, expected))
        assert (perfect["bleu4"], perfect["wer"]) == (pytest.approx(100), 0)
        assert near["wer"] < 50 < near["rouge_l"]


def test_spaces_between_chinese_characters_are_not_scored():
    values = score_texts(["明 天 下 雪", "你 好"], ["明 天 下 雨", "你好"])
    assert (values["cer"], values["exact"]) == (pytest.approx(100 / 6), 50)


def test_a_chinese_gloss_is_one_unit():
    assert quick_score("gloss_wer", ["明天 下雪"], ["明天 下雨"]) == 50
    assert score_texts(["明天 下雪"], ["明天 下雨"], "signjoey")["wer"] == 50


@given(
    st.lists(st.tuples(st.text("ab c.", max_size=12), st.text("ab c.", min_size=1, max_size=12)), min_size=1)
)
def test_bleu_and_chrf_equal_sacrebleus_on_any_text(pairs):
    given, expected = zip(*pairs, strict=True)
    values = score_values(given, expected, "standard")
    assert values["chrf"] == pytest.approx(sacrebleu.corpus_chrf(given, [expected]).score)
    assert values["bleu4"] == pytest.approx(sacrebleu.corpus_bleu(given, [expected], force=True).score)


def test_five_clips_cannot_show_a_significant_difference():
    right, wrong = ([measures_of([text] * 5, ["a"] * 5, "standard")["wer"]] for text in "ab")
    assert p_value(right, wrong) == pytest.approx(2 / 2**5, abs=0.02)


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
