"""The rules by which a run was begun whose checkpoints are of format 1. Only by them can it go on."""

from collections import Counter
from collections.abc import Sequence

from signtok.config.reading import with_defaults
from signtok.config.settings import Settings
from signtok.core.files import digest
from signtok.core.records import Clip
from signtok.training.defaults import subwords_for, unit_for_words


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
    return with_defaults(settings, {"text": text})
