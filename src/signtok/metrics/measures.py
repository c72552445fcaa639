"""Every score is a function of summed per-sentence counts, which makes resampling cheap."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import LCSseq, Levenshtein

from signtok.metrics.gloss_wer import clean_glosses, weighted_edits
from signtok.text.scripts import ScriptCounts, lacks_spaces, scoring_units, without_inner_spaces

BLEU_ORDERS, CHRF_ORDERS, CHRF_BETA = 4, 6, 2


class Measure(NamedTuple):
    rows: np.ndarray  # (sentences, counts)
    compute: Callable[[list[float]], float]  # From the sum of the rows to the score.
    extremes: np.ndarray  # (2, counts): a sentence of the mean length that is all right, and one all wrong.

    @property
    def value(self) -> float:
        return float(self.compute(self.rows.sum(axis=0).tolist()))


def measures_of(hypotheses: Sequence[str], references: Sequence[str], convention: str) -> dict[str, Measure]:
    given, expected = plain = typed = tidied(hypotheses), tidied(references)
    if convention != "standard":
        given, expected = map(_as_in_papers, typed)
        plain = [text.removesuffix(" .") for text in given], [text.removesuffix(" .") for text in expected]
    letters = [list(map(without_inner_spaces, texts)) for texts in plain]
    measures = bleu(given, expected, convention) | {
        "rouge_l": _mean(map(partial(_rouge_l, convention=convention), given, expected, strict=True)),
        "chrf": _chrf(given, expected),
        "wer": error_rate(*plain, scoring_units),
        "cer": error_rate(letters[0], letters[1], str),
        "exact": _mean(one == other for one, other in zip(*letters, strict=True)),
    }
    if convention == "signjoey" and not lacks_spaces(typed[1]):
        measures["wer"] = error_rate(*typed, _glosses_of, weighted_edits)
    return measures


def tidied(texts: Sequence[str]) -> list[str]:
    return [" ".join(unicodedata.normalize("NFC", text).split()) for text in texts]


def bleu_tokenizer(references: Sequence[str], convention: str) -> str:
    """sacrebleu's name for the one that suits the references' script."""
    if convention != "standard":
        return "none"
    counts = ScriptCounts.of(" ".join(references))
    if counts.characters <= counts.spaced_words:
        return "13a"
    return "zh" if counts.han >= 0.9 * counts.characters else "char"


def bleu(given: Sequence[str], expected: Sequence[str], convention: str) -> dict[str, Measure]:
    from sacrebleu.metrics import BLEU  # Translating needs only `shared_words`.

    tokenizer = bleu_tokenizer(expected, convention)
    if tokenizer in ("13a", "none"):  # These split only at spaces and punctuation.
        given, expected = ([" ".join(scoring_units(text)) for text in texts] for texts in (given, expected))
    counter = BLEU(tokenize=tokenizer, force=True, effective_order=True)
    each = (counter.sentence_score(one, [other]) for one, other in zip(given, expected, strict=True))
    rows = np.array([[one.sys_len, one.ref_len, *one.counts, *one.totals] for one in each], float)
    grams = np.maximum(rows[:, 1:2] - np.arange(BLEU_ORDERS), 0).mean(axis=0)
    extremes = np.array([[grams[0], grams[0], *right * grams, *grams] for right in (1, 0)])

    def compute(total: list[float], order: int) -> float:
        # Only the lengths' ratio counts, and sacrebleu wants whole numbers where resampling gives fractions.
        lengths = [round(1000 * length) for length in total[:2]]
        matches, counts = total[2:][:order], total[2 + BLEU_ORDERS :][:order]
        smoothing = "exp" if convention == "standard" else "none"
        result = BLEU.compute_bleu(matches, counts, *lengths, smoothing, max_ngram_order=order)
        return min(result.score, 100.0)

    orders = range(1, BLEU_ORDERS + 1)
    return {f"bleu{order}": Measure(rows, partial(compute, order=order), extremes) for order in orders}


def error_rate(
    given: Sequence[str],
    expected: Sequence[str],
    split: Callable[[str], Sequence[str]],
    distance: Callable[[Any, Any], int] = Levenshtein.distance,
) -> Measure:
    pairs = zip(map(split, given), map(split, expected), strict=True)
    rows = np.array([(distance(one, other), len(other)) for one, other in pairs], float)
    edits, length = rows[:, 0].max(), rows[:, 1].mean()
    # Insertions have no limit, so a sentence can be as bad as the worst that was seen.
    return Measure(rows, _percent, np.array([[0, length], [max(edits, length), length]]))


def _as_in_papers(texts: list[str]) -> list[str]:
    """Lowercase, and ending in a stop that counts as a word, as the field's PHOENIX references do.

    The side as a whole decides: a system that writes stops is not given those that it forgot.
    """
    has_stops = 2 * sum(text.endswith(tuple(".?!。？！")) for text in texts) > sum(map(bool, texts))
    return [
        text.lower() if has_stops or text.endswith(" .") else f"{text.lower()} .".strip() for text in texts
    ]


def _glosses_of(text: str) -> list[str]:
    return clean_glosses(text.removesuffix(" ."))


def _chrf(given: Sequence[str], expected: Sequence[str]) -> Measure:
    """As sacrebleu's, whose counts for one sentence are not public."""

    def counts(hypothesis: str, reference: str, order: int) -> tuple[int, int, int]:
        texts = hypothesis.replace(" ", ""), reference.replace(" ", "")
        ours, theirs = (Counter(one[at : at + order] for at in range(len(one) - order + 1)) for one in texts)
        return ours.total() if theirs else 0, theirs.total(), (ours & theirs).total()

    def compute(total: list[float]) -> float:
        orders = zip(total[::3], total[1::3], total[2::3], strict=True)
        shares = [(shared / ours, shared / theirs) for ours, theirs, shared in orders if ours and theirs]
        precision, recall = (sum(one) / len(one) for one in zip(*shares or [(0, 0)], strict=True))
        return 100 * _f_score(precision, recall, CHRF_BETA)

    pairs = zip(given, expected, strict=True)
    rows = np.array([[counts(*pair, order + 1) for order in range(CHRF_ORDERS)] for pair in pairs], float)
    extremes = np.array([np.outer(rows[:, :, 1].mean(axis=0), [1, 1, right]).ravel() for right in (1, 0)])
    return Measure(rows.reshape(len(rows), -1), compute, extremes)


