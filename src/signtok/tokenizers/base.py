"""What every tokenizer gives, and the caching that most share."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Protocol

from signtok.config.settings import TokenizerSettings
from signtok.core.errors import SigntokError
from signtok.core.records import Clip
from signtok.core.tokens import Span, Tokens
from signtok.store import Store, StoredArray
from signtok.tracking.entries import SIGNERS, checked_entry, ready_entry, signers_in
from signtok.tracking.tracker import RECORD
from signtok.tracking.tracks import SECONDS_A_FRAME


@dataclass(frozen=True)
class Work:
    """An estimate of what tokenizing will cost."""

    seconds: float = 0.0  # On one core.
    size: float = 0.0  # Bytes in the store.
    needs_tracker: bool = False
    on_gpu: bool = False
    tracks: frozenset[TokenizerSettings] = frozenset()  # Those whose tracks a network on a GPU waits for.

    def __add__(self, other: "Work") -> "Work":
        flags = self.needs_tracker or other.needs_tracker, self.on_gpu or other.on_gpu
        return Work(self.seconds + other.seconds, self.size + other.size, *flags, self.tracks | other.tracks)


def tracking_work(frames: float) -> Work:
    return Work(frames * SECONDS_A_FRAME, frames * RECORD.itemsize, needs_tracker=True)


class Tokenizer(Protocol):
    @property
    def columns(self) -> tuple[str, ...]:
        """Those of a corpus whose files it can read."""

    @property
    def fingerprint(self) -> str:
        """Changes whenever weights or settings would change the tokens."""

    def ready(self, clip: Clip, store: Store) -> Tokens | None:
        """The tokens, if they take no work."""

    def check(self, clip: Clip) -> Work:
        """Quickly raise whatever is wrong with the clip."""

    def tokenize(self, clip: Clip, store: Store) -> Tokens: ...


class CachedTokenizer(ABC):
    """A tokenizer of files, whose tokens the store keeps."""

    columns: tuple[str, ...]  # Those of a corpus that it can read, best first.

    @property
    @abstractmethod
    def fingerprint(self) -> str: ...

    @abstractmethod
    def check(self, clip: Clip) -> Work: ...

    @abstractmethod
    def compute(self, clip: Clip, store: Store) -> Tokens: ...

    def ready(self, clip: Clip, store: Store) -> Tokens | None:
        content = store.remembered_hash(self.input_of(clip))
        stored = ready_entry(store, "tokens", clip.key(content, self.fingerprint)) if content else None
        return _from_store(stored) if stored else None

    def tokenize(self, clip: Clip, store: Store) -> Tokens:
        key = clip.key(store.content_hash(self.input_of(clip)), self.fingerprint)
        stored = checked_entry(store, "tokens", key, clip)
        if stored is None:
            tokens = self.compute(clip, store)
            spans = [asdict(span) for span in tokens.spans]
            facts = {"spans": spans, "has_signer": tokens.has_signer, "seconds": tokens.seconds}
            stored = store.put("tokens", key, [tokens.values], facts | {SIGNERS: tokens.signers})
        return _from_store(stored)

    def input_of(self, clip: Clip) -> Path:
        clip.require_signing()
        for column in self.columns:
            if path := getattr(clip, column):
                if not path.exists():
                    remedy = f"Correct the '{column}' column (relative to the table) or remove the row"
                    raise SigntokError(
                        f"{path} does not exist. {remedy if clip.origin else 'Correct the path'}."
                    )
                return path
        wanted = " or ".join(f"'{column}'" for column in self.columns)
        raise SigntokError(
            f"the {type(self).__name__.lower()} tokenizer reads {wanted}, and '{clip.id}' has none. "
            "Supply it, or train with another tokenizer.kind."
        )


def _from_store(stored: StoredArray) -> Tokens:
    spans = tuple(map(Span.from_json, stored.facts["spans"]))
    has_signer, seconds = stored.facts["has_signer"], stored.facts["seconds"]
    return Tokens(
        array=stored, spans=spans, has_signer=has_signer, seconds=seconds, signers=signers_in(stored)
    )
