"""Where a model fails: its results in groups, and its worst clips."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from signtok.core import Clip
from signtok.core.translation import Translation
from signtok.metrics import shared_words
from signtok.text.scripts import lacks_spaces

Result = tuple[Clip, Translation]
Groups = dict[str, list[Result]]

LENGTH_GROUPS = 4
CONFIDENCE_GROUPS = 5


def by_signer(results: Sequence[Result]) -> Groups:
    """Empty if the corpus names no signer."""
    groups: Groups = defaultdict(list)
    for clip, translation in sorted(results, key=lambda result: result[0].signer or ""):
        groups[clip.signer or "(not named)"].append((clip, translation))
    return groups if any(clip.signer for clip, _ in results) else {}


def by_length(results: Sequence[Result]) -> Groups:
    """Quartiles of the reference's length: in words, or in characters in a script without spaces."""
    lengths, unit = np.array([len(clip.text.split()) for clip, _ in results]), "words"
    if np.median(lengths) < 2 or lacks_spaces([clip.text for clip, _ in results]):
        lengths, unit = np.array([len(clip.text) for clip, _ in results]), "characters"
    tops = np.unique(np.quantile(lengths, np.linspace(0, 1, LENGTH_GROUPS + 1)[1:], method="lower"))
    bins, groups = np.searchsorted(tops, lengths), {}
    for number, top in enumerate(tops):
        shortest = lengths[bins == number].min()
        name = f"{shortest}–{top} {unit}" if shortest < top else f"{top} {unit}"
        groups[name] = [results[index] for index in np.flatnonzero(bins == number).tolist()]
    return groups


def by_confidence(results: Sequence[Result]) -> Groups:
    groups: Groups = defaultdict(list)
    for clip, translation in sorted(results, key=lambda result: result[1].confidence):
        low = min(int(translation.confidence * CONFIDENCE_GROUPS), CONFIDENCE_GROUPS - 1) / CONFIDENCE_GROUPS
        groups[f"{100 * low:.0f}–{low + 1 / CONFIDENCE_GROUPS:.0%}"].append((clip, translation))
    return groups


def words_right(result: Result) -> float:
    return shared_words(result[1].text or "", result[0].text)


def worst(results: Sequence[Result], count: int) -> list[Result]:
    """Fewest right words first; among equals, fewest right characters, and then the most confident."""

    def quality(result: Result) -> tuple[float, float, float]:
        clip, translation = result
        characters_right = Levenshtein.normalized_similarity(translation.text or "", clip.text)
        return words_right(result), characters_right, -translation.confidence

    return sorted((one for one in results if one[1].text != one[0].text), key=quality)[:count]
