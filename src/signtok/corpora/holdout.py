"""Making a split where a corpus has none: copies stay together, and signers apart."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from signtok.core import Clip, digest, log
from signtok.corpora.copies import find_copies

HELD_OUT, MAX_HELD_OUT = 0.1, 1000  # Each of dev and test: a share of the clips, and a number.
MAX_SHARE = 0.25  # Of the clips, held out in order to keep signers apart.
MAX_TRIES = 50
FOLDS = 5
MIN_SCORED = 0.9  # The share of clips whose sign another signer must show, for folds by signer.

Group = list[Clip]


def assign_splits(
    clips: Sequence[Clip],
    seed: int = 0,
    names: Sequence[str] = ("test", "dev"),
    trained: Collection[str] = (),
) -> dict[str, str]:
    """A split for each id: one of `names`, or train. The ids in `trained` are never held out.

    Row order plays no part.
    """
    splits = {clip.id: "train" for clip in clips}
    each = min(round(HELD_OUT * len(clips) - 0.01), MAX_HELD_OUT)
    if not each:
        return splits
    max_clips = max(1, int(MAX_SHARE * len(clips)))

    def free(groups: Iterable[Group]) -> list[Group]:
        return [group for group in groups if not any(clip.id in trained for clip in group)]

    links = list(find_copies(clips))
    if links:
        log.info("%d clips are copies of others, and stay in one split with them", len(dict(links)))
    copies, signers = _groups(clips, links, seed), _groups(clips, [*links, *_signer_links(clips)], seed)
    named = free(group for group in signers if any(clip.signer for clip in group))

    if held := _choose(named, len(names) * each, len(names) * each / 2, max_clips):
        parts = _divide(held, copies, len(names))
        _log_held_out_signers(clips, parts)
    else:
        parts, rest = [], free(copies)
        for _ in names:
            parts.append(_choose(rest, each, 1, max_clips))
            taken = {group[0].id for group in parts[-1]}
            rest = [group for group in rest if group[0].id not in taken]
        _log_shared_signers(clips)
    return splits | {
        clip.id: name for name, part in zip(names, parts, strict=True) for group in part for clip in group
    }


def assign_folds(clips: Sequence[Clip], seed: int = 0) -> dict[str, int]:
    """A fold for each id, for cross-validation of single signs. A sign's clips are spread over the folds."""
    links = list(find_copies(clips))
    signers = _groups(clips, [*links, *_signer_links(clips)], seed)
    shown_by = Counter(text for group in signers for text in {clip.text for clip in group})
    has_others = sum(shown_by[clip.text] > 1 for clip in clips)
    by_signer = all(clip.signer for clip in clips) and has_others >= MIN_SCORED * len(clips)
    folds, sizes, takes = dict[str, int](), Counter[int](), Counter[tuple[str, int]]()
    for group in sorted(signers if by_signer else _groups(clips, links, seed), key=len, reverse=True):
        crowding = [(sum(takes[clip.text, fold] for clip in group), sizes[fold]) for fold in range(FOLDS)]
        fold = crowding.index(min(crowding))
        sizes[fold] += len(group)
        takes.update((clip.text, fold) for clip in group)
        folds |= {clip.id: fold for clip in group}
    return folds


def _choose(groups: Sequence[Group], target: float, min_clips: float, max_clips: float) -> list[Group]:
    """Groups with about `target` clips in all, from as early as can be; or none, if the limits allow none."""

    def filled(order: Sequence[Group]) -> tuple[float, list[Group]]:
        chosen, total = [], 0
        for group in order:
            # Until there are enough, any that fits. From then on, those that bring it nearer.
            if total + len(group) <= max_clips and (total < min_clips or total + len(group) / 2 < target):
                chosen.append(group)
                total += len(group)
        return (abs(total - target), chosen) if total >= min_clips else (math.inf, [])

    def orders() -> Iterator[Sequence[Group]]:
        yield from ([*groups[first:], *groups[:first]] for first in range(min(len(groups), MAX_TRIES)))
        yield sorted(groups, key=len, reverse=True)  # For the one large group that fits only alone.

    best: tuple[float, list[Group]] = math.inf, []
    for order in orders():
        best = min(best, filled(order), key=lambda found: found[0])
        if best[0] <= target / 10:
            break
    return best[1]


def _divide(signers: list[Group], copies: Sequence[Group], count: int) -> list[list[Group]]:
    """Into one part, or two of like size. Where whole signers do not allow that, the two share them."""
    if count == 1:
        return [signers]
    ids = {clip.id for group in signers for clip in group}
    own_copies = [group for group in copies if group[0].id in ids]
    for groups in (signers, own_copies):
        if half := _choose(groups, len(ids) / 2, len(ids) / 4, 3 * len(ids) / 4):
            taken = {group[0].id for group in half}
            return [half, [group for group in groups if group[0].id not in taken]]
    return [signers, []]


def _groups(clips: Sequence[Clip], links: Iterable[tuple[int, int]], seed: int) -> list[Group]:
    """The clips that links join, in an order that only the seed and their ids decide."""
    parents = list(range(len(clips)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for one, other in links:
        parents[root(one)] = root(other)
    groups = defaultdict(list)
    for index, clip in enumerate(clips):
        groups[root(index)].append(clip)
    return sorted(groups.values(), key=lambda group: digest(seed, min(clip.id for clip in group)))


def _signer_links(clips: Sequence[Clip]) -> list[tuple[int, int]]:
    firsts: dict[str, int] = {}
    named = [(index, clip.signer.casefold()) for index, clip in enumerate(clips) if clip.signer]
    return [(index, firsts.setdefault(signer, index)) for index, signer in named]


def _signers(groups: Iterable[Iterable[Clip]]) -> set[str]:
    return {clip.signer.casefold() for group in groups for clip in group if clip.signer}


def _log_held_out_signers(clips: Sequence[Clip], parts: Sequence[Sequence[Group]]) -> None:
    held = list(map(_signers, parts))
    log.info("%d of the %d signers are held out of training", len(set.union(*held)), len(_signers([clips])))
    if held[1:] and set.intersection(*held):
        log.warning("Dev and test share a signer, since a signer for each would withhold too much.")
    if unnamed := [clip for clip in clips if not clip.signer]:
        message = f"{len(unnamed)} clips name no signer, so training may get some of a held-out one's."
        log.warning("%s Fill in their 'signer'.", unnamed[0].problem(message))


def _log_shared_signers(clips: Sequence[Clip]) -> None:
    if count := len(_signers([clips])):
        log.warning(
            "Signers cannot be kept apart: no choice among the %d has a fitting share of the clips. The "
            "held-out clips are by signers in training, so expect lower scores for new signers.",
            count,
        )
    else:
        log.info("No 'signer' is named, so the held-out clips may be by signers in training")
