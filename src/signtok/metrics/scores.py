"""Every score is a function of summed per-sentence counts, which makes the bootstrap cheap."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, get_args

import numpy as np
from rapidfuzz.distance import Indel, LCSseq, Levenshtein

from signtok.core.errors import SigntokError, suggest
from signtok.metrics.glosses import clean_glosses, weighted_edits

Convention = Literal["standard", "nslt", "signjoey"]
CONVENTIONS = get_args(Convention)
RESAMPLES = 1000
_HAN = re.compile(r"([\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff])")

Measure = tuple[list[Any], Callable[[Any], float]]
"""Each sentence's counts, and the function from their sum to a score."""


@dataclass(frozen=True)
class Scores:
    values: dict[str, float]
    intervals: dict[str, tuple[float, float]]  # 95%, by resampling sentences.
    count: int
    signature: str

    def to_json(self) -> dict[str, Any]:
        intervals = {name: list(interval) for name, interval in self.intervals.items()}
        return {**self.values, "count": self.count, "signature": self.signature, "intervals": intervals}


def score_texts(hypotheses: Sequence[str], references: Sequence[str], convention: str = "standard") -> Scores:
    import sacrebleu  # Here and below: translating needs only `shared_words`.

    check_convention(convention)
    measures = measures_of(hypotheses, references, convention)
    count = len(references)
    totals: dict[str, list[np.ndarray]] = {name: [] for name in measures}
    counts = {name: np.array(rows, float) for name, (rows, _) in measures.items()}
    rng = np.random.default_rng(0)
    for _ in range(RESAMPLES):
        picks = np.bincount(rng.integers(count, size=count), minlength=count).astype(float)
        for name in measures:
            totals[name].append(picks @ counts[name])
    values, intervals = {}, {}
    for name, (_, compute) in measures.items():
        values[name] = float(compute(counts[name].sum(axis=0).tolist()))
        low, high = np.percentile([compute(total.tolist()) for total in totals[name]], [2.5, 97.5])
        intervals[name] = float(low), float(high)
    details = {
        "standard": "case:mixed|tok:13a|smooth:exp|rouge:f1",
        "nslt": "case:lc|tok:none|stop:added|smooth:none|rouge:nslt",
        "signjoey": "case:lc|tok:none|stop:added|smooth:none|rouge:beta1.2|wer:gloss",
    }[convention]
    signature = f"{convention}|n:{count}|{details}|cjk:char|sacrebleu:{sacrebleu.__version__}"
    return Scores(values, intervals, count, signature)


def check_convention(convention: str) -> None:
    if convention not in CONVENTIONS:
        raise SigntokError(f"Unknown convention '{convention}'. {suggest(convention, CONVENTIONS)}")


def quick_score(name: str, hypotheses: Sequence[str], references: Sequence[str]) -> float:
    """`bleu4`, `wer` or `cer` alone, under the standard convention."""
    given, expected = _tidy(hypotheses), _tidy(references)
    if name == "cer":
        rows, compute = _error_rate(given, expected, Levenshtein.distance)
    elif name == "wer":
        rows, compute = _error_rate(_words(given), _words(expected), Levenshtein.distance)
    else:
        rows, compute = _bleu(_words(given), _words(expected), "standard")[name]
    return float(compute(np.sum(rows, axis=0).tolist()))


def shared_words(one: str, other: str) -> float:
    """The share of two sentences' words that match, in order: ROUGE-L for one pair, from 0 to 1."""
    return Indel.normalized_similarity(*_words([one.casefold(), other.casefold()]))


def blind_guess(sentences: Sequence[str]) -> str:
    """The training sentence most like all the others: a strong answer for one who sees no signing."""

    def grams(sentence: str) -> set[tuple[str, ...]]:
        words = _words([sentence])[0]
        return {tuple(words[at : at + size]) for size in range(1, 5) for at in range(len(words) - size + 1)}

    own = {sentence: grams(sentence) for sentence in sentences}
    shared = Counter(gram for sentence in sentences for gram in own[sentence])
    typical = sum(len(own[sentence]) for sentence in sentences) / len(sentences)
    return max(own, key=lambda text: sum(shared[gram] for gram in own[text]) / max(len(own[text]), typical))


