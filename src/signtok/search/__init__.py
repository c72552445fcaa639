"""Finding the best sentence."""

from signtok.search.beam import Hypothesis, Scorer, beam_search
from signtok.search.ctc import CtcPrefixScorer

__all__ = ["CtcPrefixScorer", "Hypothesis", "Scorer", "beam_search"]
