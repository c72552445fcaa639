"""A recording's sentences, each with its translation."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from signtok.core.translation import Translation
from signtok.model.model import Pipeline
from signtok.segmentation.long_input import Recording, Utterance, Watcher
from signtok.segmentation.pauses import Segment, goes_on

SURER = 0.02  # Less is chance, where a model is sure of everything.


class Sentence(NamedTuple):
    utterance: Utterance
    translation: Translation


def sentences(
    model: Pipeline, recording: Recording, pause: float | None = None, watch: Watcher | None = None
) -> Iterator[Sentence]:
    """A short recording of one segment stays whole, and so gets the tokens that a corpus would give it."""
    segments = recording.segments(pause, watch)
    if recording.is_short and len(few := list(segments)) < 2:
        yield _translated(model, recording.whole())
        return
    # A sentence that ends in a hold waits, since its last sign may not be over.
    waiting: Sentence | None = None
    parts: list[Segment] = []
    for segment in few if recording.is_short else segments:
        sentence, parts = _translated(model, recording.utterance([segment])), [*parts, segment]
        if waiting and goes_on(parts[-2], segment, recording.settings.fps) and recording.could_be_one(parts):
            joined = _translated(model, recording.utterance(parts))
            if _are_one(waiting.translation, sentence.translation, joined.translation):
                sentence, waiting = joined, None
        if waiting:
            yield waiting
            parts = [segment]
        if segment.is_held:
            waiting = sentence
        else:
            yield sentence
            waiting, parts = None, []
    if waiting:
        yield waiting


def _translated(model: Pipeline, utterance: Utterance) -> Sentence:
    (translation,) = model.translate_tokens([utterance.clip], [utterance.tokens])
    translation = replace(
        translation, words=tuple(one.retimed(utterance.with_holds) for one in translation.words)
    )
    if utterance.forced and not translation.unsure:
        translation = replace(translation, unsure=True, doubt="cut without a pause")
    return Sentence(utterance, translation)


def _are_one(before: Translation, after: Translation, joined: Translation) -> bool:
    """Whether both sides of a hold show the same sign, or make more sense together than apart."""
    first, second, both = (re.findall(r"\w+", (one.text or "").casefold()) for one in (before, after, joined))
    if both == first == second or (first[-1:] == second[:1] and both == first + second[1:]):
        return not joined.unsure or before.unsure or after.unsure
    runs_together = both != first + second and "".join(both) == "".join(first + second)  # Two spelled words.
    return joined.confidence > max(before.confidence, after.confidence) + SURER and not runs_together
