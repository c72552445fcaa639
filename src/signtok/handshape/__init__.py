"""Fit a hand-shape network."""