def shared_words(one: str, other: str) -> float:
    """ROUGE-L (F1) of one pair, from 0 to 1, in any letter case. Two empty sentences are alike."""
    common, given, expected = _lcs_counts(one.casefold(), other.casefold())
    return 2 * common / (given + expected) if given + expected else 1.0  # `_f_score` would round differently.


def _rouge_l(hypothesis: str, reference: str, convention: str) -> float:
    common, given, expected = _lcs_counts(hypothesis, reference)
    if not common:
        return 0.0
    precision, recall = common / given, common / expected
    beta = {"standard": 1.0, "nslt": precision / recall, "signjoey": 1.2}[convention]
    return _f_score(precision, recall, beta)


def _lcs_counts(hypothesis: str, reference: str) -> tuple[int, int, int]:
    """The words in the longest common subsequence, in the hypothesis, and in the reference."""
    given, expected = scoring_units(hypothesis), scoring_units(reference)
    return LCSseq.similarity(given, expected), len(given), len(expected)


def _f_score(precision: float, recall: float, beta: float) -> float:
    return precision and (1 + beta**2) * precision * recall / (recall + beta**2 * precision)


def _percent(total: list[float]) -> float:
    return 100 * total[0] / (total[1] or 1)


def _mean(values: Iterable[float]) -> Measure:
    return Measure(np.array([(value, 1) for value in values], float), _percent, np.array([[1, 1], [0, 1]]))
