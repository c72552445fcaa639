"""The plot of a run."""

from signtok.engine.curves import save_curves

__all__ = ["save_curves"]
