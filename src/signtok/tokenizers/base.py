"""What a kind of tokenizer is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from signtok.config.reading import validated, with_defaults
from signtok.config.settings import Section, TokenizerSettings
from signtok.core import SigntokError, digest, file_digest
from signtok.core.tokens import Tokens
from signtok.tokenizers.clip_data import ClipData
from signtok.tracking.tracks import tracker_fingerprint

Files = Mapping[str, Path]  # By the setting that names each: `weights` or `recognizer`.
# The general settings that a kind may read, beside the tracker's and the rate.
SHARED_SETTINGS = {"region", "normalize", "mirror", "smooth", "fill_gaps", "backbone", "size"}


class Cost(NamedTuple):
    """Of one frame, without tracking it."""

    seconds: float = 1e-3  # On one core.
    size: float = 4096  # Bytes in the store.
    uses_track: bool = True


class TokenizerOptions(Section):
    """A pydantic model of a kind's own settings, which users give under `tokenizer.options`."""


class Tokenizer(ABC):
    """A kind needs only `encode`. Reading and caching are done around it."""

    version = 1  # Raise it with any change to the tokens, and keep the class that it replaces in `older`.
    older: Sequence[type[Tokenizer]] = ()
    columns: tuple[str, ...] = ("video",)  # Those of a corpus that it can read, best first.
    defaults: ClassVar[Mapping[str, Any]] = {}  # For the settings that a user, or an older model, leaves out.
    Options: type[TokenizerOptions] = TokenizerOptions
    has_weights = False  # Whether `tokenizer.weights` names a safetensors file, which a model then keeps.
    is_stored = True  # Else it is quickly made from its `parts`, and cannot be joined.
    oriented_regions: Sequence[str] = ()  # Those whose tokens already read as a right-handed signer's.
    parts: Sequence[Tokenizer] = ()

    def __init__(self, settings: TokenizerSettings, device: str = "auto", saved: Files | None = None) -> None:
        """`saved` are a model's files. Without them, weights are found, fetched or converted here."""
        settings = with_defaults(settings, {**self.defaults, "version": self.version})
        self.options: Any = validated(self.Options, settings.options, "tokenizer.options: ")
        self.settings = settings.model_copy(update={"options": self.options.model_dump(mode="json")})
        self.device = device
        self.files: Files = {}
        if saved is None:
            self.check_supplies(self.settings)
        if self.has_weights:
            self.files = {"weights": saved["weights"] if saved else self.find_weights()}

    @abstractmethod
    def encode(self, data: ClipData) -> Tokens: ...

    @classmethod
    def check_supplies(cls, settings: TokenizerSettings) -> None:
        """Whether the files that only the user can supply are there. Nothing is fetched."""
        if cls.has_weights and not Path(settings.weights or "").expanduser().is_file():
            raise SigntokError(
                f"The '{settings.kind}' tokenizer needs a file of weights. Name it in tokenizer.weights."
            )
        if not cls.has_weights and (settings.weights or settings.backbone):
            raise SigntokError(
                f"The '{settings.kind}' tokenizer has no backbone or weights to choose. "
                "Set tokenizer.kind to cnn, handshape, i3d or pixels."
            )

    @classmethod
    def cost(cls, settings: TokenizerSettings) -> Cost:
        return Cost()

    def find_weights(self) -> Path:
        return self.settings.paths[0].absolute()

    def warm_up(self) -> bool:
        """Before workers start: show faulty weights now. Returns whether `encode` runs on a GPU."""
        return False

    def identity(self) -> Sequence[object]:
        """All that decides the tokens, beside the kind and its version."""
        shared = self.settings.model_dump(include=SHARED_SETTINGS)
        files = list(map(file_digest, self.files.values()))
        return self.tracker_fingerprint, shared, self.settings.options, files

    @cached_property
    def fingerprint(self) -> str:
        """It is part of the store's keys, and a model checks it."""
        return digest(*self.label, *self.identity())

    @property
    def label(self) -> tuple[str, int]:
        """The kind and its version, as fingerprints spell them."""
        return str(self.settings.kind).capitalize(), self.version

    @property
    def tracker_fingerprint(self) -> str:
        return tracker_fingerprint(self.settings.tracker, self.settings.fps)

    @property
    def members(self) -> Sequence[Tokenizer]:
        """One for each entry of the `tokenizer` setting."""
        return [self]
