"""What held-out clips share with training clips, which makes scores look better than they are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from signtok.core import Clip, Problems
from signtok.corpora.copies import find_copies

SHARED_SECONDS = 0.5  # Neighbouring cues often overlap by less.


def find_shared_signing(clips: Sequence[Clip], problems: Problems) -> None:
    """The same frames in two splits are an error, whatever the files are called."""
    pairs = find_copies(clips, SHARED_SECONDS)
    across = {one: other for one, other in pairs if clips[one].split != clips[other].split}
    for clip, other in ((clips[one], clips[across[one]]) for one in sorted(across)):
        problems.error(
            clip.origin,
            f"this {clip.split} clip shows the same signing as the {other.split} clip in "
            f"{other.origin_seen_from(clip)}. Keep it in one split.",
        )
    # Without times and boxes, all parts of a recording are copies of each other.
    firsts = dict(find_copies([replace(clip, start=None, end=None, box=None, split=None) for clip in clips]))
    parts = defaultdict(list)
    for index in range(len(clips)):
        parts[firsts.get(index, index)].append(index)
    divided = [
        clips[indices[0]]
        for indices in parts.values()
        if len({clips[index].split for index in indices}) > 1 and across.keys().isdisjoint(indices)
    ]
    if divided:
        problems.warn(
            divided[0].origin,
            f"{len(divided)} recordings have parts in two splits, such as {divided[0].files[0]}. "
            "Scores then say little about new recordings: keep each in one split.",
        )


def find_repeated_signing(clips: Sequence[Clip], problems: Problems) -> None:
    """For a corpus without splits. Copies cannot leak there, but they make it look larger than it is."""
    if copies := dict(find_copies(clips)):
        clip, other = clips[min(copies)], clips[copies[min(copies)]]
        problems.warn(
            clip.origin,
            f"{len(copies)} of the {len(clips)} clips are copies of others, as this one is of "
            f"{other.origin_seen_from(clip)}. Training keeps them in one split. Remove any mistakes.",
        )


def find_seen_in_training(clips: Sequence[Clip], problems: Problems) -> None:
    """These are warnings: single signs, and many published splits, are meant that way."""
    train, test = ([clip for clip in clips if clip.split == split] for split in ("train", "test"))
    sentences = {_words(clip) for clip in train} - {""}
    if seen := [clip for clip in test if _words(clip) in sentences]:
        problems.warn(
            seen[0].origin,
            f"{len(seen)} of the {len(test)} test sentences are also in training, such as '{seen[0].text}'. "
            "A model can score on those by memory.",
        )
    signers = {clip.signer.casefold() for clip in train if clip.signer}
    if seen := [clip for clip in test if (clip.signer or "").casefold() in signers]:
        names = sorted({clip.signer or "" for clip in seen})
        problems.warn(
            seen[0].origin,
            f"{len(seen)} of the {len(test)} test clips are by signers seen in training "
            f"({', '.join(names[:10])}{', ...' * (len(names) > 10)}). Expect lower scores for new signers.",
        )


def _words(clip: Clip) -> str:
    return "".join(filter(str.isalnum, clip.text.casefold()))
