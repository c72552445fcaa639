"""Scoring a model on a corpus, and the report."""
