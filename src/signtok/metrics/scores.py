"""A system's scores on a set of sentences."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, get_args

from signtok.core import SigntokError, suggest
from signtok.core.score_names import Convention
from signtok.metrics.measures import bleu, bleu_tokenizer, error_rate, measures_of, tidied
from signtok.metrics.significance import binomial_interval, interval
from signtok.text.scripts import scoring_units, without_inner_spaces

CONVENTIONS = get_args(Convention)
# What each error rate counts. A gloss is one unit in any script.
UNITS: dict[str, Callable[[str], Sequence[str]]] = {
    "wer": scoring_units,
    "cer": without_inner_spaces,
    "gloss_wer": str.split,
}


def score_texts(
    hypotheses: Sequence[str], references: Sequence[str], convention: str = "standard"
) -> dict[str, Any]:
    """Each score by name, with `count`, `signature` and the 95% `intervals`."""
    check_convention(convention)
    measures, count = measures_of(hypotheses, references, convention), len(references)
    values = {name: measure.value for name, measure in measures.items()}
    intervals = {name: list(interval([measure])) for name, measure in measures.items() if name != "exact"}
    intervals["exact"] = list(binomial_interval(round(values["exact"] * count / 100), count))
    return {**values, "count": count, "signature": signature(references, convention), "intervals": intervals}


def score_values(hypotheses: Sequence[str], references: Sequence[str], convention: str) -> dict[str, float]:
    """Without intervals, which take most of the time."""
    return {name: one.value for name, one in measures_of(hypotheses, references, convention).items()}


def signature(references: Sequence[str], convention: str) -> str:
    import sacrebleu  # Translating needs only `shared_words`.

    tokenizer = bleu_tokenizer(references, convention)
    details = {
        "standard": f"case:mixed|tok:{tokenizer}|smooth:exp|rouge:f1",
        "nslt": f"case:lc|tok:{tokenizer}|stop:added|smooth:none|rouge:nslt",
        "signjoey": f"case:lc|tok:{tokenizer}|stop:added|smooth:none|rouge:beta1.2|wer:gloss",
    }[convention]
    return f"{convention}|n:{len(references)}|{details}|unspaced:char|sacrebleu:{sacrebleu.__version__}"


def check_convention(convention: str) -> None:
    if convention not in CONVENTIONS:
        raise SigntokError(f"Unknown convention '{convention}'. {suggest(convention, CONVENTIONS)}")


def quick_score(name: str, hypotheses: Sequence[str], references: Sequence[str]) -> float:
    """`bleu4`, `wer`, `cer` or `gloss_wer` alone, under the standard convention."""
    given, expected = tidied(hypotheses), tidied(references)
    if name == "bleu4":
        return bleu(given, expected, "standard")[name].value
    return error_rate(given, expected, UNITS[name]).value


def blind_guess(sentences: Sequence[str]) -> str:
    """The training sentence most like all the others: a strong baseline that ignores the signing."""

    def grams(sentence: str) -> set[tuple[str, ...]]:
        words = scoring_units(sentence)
        return {tuple(words[at : at + size]) for size in range(1, 5) for at in range(len(words) - size + 1)}

    own = {sentence: grams(sentence) for sentence in sentences}
    shared = Counter(gram for sentence in sentences for gram in own[sentence])
    typical = sum(len(own[sentence]) for sentence in sentences) / len(sentences)
    return max(own, key=lambda text: sum(shared[gram] for gram in own[text]) / max(len(own[text]), typical))
