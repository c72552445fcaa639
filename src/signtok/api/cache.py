"""The token store and the downloaded weights."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from signtok.config.reading import read_settings
from signtok.results import CacheInfo
from signtok.runtime.weights import fetch_weights, has_weights, weights_folder
from signtok.store import Store


def cache_info() -> CacheInfo:
    """Where the store and the weights are, and what they hold."""
    return CacheInfo(Store().info(), weights=str(weights_folder()), has_weights=has_weights())


def cache_clear() -> CacheInfo:
    """Delete all that the store holds. Downloaded weights stay."""
    Store().clear()
    return cache_info()


def cache_fetch(*, config: str | Path | None = None, settings: Mapping[str, Any] | None = None) -> CacheInfo:
    """Get the tracker's weights now, and those of any backbone in the settings, to work offline later."""
    from signtok.tokenizers.registry import build_tokenizer  # The other two need none of this.

    fetch_weights()
    build_tokenizer(read_settings(config, settings).tokenizers)
    return cache_info()
