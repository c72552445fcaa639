"""Frozen functions from a clip's data to a sequence of vectors or symbols."""
