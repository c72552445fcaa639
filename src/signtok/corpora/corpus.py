"""Any corpus as checked clips."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from signtok.core import Clip, CorpusLike, CorpusSource, Problems, SigntokError
from signtok.core.problems import Problem, some_of
from signtok.core.text_files import noting_guesses
from signtok.core.timing import check_order
from signtok.core.translation import UNSURE_MARK, without_marks
from signtok.corpora.arrays import open_array
from signtok.corpora.formats import read_any
from signtok.corpora.header import require_columns
from signtok.corpora.inputs import with_layout
from signtok.corpora.signing import coverage


def read_corpus(source: CorpusLike, text_column: str | None = "text") -> list[Clip]:
    """Every clip needs a sentence in `text_column`, unless that is None."""
    problems = Problems()
    clips = validate_corpus(CorpusSource.of(source), text_column, problems)
    problems.report()
    return clips


def validate_corpus(source: CorpusSource, text_column: str | None, problems: Problems) -> list[Clip]:
    """The clips that could be read: valid or not, unless the source is partial.

    Readers record an error in one row, cue or file, and raise one in the options or the whole corpus.
    """
    noted = Problems()
    try:
        with noting_guesses(partial(noted.warn, "")):
            clips = _read(source, text_column, noted)
        valid = _valid(clips, text_column, noted)
        return _partial_clips(clips, valid, source, noted) if source.partial else clips
    finally:
        problems += noted


def _read(source: CorpusSource, text_column: str | None, problems: Problems) -> list[Clip]:
    if source.media and not source.media.exists():
        raise SigntokError(f"{source.media} does not exist. Correct --media.")
    clips = read_any(source, text_column, problems)
    if not clips and not any(problem.level == "error" for problem in problems):
        raise SigntokError(f"{source} holds no sentences. Add one for each clip.")
    if text_column and clips:
        require_columns(source, list(clips[0].columns), [text_column], option=False)
    if source.rate:
        clips = [replace(clip, rate=source.rate) for clip in clips]
    if source.layout:
        clips = [with_layout(clip, source.layout) for clip in clips]
    if text_column and text_column != "text":
        clips = [replace(clip, text=clip.columns.get(text_column, "")) for clip in clips]
    return _without_marks(clips, problems) if text_column else clips


def corpus_files(source: CorpusLike, clips: Sequence[Clip]) -> Iterator[Path]:
    """Its annotations and its signing, which no output may replace."""
    source = CorpusSource.of(source)
    named = {source.path, source.media, *(Path(clip.origin.rpartition(", ")[0]) for clip in clips)}
    yield from (path for path in named if path and not path.is_dir())
    yield from (path for clip in clips for path in clip.files)


def _without_marks(clips: list[Clip], problems: Problems) -> list[Clip]:
    """signtok's own output comes back as a corpus, and a model would learn its marks as words."""
    if not (marked := [clip for clip in clips if without_marks(clip.text) != clip.text]):
        return clips
    problems.warn(
        marked[0].origin,
        f"{len(marked)} sentences carry the mark {UNSURE_MARK} of an unsure translation, and are read "
        "without it. Check that they are right, and delete the mark.",
    )
    return [replace(clip, text=without_marks(clip.text)) for clip in clips]


def _valid(clips: Sequence[Clip], text_column: str | None, problems: Problems) -> list[Clip]:
    """The clips whose annotations have no error."""
    has_splits = any(clip.split for clip in clips)
    valid, firsts = [], dict[str, Clip]()
    for clip in clips:
        before = len(problems)
        if text_column and not clip.text:
            problems.error(clip.origin, f"'{text_column}' is empty. Write the sentence, or remove the row.")
        if has_splits and not clip.split:
            problems.error(clip.origin, "'split' is empty. Write train, dev or test, or remove the column.")
        if clip.end is not None:
            with problems.at(clip.origin):
                check_order(clip.start, clip.end)
        if not clip.id:
            problems.error(clip.origin, "the clip has no name. Give it one, or remove it.")
        elif first := firsts.get(clip.id):
            there = first.origin_seen_from(clip)
            problems.error(
                clip.origin, f"'{clip.id}' is already in {there}. Remove one, or give each its own 'id'."
            )
        if len(problems) == before:
            valid.append(firsts.setdefault(clip.id, clip))
    return valid


def _partial_clips(
    clips: Sequence[Clip], valid: Sequence[Clip], source: CorpusSource, problems: Problems
) -> list[Clip]:
    """What --partial keeps. Each noted error becomes a warning, provided that some clip is good."""
    present, absent = list[Clip](), list[Clip]()
    for clip in valid:
        (absent if clip.missing or not all(map(os.path.exists, clip.files)) else present).append(clip)
    kept = _readable(present, problems)
    if not kept:
        if absent and not present:
            raise SigntokError(
                absent[0].missing or f"None of the clips of {source} is there. Correct its paths."
            )
        return []
    problems[:] = [
        Problem("warning", one.where, f"left out. {one.message}") if one.level == "error" else one
        for one in problems
    ]
    if len(kept) < len(clips):
        names = f" No file was found for {some_of([clip.id for clip in absent])}." if absent else ""
        problems.warn(str(source), f"going on with {coverage(clips, kept)}. Scores cover only these.{names}")
    return kept


def _readable(clips: Sequence[Clip], problems: Problems) -> list[Clip]:
    """Without those whose file does not open, or ends before them."""
    from signtok.corpora.poses import read_pose  # These two are slow to import, and scoring needs neither.
    from signtok.media import probe

    kept = []
    for clip in clips:
        with problems.at(clip.origin):
            if clip.video:
                probe(clip)
            if clip.pose:
                read_pose(clip, fps=1, any_length=True)
            if clip.features:
                open_array(clip.features)
            kept.append(clip)
    return kept
