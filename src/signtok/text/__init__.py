"""Sentences as sequences of numbered units."""

from signtok.text.vocabulary import END, PAD, UNKNOWN, Vocabulary

__all__ = ["END", "PAD", "UNKNOWN", "Vocabulary"]
