"""Every fault of a corpus, in one pass."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import NamedTuple

from signtok.config.settings import TokenizerSettings
from signtok.core import Box, Clip, CorpusLike, CorpusSource, Problems, SigntokError
from signtok.core.pose import FOUND
from signtok.core.signers import several_signers
from signtok.core.stamps import cached_folder_stamps
from signtok.core.tokens import Spans, check_widths
from signtok.corpora.corpus import validate_corpus
from signtok.corpora.leaks import find_repeated_signing, find_seen_in_training, find_shared_signing
from signtok.corpora.splits import SPLITS
from signtok.parallel.workers import map_clips
from signtok.results import CheckResult
from signtok.store import Store
from signtok.tokenizers.base import Tokenizer
from signtok.tokenizers.caching import ready_tokens, tokenize_clip
from signtok.tokenizers.registry import build_tokenizer
from signtok.tokenizers.work import Work, check_clip, prepare

SELDOM = 0.25  # Of a clip's frames, with a hand found.


@cached_folder_stamps()
def check(corpus: CorpusLike, *, quick: bool = False) -> CheckResult:
    """Returns `clips`, `splits` (counts by name) and `problems`, each with `level`, `where` and `message`.

    Every clip is tokenized with the default settings, so training need not do that again.
    With `quick`, files are only opened: damage further in, and hands that are not found, go unseen.
    """
    source, problems, clips = CorpusSource.of(corpus), Problems(), []
    with problems.at():
        clips = validate_corpus(source, "text", problems)
    sound = _check_signing(clips, source, quick, problems)
    splits = Counter(clip.split for clip in clips if clip.split)
    if splits:
        find_shared_signing(sound, problems)
        find_seen_in_training(clips, problems)
    else:
        find_repeated_signing(sound, problems)
    if unused := sorted(splits.keys() - SPLITS):
        problems.warn(
            str(source), f"training ignores these splits: {', '.join(unused)}. Write train, dev or test."
        )
    if splits and "train" not in splits:
        problems.warn(str(source), "it has no train clips, so it can be scored but not trained on.")
    errors_first = sorted(problems, key=lambda problem: problem.level != "error")
    return CheckResult(clips=len(clips), splits=dict(splits), problems=list(map(asdict, errors_first)))


def _check_signing(
    clips: Sequence[Clip], source: CorpusSource, quick: bool, problems: Problems
) -> list[Clip]:
    """Returns the clips whose files open."""
    tokenizer, store = build_tokenizer([TokenizerSettings()], clips), Store()
    if not tokenizer.columns:
        if clips and tokenizer.settings.column not in clips[0].columns:
            problems.warn(
                str(source),
                "no column is named video, pose, features or gloss. Name the one with the signing, "
                "as in --columns video=NAME, or a column of symbols when training, "
                "with --set tokenizer.column=NAME.",
            )
            return []
        for clip in clips:
            with problems.at(clip.origin):
                ready_tokens(tokenizer, clip, store)
        return []

    for why in dict.fromkeys(clip.missing for clip in clips if clip.missing):
        problems.error("", why)
    sound, works = [], []
    for clip in (clip for clip in clips if not clip.missing):
        with problems.at(clip.origin):
            try:
                work = check_clip(tokenizer, clip)
                works.append(Work(1e-3) if ready_tokens(tokenizer, clip, store) else work)
            except OSError as error:
                raise SigntokError(
                    f"{clip.files[0]}: {error.strerror}. Correct the path or its permissions."
                ) from error
            sound.append(clip)
    if sound and not quick:
        prepare(sum(works, Work()), len(sound), store)
        costs = [work.seconds for work in works]
        results = map_clips(partial(_inspect, tokenizer, store), sound, costs, "Checking")
        _report(sound, results, problems)
    return sound


class _Findings(NamedTuple):
    spans: Spans
    hands_found: float  # The share of frames.
    signers: tuple[Box, ...]


def _inspect(tokenizer: Tokenizer, store: Store, clip: Clip) -> _Findings | str:
    """A fault is given as its message, to be listed with the others."""
    try:
        tokens = tokenize_clip(tokenizer, clip, store)
    except SigntokError as error:
        return str(error)
    parts, share = tokens.parts(), 1.0
    if "left_hand" in parts:
        left, right = (parts[name][..., 3].max(axis=1) > FOUND for name in ("left_hand", "right_hand"))
        share = float((left | right).mean())
    return _Findings(tokens.spans, share, tokens.signers)


def _report(clips: Sequence[Clip], results: Sequence[_Findings | str], problems: Problems) -> None:
    read = [(clip, one) for clip, one in zip(clips, results, strict=True) if not isinstance(one, str)]
    problems += check_widths([clip for clip, _ in read], [one.spans for _, one in read])
    for clip, result in zip(clips, results, strict=True):
        if isinstance(result, str):
            problems.error(clip.origin, result)
        elif result.signers:
            problems.warn(clip.origin, several_signers(clip, result.signers))
        elif result.hands_found < SELDOM:
            problems.warn(
                clip.origin,
                f"hands are found in only {result.hands_found:.0%} of the frames of '{clip.id}'. "
                "Look at it with 'signtok track --overlay', and give a 'box' if the signer is small.",
            )
