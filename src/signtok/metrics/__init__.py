"""Scores from 0 to 100, under the field's conventions."""

from signtok.metrics.scores import (
    CONVENTIONS,
    Convention,
    Scores,
    blind_guess,
    quick_score,
    score_texts,
    score_values,
    shared_words,
)

__all__ = [
    "CONVENTIONS",
    "Convention",
    "Scores",
    "blind_guess",
    "quick_score",
    "score_texts",
    "score_values",
    "shared_words",
]
