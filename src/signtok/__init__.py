"""signtok: train a sign language translator on your own videos, and run it on a laptop."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from signtok.api.cache import cache_clear, cache_fetch, cache_info
    from signtok.api.check import check
    from signtok.api.handshapes import handshape_evaluate, handshape_refine, handshape_train
    from signtok.api.models import Model, load, train
    from signtok.api.scoring import score
    from signtok.api.tokenizing import tokenize, tokenize_corpus
    from signtok.api.tracking import track
    from signtok.api.translating import translate
    from signtok.core.corpus_source import CorpusSource
    from signtok.core.errors import SigntokError
    from signtok.core.tokens import Tokens
    from signtok.core.translation import Translation
    from signtok.experiments.grid import grid

__all__ = [
    "CorpusSource",
    "Model",
    "SigntokError",
    "Tokens",
    "Translation",
    "cache_clear",
    "cache_fetch",
    "cache_info",
    "check",
    "grid",
    "handshape_evaluate",
    "handshape_refine",
    "handshape_train",
    "load",
    "score",
    "tokenize",
    "tokenize_corpus",
    "track",
    "train",
    "translate",
]

# Imported on first use: torch alone takes a second, and most calls do not need it.
_HOMES = {
    "api.cache": ("cache_clear", "cache_fetch", "cache_info"),
    "api.check": ("check",),
    "api.handshapes": ("handshape_evaluate", "handshape_refine", "handshape_train"),
    "api.models": ("Model", "load", "train"),
    "api.scoring": ("score",),
    "api.tokenizing": ("tokenize", "tokenize_corpus"),
    "api.tracking": ("track",),
    "api.translating": ("translate",),
    "core.errors": ("SigntokError",),
    "core.translation": ("Translation",),
    "core.corpus_source": ("CorpusSource",),
    "core.tokens": ("Tokens",),
    "experiments.grid": ("grid",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"signtok.{home}"), name)
    raise AttributeError(f"module 'signtok' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
