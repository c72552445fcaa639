"""Scores from 0 to 100, under the field's conventions."""

from signtok.metrics.measures import shared_words
from signtok.metrics.scores import blind_guess, quick_score, score_texts, score_values

__all__ = ["blind_guess", "quick_score", "score_texts", "score_values", "shared_words"]
