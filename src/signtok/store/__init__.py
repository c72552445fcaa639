"""Cached arrays, keyed by what they were made from."""

from signtok.store.arrays import StoredArray
from signtok.store.store import Store

__all__ = ["Store", "StoredArray"]
