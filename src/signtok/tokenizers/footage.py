"""What a model knows a clip by."""

import hashlib

import numpy as np

from signtok.core import Clip, digest
from signtok.core.tokens import Tokens
from signtok.corpora.copies import DIGITS, Footage, footage_of_files
from signtok.tokenizers.base import Tokenizer


def footage_of(tokenizer: Tokenizer, clip: Clip) -> list[Footage]:
    """One for each of its files that the tokenizer can read."""
    if not tokenizer.columns:  # Different clips share glosses, so the id counts too.
        return [Footage(digest(clip.id, clip.columns.get(tokenizer.settings.column.lower()))[:DIGITS])]
    return footage_of_files(clip, tokenizer.columns)


def footage_in(tokens: Tokens) -> list[Footage]:
    """Tokens tell a copy whose bytes differ: a video with new tags, or an array saved in another type."""
    if not tokens.has_signer or tokens.spans[0].kind in ("symbols", "pixels"):
        return []
    return [Footage(tokens_key(tokens))]


def tokens_key(tokens: Tokens) -> str:
    return hashlib.sha256(np.ascontiguousarray(tokens.values).data).hexdigest()[:DIGITS]
