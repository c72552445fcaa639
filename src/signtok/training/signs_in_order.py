"""Sentences that name their signs in order: a model of each word, and new sentences by splicing."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from signtok.config.settings import SearchSettings
from signtok.core import SigntokError
from signtok.core.handedness import has_hands
from signtok.core.tokens import Tokens
from signtok.matching.hmm import AFTER, BEFORE, STATES, WordModels, fits, steps_of
from signtok.metrics import quick_score
from signtok.text import Vocabulary
from signtok.training.example import Example

MIN_CLIPS, MAX_CLIPS, CHECK_CLIPS = 30, 2000, 200
MAX_WORDS = 500
COMMON = 5  # Times that a word must occur for its states to be learned.
MIN_COMMON_SHARE = 0.9
MIN_SIGN_SECONDS = 0.4
MAX_WER = 35.0  # Of the word models alone, on other sentences. Text in another order lies far above.


class Aligned(NamedTuple):
    units: list[int]
    borders: list[int]  # In tokens: where each word starts, and then where the last one ends.


@dataclass(frozen=True)
class SignsInOrder:
    models: WordModels
    examples: Sequence[Example]
    aligned: dict[int, Aligned]  # By place in `examples`.

    @classmethod
    def fit(
        cls,
        examples: Sequence[Example],
        vocabulary: Vocabulary,
        may_mirror: bool,
        start: WordModels | None = None,
    ) -> SignsInOrder | None:
        """`start` is the first model's, when fine-tuning. None, if no clip is long enough for its words."""
        chosen = {}
        for index in np.random.default_rng(0).permutation(len(examples))[:MAX_CLIPS].tolist():
            example = examples[index]
            steps, units = steps_of(example.tokens, may_mirror), vocabulary.encode(example.text)
            if example.tokens.has_signer and fits(len(steps), units):
                chosen[index] = steps, units
        if not chosen:
            return None
        clips, sentences = zip(*chosen.values(), strict=True)
        start = start or WordModels.empty(clips[0].shape[1])
        models, paths = start.fitted(clips, sentences, len(vocabulary))
        aligned = {}
        for index, units, path in zip(chosen, sentences, paths, strict=True):
            firsts = path.searchsorted(range(len(BEFORE), path[-1] + 2 - len(AFTER), STATES))
            aligned[index] = Aligned(units, (firsts * len(examples[index].tokens) // len(path)).tolist())
        return cls(models, examples, aligned)

    def spliced(self, index: int, rng: np.random.Generator) -> tuple[Tokens, list[int]] | None:
        """The clip with about half of its signs replaced by others that could stand there, and its units."""
        if index not in self.aligned:
            return None
        example, (units, borders) = self.examples[index], self.aligned[index]
        pieces, padded = np.split(example.tokens.values, borders), [0, *units, 0]
        for place in np.flatnonzero(rng.random(len(units)) < 0.5) + 1:
            odds = self._follows[padded[place - 1]] * self._follows[:, padded[place + 1]] * self._rarity
            if not odds.any():
                continue
            unit = padded[place] = int(rng.choice(len(odds), p=odds / odds.sum()))
            takes = self._takes.get((unit, example.signer)) or self._takes[unit, None]
            other, start, stop = takes[rng.integers(len(takes))]
            pieces[place] = self.examples[other].tokens.values[start:stop]
        values = np.concatenate(pieces)
        return replace(example.tokens, array=values, seconds=len(values) / example.tokens.rate), padded[1:-1]

    @cached_property
    def _takes(self) -> dict[tuple[int, str | None], list[tuple[int, int, int]]]:
        """Each sign's stretches: under its signer, and all of them under None."""
        takes = defaultdict(list)
        for index, (units, borders) in self.aligned.items():
            for unit, start, stop in zip(units, borders, borders[1:], strict=False):
                for signer in {None, self.examples[index].signer}:
                    takes[unit, signer].append((index, start, stop))
        return dict(takes)

    @cached_property
    def _follows(self) -> np.ndarray:
        """(units, units): the chance that one follows another, or follows a word that is used like it.

        Unit 0 is the start and the end.
        """
        pairs = np.zeros((len(self.models.counts) // STATES,) * 2)
        for units in {tuple(one.units) for one in self.aligned.values()}:
            np.add.at(pairs, ([0, *units], [*units, 0]), 1)
        forward, backward = (
            pairs / pairs.sum(axis=1, keepdims=True).clip(1),
            pairs / pairs.sum(axis=0).clip(1),
        )
        return forward @ backward.T @ forward

    @cached_property
    def _rarity(self) -> np.ndarray:
        """So that rare words are spliced in as often as common ones."""
        rarity = 1 / self._follows.sum(axis=0).clip(1e-9)
        rarity[0] = 0
        return rarity


def signs_in_order(
    examples: Sequence[Example], vocabulary: Vocabulary, may_mirror: bool, user_settings: SearchSettings
) -> SignsInOrder | None:
    """If the sentences are such, or if the user has set a weight for the word models."""
    is_possible = vocabulary.unit == "word" and has_hands(examples[0].tokens.spans)
    if "hmm_weight" in user_settings.model_fields_set:
        is_wanted = bool(user_settings.hmm_weight)
        if is_wanted and not is_possible:
            raise SigntokError(
                "search.hmm_weight needs keypoints of hands, and text.unit=word. Leave it out."
            )
    else:
        is_wanted = is_possible and _are_in_order(examples, vocabulary, may_mirror)
    return SignsInOrder.fit(examples, vocabulary, may_mirror) if is_wanted else None


def _are_in_order(examples: Sequence[Example], vocabulary: Vocabulary, may_mirror: bool) -> bool:
    """Whether models of the words, fitted on some sentences, can read the others."""
    counts = Counter(word for example in examples for word in example.text.split())
    seconds = [len(one.tokens) / one.tokens.rate / len(one.text.split()) for one in examples]
    if not (
        len(examples) >= MIN_CLIPS
        and len(counts) <= MAX_WORDS
        and counts.total() >= 2 * len(examples)
        and sum(count for count in counts.values() if count >= COMMON) >= MIN_COMMON_SHARE * counts.total()
        and np.median(seconds) >= MIN_SIGN_SECONDS
    ):
        return False
    rng = np.random.default_rng(0)
    held = set(rng.permutation(sorted({example.text for example in examples}))[::4].tolist())
    sample = [
        examples[index] for index in rng.permutation(len(examples))[: max(CHECK_CLIPS, 10 * len(counts))]
    ]
    fitted = SignsInOrder.fit([one for one in sample if one.text not in held], vocabulary, may_mirror)
    others = [one for one in sample if one.text in held]
    if not fitted or not others:
        return False
    texts = [vocabulary.decode(fitted.models.read(steps_of(one.tokens, may_mirror))) for one in others]
    return quick_score("wer", texts, [one.text for one in others]) <= MAX_WER
