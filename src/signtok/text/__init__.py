"""Sentences as sequences of numbered units."""

from signtok.text.vocabulary import SpecialIds, Vocabulary

__all__ = ["SpecialIds", "Vocabulary"]
