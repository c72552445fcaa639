"""A recording's sentences, each with its translation."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from signtok.core.records import Clip
from signtok.core.translation import Translation
from signtok.model.model import Model
from signtok.model.recording import Recording, Segment, Watcher
from signtok.store import Store
from signtok.tracking.pauses import Stretch, goes_on

SURER = 0.02  # Less is chance, where a model is sure of everything.


class Sentence(NamedTuple):
    segment: Segment
    translation: Translation


def open_recording(model: Model, clip: Clip) -> Recording:
    return Recording.open(clip, model.tokenizer, model.card.settings.tokenizers[0], model.sentence_seconds)


def sentences(
    model: Model, recording: Recording, store: Store, pause: float | None = None, watch: Watcher | None = None
) -> Iterator[Sentence]:
    """A short recording of one stretch stays whole, and so gets the tokens that a corpus would give it."""
    stretches = recording.stretches(store, pause, watch)
    if recording.is_short and len(few := list(stretches)) < 2:
        yield _translated(model, Segment(recording.clip, model.tokenizer.tokenize(recording.clip, store)))
        return
    # A sentence that ends in a hold waits, since its last sign may not be over.
    waiting: Sentence | None = None
    parts: list[Stretch] = []
    for stretch in few if recording.is_short else stretches:
        sentence, parts = _translated(model, recording.segment([stretch])), [*parts, stretch]
        if waiting and goes_on(parts[-2], stretch, recording.settings.fps) and recording.could_be_one(parts):
            joined = _translated(model, recording.segment(parts))
            if _are_one(waiting.translation, sentence.translation, joined.translation):
                sentence, waiting = joined, None
        if waiting:
            yield waiting
            parts = [stretch]
        if stretch.is_held:
            waiting = sentence
        else:
            yield sentence
            waiting, parts = None, []
    if waiting:
        yield waiting


def _translated(model: Model, segment: Segment) -> Sentence:
    (translation,) = model.translate_tokens([segment.clip], [segment.tokens])
    if segment.forced and not translation.unsure:
        translation = replace(translation, unsure=True, doubt="cut without a pause")
    return Sentence(segment, translation)


def _are_one(before: Translation, after: Translation, joined: Translation) -> bool:
    """Whether both sides of a hold show the same sign, or make more sense together than apart."""
    first, second, both = (re.findall(r"\w+", (one.text or "").casefold()) for one in (before, after, joined))
    if both == first == second or (first[-1:] == second[:1] and both == first + second[1:]):
        return not joined.unsure or before.unsure or after.unsure
    runs_together = both != first + second and "".join(both) == "".join(first + second)  # Two spelled words.
    return joined.confidence > max(before.confidence, after.confidence) + SURER and not runs_together
