"""What held-out clips share with training clips, which makes scores look better than they are."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

from signtok.core.problems import Problems
from signtok.core.records import Box, Clip

SHARED_SECONDS = 0.5  # Neighbouring cues often overlap by less.


def find_shared_signing(clips: Sequence[Clip], content_of: Callable[[Clip], str], problems: Problems) -> None:
    """The same frames in two splits are an error, whatever the files are called."""
    by_content = defaultdict(list)
    for clip in clips:
        by_content[content_of(clip)].append(clip)
    divided = []
    for group in by_content.values():
        if len({clip.split for clip in group}) < 2:
            continue
        before = len(problems)
        # In order of start, only the clip that ends last in each split and box can still overlap.
        last: dict[tuple[str | None, Box | None], Clip] = {}
        for clip in sorted(group, key=lambda clip: clip.start or 0):
            last = {key: other for key, other in last.items() if _end(other) > (clip.start or 0)}
            if other := next(
                (one for one in last.values() if one.split != clip.split and _overlap(one, clip)), None
            ):
                problems.error(
                    clip.origin,
                    f"this {clip.split} clip shows the same signing as the {other.split} clip in "
                    f"{other.origin_seen_from(clip)}. Keep it in one split.",
                )
            last[clip.split, clip.box] = max(last.get((clip.split, clip.box), clip), clip, key=_end)
        if len(problems) == before:
            divided.append(group[0])
    if divided:
        problems.warn(
            divided[0].origin,
            f"{len(divided)} recordings have parts in two splits, such as {divided[0].files[0]}. "
            "Scores then say little about new recordings: keep each in one split.",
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


def _end(clip: Clip) -> float:
    return clip.end or math.inf


def _overlap(earlier: Clip, later: Clip) -> bool:
    """Two boxes in one picture are two signers."""
    if earlier.box and later.box and earlier.box != later.box:
        return False
    return _end(earlier) >= _end(later) or _end(earlier) - (later.start or 0) > SHARED_SECONDS
