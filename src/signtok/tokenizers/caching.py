"""What wraps a tokenizer: finding a clip's input, and keeping its tokens in the store."""

from dataclasses import asdict
from pathlib import Path

from signtok.core import Clip, SigntokError
from signtok.core.tokens import Span, Tokens
from signtok.store.store import Store
from signtok.store.stored_array import StoredArray
from signtok.tokenizers.base import Tokenizer
from signtok.tokenizers.clip_data import ClipData, Tracks
from signtok.tracking.entries import SIGNERS, checked_entry, ready_entry, signers_in


def tokenize_clip(
    tokenizer: Tokenizer, clip: Clip, store: Store | None = None, tracks: Tracks | None = None
) -> Tokens:
    """Without a store, or a file to know the clip by, nothing is kept. `tracks` need not be made again."""
    data = ClipData(clip, tokenizer.settings, store, {} if tracks is None else tracks)
    if not tokenizer.is_stored:
        data.parts = [tokenize_clip(part, clip, store, data.tracks) for part in tokenizer.parts]
        return tokenizer.encode(data)
    if not (path := input_of(tokenizer, clip)) or not store:
        return data.described(tokenizer.encode(data))
    key = clip.key(store.content_hash(path), tokenizer.fingerprint)
    if not (entry := checked_entry(store, "tokens", key, clip)):
        tokens = data.described(tokenizer.encode(data))
        spans = list(map(asdict, tokens.spans))
        facts = {"spans": spans, "has_signer": tokens.has_signer, "seconds": tokens.seconds}
        entry = store.put("tokens", key, [tokens.values], facts | {SIGNERS: tokens.signers})
    return _from_store(entry)


def ready_tokens(tokenizer: Tokenizer, clip: Clip, store: Store) -> Tokens | None:
    """The tokens, if they take no work."""
    if not tokenizer.is_stored:
        parts = [tokens for part in tokenizer.parts if (tokens := ready_tokens(part, clip, store))]
        is_ready = len(parts) == len(tokenizer.parts)
        return tokenizer.encode(ClipData(clip, tokenizer.settings, parts=parts)) if is_ready else None
    content = (path := input_of(tokenizer, clip)) and store.remembered_hash(path)
    entry = ready_entry(store, "tokens", clip.key(content, tokenizer.fingerprint)) if content else None
    return _from_store(entry) if entry else None


def input_of(tokenizer: Tokenizer, clip: Clip) -> Path | None:
    """The file that it reads; None for frames in memory."""
    clip.require_signing()
    for column in filter(clip.has, tokenizer.columns):
        if (path := getattr(clip, column)) and not path.exists():
            remedy = f"Correct the '{column}' column (relative to the table) or remove the row"
            raise SigntokError(f"{path} does not exist. {remedy if clip.origin else 'Correct the path'}.")
        return path
    wanted = " or ".join(f"'{column}'" for column in tokenizer.columns)
    raise SigntokError(
        f"the {tokenizer.settings.kind} tokenizer reads {wanted}, and '{clip.id}' has none. "
        "Supply it, or train with another tokenizer.kind."
    )


def _from_store(entry: StoredArray) -> Tokens:
    spans, has_signer, seconds = (entry.facts[name] for name in ("spans", "has_signer", "seconds"))
    spans = tuple(map(Span.from_json, spans))
    return Tokens(array=entry, spans=spans, has_signer=has_signer, seconds=seconds, signers=signers_in(entry))
