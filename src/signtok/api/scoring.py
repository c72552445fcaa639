"""Scoring any system's output."""

from dataclasses import replace
from pathlib import Path

from signtok.core import CorpusLike, CorpusSource, Problems
from signtok.corpora import read_corpus, read_hypotheses, select_split
from signtok.corpora.corpus import validate_corpus
from signtok.corpora.seen import copied_from_training, require_unseen
from signtok.corpora.splits import split_name
from signtok.metrics import score_texts
from signtok.results import Scores


def score(
    hypotheses: str | Path,
    corpus: CorpusLike,
    *,
    split: str = "test",
    convention: str = "standard",
    column: str = "text",
) -> Scores:
    """Score a table of `id` and `hypothesis`, or one sentence a line, against one column of the corpus.

    Clips that are copies of the corpus's training clips are left out.
    """
    every, split = read_corpus(corpus, column.lower()), split_name(split)
    chosen = select_split(every, split, corpus)
    copies = copied_from_training(every) if split != "all" else set()
    clips = [clip for clip in chosen if clip.id not in copies]
    require_unseen(len(clips), len(chosen), corpus, split)
    source, orders = CorpusSource.of(corpus), [chosen]
    if source.partial:  # The lines may be those of a system that had every clip.
        whole = validate_corpus(replace(source, partial=False), column.lower(), Problems())
        orders.append(select_split(whole, split, corpus))
    given = read_hypotheses(Path(hypotheses), clips, split, orders, source.encoding)
    scores = score_texts(given, [clip.text for clip in clips], convention)
    return Scores(scores, split=split, seen_in_training=len(chosen) - len(clips))
