"""Tokenize many clips: check them all first, then share the work among the cores."""

from collections.abc import Iterable, Sequence
from functools import partial

from signtok.config.settings import TokenizerSettings
from signtok.core.errors import SigntokError
from signtok.core.messages import duration_text, log, size_text
from signtok.core.records import Clip
from signtok.core.signers import warn_of_signers
from signtok.core.stamps import folder_stamps_held
from signtok.core.tokens import Tokens
from signtok.parallel.cluster import current
from signtok.parallel.workers import core_count, map_clips
from signtok.runtime.weights import fetch_weights
from signtok.store import Store
from signtok.tokenizers.base import Tokenizer, Work
from signtok.tokenizers.symbols import Symbols
from signtok.tracking.tracks import track_clip


@folder_stamps_held()
def tokenize_clips(tokenizer: Tokenizer, clips: Sequence[Clip], warn: bool = True) -> list[Tokens]:
    """`warn` names the clips in which several people sign."""
    if isinstance(tokenizer, Symbols) and clips and tokenizer.column not in clips[0].columns:
        raise SigntokError(
            f"{clips[0].origin.rpartition(', row')[0]} has no '{tokenizer.column}' column (its columns: "
            f"{', '.join(clips[0].columns)}). Name the signing's column 'video', 'pose' or 'features'; "
            "for symbols, name theirs with --set tokenizer.column=NAME."
        )
    store = Store()
    states = map_clips(lambda clip: tokenizer.ready(clip, store) or tokenizer.check(clip), clips)
    done = {index: state for index, state in enumerate(states) if isinstance(state, Tokens)}
    pending = {index: state for index, state in enumerate(states) if isinstance(state, Work)}
    if pending:
        work = sum(pending.values(), Work())
        prepare(work, len(pending), store)
        costs = [one.seconds for one in pending.values()]
        todo = [clips[index] for index in pending]
        first = partial(_track, work.tracks, store) if work.on_gpu else None
        made = map_clips(partial(tokenizer.tokenize, store=store), todo, costs, "Tokenizing", first)
        done |= zip(pending, made, strict=True)
    tokens = [done[index] for index in range(len(clips))]
    if warn:
        warn_of_signers(clips, [one.signers for one in tokens])
    return tokens


def _track(tokenizers: Iterable[TokenizerSettings], store: Store, clip: Clip) -> None:
    for one in tokenizers:
        track_clip(clip, one.tracker, one.fps, store)


def prepare(work: Work, count: int, store: Store, things: str = "clips") -> None:
    """Before long work: say what it will cost, and make sure of the disk and the weights."""
    workers = min(cluster.cores if (cluster := current.get()) else core_count(), count)
    if work.size > store.free_bytes():
        raise SigntokError(
            f"This needs {size_text(work.size)}, and {store.root} has {size_text(store.free_bytes())} "
            "free. Make room, or point SIGNTOK_CACHE at a larger disk."
        )
    if work.seconds > 10:
        time, size = duration_text(work.seconds / workers), size_text(work.size)
        log.info(
            "%d %s to read, %d at a time: about %s, and %s in %s",
            count,
            things,
            workers,
            time,
            size,
            store.root,
        )
    if work.needs_tracker:
        fetch_weights()
