"""The token store and the downloaded weights."""

from typing import Any

from signtok.runtime.weights import fetch_weights, has_weights, weights_folder
from signtok.store import Store


def cache_info() -> dict[str, Any]:
    """Where the store and the weights are, and what they hold."""
    return Store().info() | {"weights": str(weights_folder()), "has_weights": has_weights()}


def cache_clear() -> dict[str, Any]:
    """Delete all stored tracks and tokens. The weights stay."""
    Store().clear()
    return cache_info()


def cache_fetch() -> dict[str, Any]:
    """Get the tracker's weights now, to work offline later."""
    fetch_weights()
    return cache_info()
