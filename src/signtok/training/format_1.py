"""The rules by which a run was begun whose checkpoints are of format 1. Only by them can it go on."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from signtok.config.reading import with_defaults
from signtok.config.settings import Settings
from signtok.core import Clip, digest
from signtok.encoders.batch import InputFormat
from signtok.model.model import Pipeline
from signtok.tokenizers.base import Files
from signtok.training.defaults import subwords_for, unit_for_words

LATER_SETTINGS: dict[str, Any] = {"version": 1, "mirror": True, "options": {}}  # Of the tokenizer.
# By section. Each was off.
LATER_ELSEWHERE = {
    "text": "single_signs",
    "translator": "mend_hands",
    "augment": "splice",
    "search": "hmm_weight",
}


def made_splits(clips: Sequence[Clip], seed: int) -> dict[str, str]:
    signers = [(clip.signer or "").casefold() for clip in clips]
    by_signer = all(signers) and len(set(signers)) >= 5
    for groups in (signers if by_signer else [], [clip.id for clip in clips]):
        sizes, chosen = Counter(groups), {}
        room = dict.fromkeys(("test", "dev"), min(round(0.1 * len(clips) - 0.01), 1000))
        for group in sorted(sizes, key=lambda group: digest(seed, group)):
            split = next((name for name, left in room.items() if left > 0), "train")
            if split != "train" and sizes[group] <= max(1, 0.25 * len(clips)):
                chosen[group], room[split] = split, room[split] - sizes[group]
        if len(set(chosen.values())) == 2 and len(chosen) < len(sizes):
            return {clip.id: chosen.get(group, "train") for clip, group in zip(clips, groups, strict=True)}
    return {clip.id: "train" for clip in clips}


def with_text_defaults(settings: Settings, sentences: Sequence[str]) -> Settings:
    """Words were what lay between spaces, in any script."""
    text = {"unit": unit_for_words(sentences), "subwords": subwords_for(len(" ".join(sentences).split()))}
    return with_defaults(settings, {"text": text, "search.hmm_weight": 0})


def with_every_span_mirrored(source: InputFormat) -> InputFormat:
    return replace(source, spans=tuple(replace(span, is_oriented=False) for span in source.spans))


def as_planned(settings: Settings, files: Sequence[Files] = ()) -> dict[str, Any]:
    """As a run's identity names them. Settings that came later count only where they change something."""
    fields = settings.model_dump(mode="json")
    entries = fields["tokenizer"] if isinstance(fields["tokenizer"], list) else [fields["tokenizer"]]
    for entry, own in itertools.zip_longest(entries, files):
        entry.update({key: str(path) for key, path in (own or {}).items()})
        for name in [name for name, value in LATER_SETTINGS.items() if entry[name] == value]:
            del entry[name]
    for section, name in LATER_ELSEWHERE.items():
        if not fields[section][name]:
            del fields[section][name]
    del fields["training"]["patience"]  # The plan holds it.
    return fields


def base_as_planned(base: Pipeline) -> dict[str, Any]:
    settings = as_planned(base.config.settings, [one.files for one in base.tokenizer.members])
    later: Any = dict.fromkeys(("sentence_seconds", "signs", "cross_validation"), True)
    later["spans"] = {"__all__": {"is_oriented"}}
    return base.config.model_dump(mode="json", exclude=later) | {"settings": settings}
