"""Fitting a translator to a corpus."""
