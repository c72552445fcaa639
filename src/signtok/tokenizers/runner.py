"""Tokenize many clips: check them all first, then share the work among the cores."""

from collections.abc import Iterable, Sequence
from functools import partial

from signtok.config.settings import TrackerSettings
from signtok.core import Clip, SigntokError
from signtok.core.signers import warn_of_signers
from signtok.core.stamps import cached_folder_stamps
from signtok.core.tokens import Tokens
from signtok.parallel.workers import map_clips
from signtok.store import Store
from signtok.tokenizers.base import Tokenizer
from signtok.tokenizers.caching import ready_tokens, tokenize_clip
from signtok.tokenizers.work import Work, check_clip, prepare
from signtok.tracking.tracks import track_clip


@cached_folder_stamps()
def tokenize_clips(tokenizer: Tokenizer, clips: Sequence[Clip], warn: bool = True) -> list[Tokens]:
    """`warn` names the clips in which several people sign."""
    column = tokenizer.settings.column.lower()
    if not tokenizer.columns and clips and column not in clips[0].columns:
        raise SigntokError(
            f"{clips[0].origin.rpartition(', row')[0]} has no '{column}' column (its columns: "
            f"{', '.join(clips[0].columns)}). Name the signing's column 'video', 'pose' or 'features'; "
            "for symbols, name theirs with --set tokenizer.column=NAME."
        )
    _ = tokenizer.fingerprint  # A missing file shows now, and no worker hashes the weights again.
    store = Store()
    states = map_clips(lambda one: ready_tokens(tokenizer, one, store) or check_clip(tokenizer, one), clips)
    done = {index: state for index, state in enumerate(states) if isinstance(state, Tokens)}
    pending = {index: state for index, state in enumerate(states) if isinstance(state, Work)}
    if pending:
        work = sum(pending.values(), Work())
        prepare(work, len(pending), store)
        costs = [one.seconds for one in pending.values()]
        todo = [clips[index] for index in pending]
        first = partial(_track, work.tracks, store) if work.on_gpu else None
        made = map_clips(partial(tokenize_clip, tokenizer, store=store), todo, costs, "Tokenizing", first)
        done |= zip(pending, made, strict=True)
    tokens = [done[index] for index in range(len(clips))]
    if warn:
        warn_of_signers(clips, [one.signers for one in tokens])
    return tokens


def _track(tracks: Iterable[tuple[TrackerSettings, float]], store: Store, clip: Clip) -> None:
    for tracker, fps in tracks:
        track_clip(clip, tracker, fps, store)
