"""Scoring any system's output."""

from pathlib import Path
from typing import Any

from signtok.core.source import CorpusLike
from signtok.corpora import read_corpus, read_hypotheses, select_split
from signtok.metrics import score_texts


def score(
    hypotheses: str | Path,
    corpus: CorpusLike,
    *,
    split: str = "test",
    convention: str = "standard",
    column: str = "text",
) -> dict[str, Any]:
    """Score a table of `id` and `hypothesis` against one column of the corpus."""
    clips = select_split(read_corpus(corpus, column.lower()), split, corpus)
    given = read_hypotheses(Path(hypotheses), clips, split)
    return score_texts(given, [clip.text for clip in clips], convention).to_json()