def _tidy(texts: Sequence[str]) -> list[str]:
    return [" ".join(unicodedata.normalize("NFC", text).split()) for text in texts]


def _as_in_papers(texts: list[str]) -> list[str]:
    """Lowercase, and ending in a stop that counts as a word, as the field's PHOENIX references do.

    The side as a whole decides: a system that writes stops is not given those that it forgot.
    """
    has_stops = 2 * sum(text.endswith(tuple(".?!。？！")) for text in texts) > sum(map(bool, texts))
    return [
        text.lower() if has_stops or text.endswith(" .") else f"{text.lower()} .".strip() for text in texts
    ]


def _words(texts: Sequence[str]) -> list[list[str]]:
    """Chinese and Japanese count by the character."""
    return [_HAN.sub(r" \1 ", text).split() for text in texts]


def measures_of(hypotheses: Sequence[str], references: Sequence[str], convention: str) -> dict[str, Measure]:
    from sacrebleu.metrics import CHRF

    given, expected = plain = typed = _tidy(hypotheses), _tidy(references)
    if convention != "standard":
        given, expected = map(_as_in_papers, typed)
        plain = [text.removesuffix(" .") for text in given], [text.removesuffix(" .") for text in expected]
    given_words, expected_words = _words(given), _words(expected)
    chrf = CHRF()
    measures = _bleu(given_words, expected_words, convention) | {
        "rouge_l": _mean(map(partial(_rouge_l, convention=convention), given_words, expected_words)),
        "chrf": (
            chrf._extract_corpus_statistics(given, [expected]),
            lambda total: chrf._compute_score_from_stats(total).score,
        ),
        "wer": _error_rate(_words(plain[0]), _words(plain[1]), Levenshtein.distance),
        "cer": _error_rate(*plain, Levenshtein.distance),
        "exact": _mean(one == other for one, other in zip(*plain, strict=True)),
    }
    if convention == "signjoey":
        cleaned = [[clean_glosses(text.removesuffix(" .")) for text in texts] for texts in typed]
        measures["wer"] = _error_rate(cleaned[0], cleaned[1], weighted_edits)
    return measures


def _bleu(given: list[list[str]], expected: list[list[str]], convention: str) -> dict[str, Measure]:
    from sacrebleu.metrics import BLEU

    tokenize, smoothing = ("13a", "exp") if convention == "standard" else ("none", "none")
    rows = BLEU(tokenize=tokenize, force=True)._extract_corpus_statistics(
        [" ".join(words) for words in given], [[" ".join(words) for words in expected]]
    )

    def compute(total: list[float], order: int) -> float:
        total = [round(count) for count in total]
        matches, counts = total[2 : 2 + order], total[6 : 6 + order]
        bleu = BLEU.compute_bleu(matches, counts, total[0], total[1], smoothing, max_ngram_order=order)
        return min(bleu.score, 100.0)

    return {f"bleu{order}": (rows, partial(compute, order=order)) for order in range(1, 5)}


def _rouge_l(given: list[str], expected: list[str], convention: str) -> float:
    common = LCSseq.similarity(given, expected)
    if not common:
        return 0.0
    precision, recall = common / len(given), common / len(expected)
    beta = {"standard": 1.0, "nslt": precision / recall, "signjoey": 1.2}[convention]
    return (1 + beta**2) * precision * recall / (recall + beta**2 * precision)


def _percent(total: list[float]) -> float:
    return 100 * total[0] / max(total[1], 1)


def _mean(values: Any) -> Measure:
    return [(value, 1) for value in values], _percent


def _error_rate(
    given: Sequence[Any], expected: Sequence[Any], distance: Callable[[Any, Any], int]
) -> Measure:
    return [(distance(one, other), len(other)) for one, other in zip(given, expected, strict=True)], _percent
