"""Cached arrays, keyed by what they were made from."""

from signtok.store.store import Store
from signtok.store.stored_array import StoredArray

__all__ = ["Store", "StoredArray"]
