"""The kinds of tokenizer by name, and building one from its settings."""

import itertools
from collections.abc import Sequence
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from signtok.config.settings import TokenizerSettings
from signtok.core import Clip, SigntokError, suggest
from signtok.tokenizers.base import Files, Tokenizer
from signtok.tokenizers.joined import Joined

GROUP = "signtok.tokenizers"  # Of the entry points by which other packages add kinds.
BUILT_IN = ("fused", "keypoints", "cnn", "handshape", "i3d", "pixels", "glosses", "features", "symbols")
DEFAULT_KINDS = {"video": "fused", "pose": "keypoints", "features": "features"}  # By the corpus's column.


def tokenizer_class(kind: str | None, version: int | None = None) -> type[Tokenizer]:
    """The newest version, unless one is named."""
    newest = _load(str(kind))
    versions = {one.version: one for one in (*newest.older, newest)}
    if version and version not in versions:
        raise SigntokError(
            f"The '{kind}' tokenizer has no version {version} here, only {sorted(versions)}. "
            "Upgrade the package that it comes from, or correct tokenizer.version."
        )
    return versions[version or newest.version]


def build_tokenizer(
    settings: Sequence[TokenizerSettings],
    clips: Sequence[Clip] = (),
    device: str = "auto",
    saved: Sequence[Files] = (),
) -> Tokenizer:
    """What the settings leave out follows from the clips. `saved` has each entry's files in a model."""
    may_mirror = all(one.mirror for one in settings)  # It is the language's, so it holds for all.
    each = [
        build_one(with_default_kind(one, clips).model_copy(update={"mirror": may_mirror}), device, files)
        for one, files in itertools.zip_longest(settings, saved)
    ]
    return Joined(each) if each[1:] else each[0]


def build_one(settings: TokenizerSettings, device: str, saved: Files | None) -> Tokenizer:
    if settings.region == "dominant" and not settings.mirror:
        raise SigntokError(
            "tokenizer.region=dominant mirrors a left hand, which tokenizer.mirror=false forbids. "
            "Set the region to 'both' or 'full'."
        )
    is_pinned = saved or "version" in settings.model_fields_set
    version = settings.version if is_pinned and not settings.reads else None  # Else it is that of `reads`.
    return tokenizer_class(settings.kind, version)(settings, device, saved)


def with_default_kind(settings: TokenizerSettings, clips: Sequence[Clip]) -> TokenizerSettings:
    """Naming a column asks for symbols. Otherwise the kind follows from what the corpus holds."""
    possible = (kind for column, kind in DEFAULT_KINDS.items() if any(clip.has(column) for clip in clips))
    held = next(possible, None)
    kind = settings.kind or (None if "column" in settings.model_fields_set else held) or "symbols"
    reads = (settings.reads or held or "fused") if kind == "glosses" else None
    return settings.model_copy(update={"kind": kind, "reads": reads})


@cache
def _load(kind: str) -> type[Tokenizer]:
    """Each module is imported only when its kind is used, since some need torch."""
    if kind in BUILT_IN:
        return EntryPoint(kind, f"signtok.tokenizers.{kind}:{kind.capitalize()}", GROUP).load()
    installed = {point.name.lower(): point for point in entry_points(group=GROUP)}
    if kind not in installed:
        raise SigntokError(
            f"Unknown tokenizer.kind '{kind}'. {suggest(kind, [*BUILT_IN, *installed])} "
            "A kind from another package needs that package installed."
        )
    try:
        return installed[kind].load()
    except (ImportError, AttributeError) as error:
        raise SigntokError(
            f"Cannot load the '{kind}' tokenizer ({error}). Install its package again."
        ) from error
