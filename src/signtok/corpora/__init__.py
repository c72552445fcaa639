"""Readers: every corpus becomes a list of `Clip`, and every pose source a `Pose`."""

from signtok.core import CorpusSource
from signtok.corpora.corpus import corpus_files, read_corpus
from signtok.corpora.holdout import assign_splits
from signtok.corpora.hypotheses import read_hypotheses
from signtok.corpora.splits import select_split

__all__ = ["CorpusSource", "assign_splits", "corpus_files", "read_corpus", "read_hypotheses", "select_split"]
