"""Which reader a file or folder is for."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from signtok.core import Clip, CorpusSource, Problems, SigntokError
from signtok.corpora.disk import CORPUS_TABLES, SIGNING, walk
from signtok.corpora.json_records import JSON
from signtok.corpora.pickles import pickled_clips, read_entries, with_array
from signtok.corpora.releases import RELEASES
from signtok.corpora.rows import table_clips, table_columns, with_flags_as_splits
from signtok.corpora.segments import segment_clips
from signtok.corpora.short_names import resolve_short_names
from signtok.corpora.sign_folders import sign_folder_clips
from signtok.corpora.signing import ClipRef, attach_signing, mark_missing
from signtok.corpora.splits import split_in_name, split_order, without_split
from signtok.corpora.table import read_table
from signtok.corpora.unpickle import is_pickle
from signtok.corpora.word_lists import is_word_list, word_clips
from signtok.subtitles.read import SUBTITLES

LABEL_FOLDER = re.compile(r"splits?|labels?|annotations?|meta(data)?", re.I)  # The signing lies beside it.


def read_any(source: CorpusSource, text_column: str | None, problems: Problems) -> list[Clip]:
    path = source.path
    if own := list(filter(os.path.isfile, (path / f"corpus{suffix}" for suffix in CORPUS_TABLES))):
        return _from_tables(own[:1], source, text_column, problems)
    if path.suffix.lower() in SIGNING and not path.is_dir():
        raise SigntokError(f"{path} is one recording. Name a table of clips, or its ELAN, SRT or VTT file.")
    files = walk(path) if path.is_dir() else [path] if path.exists() else _with_stem(path)

    for release in RELEASES:
        if tables := release.tables(files):
            refs = [one for table in tables for one in release.read(table, source.encoding, problems)]
            place = source.media or (path if path.is_dir() else release.root(path))
            return _with_media(refs, place, files if place == path else None, release.rate)
    named = _split_files(path, files) if path.is_dir() else files
    if subtitles := [file for file in (named or files) if file.suffix.lower() in SUBTITLES]:
        return segment_clips(subtitles, source, problems)
    if not named and not (named := _label_files(path, files)):
        if clips := sign_folder_clips(path, files, problems):
            return clips
        raise SigntokError(
            f"{path} holds no corpus.csv, no folder of clips for each sign, no release that signtok knows, "
            "no files named after splits, and no ELAN, SRT or VTT files. Name the table itself."
        )
    if all(map(is_pickle, named)):
        return _from_pickles(named, source, files)
    return _from_tables(named, source, text_column, problems)


def _from_tables(
    paths: Sequence[Path], source: CorpusSource, text_column: str | None, problems: Problems
) -> list[Clip]:
    columns, folder = table_columns(source, text_column), paths[0].parent
    tables = {path: read_table(path, columns, problems, encoding=source.encoding) for path in paths}
    place = source.media or folder
    if not source.media and LABEL_FOLDER.fullmatch(folder.resolve().name):
        place = folder.parent if folder.name == folder.resolve().name else folder.resolve().parent
    is_json = paths[0].suffix.lower() in JSON
    if is_json and all(is_word_list(rows[0].cells) for rows in tables.values() if rows):
        return word_clips(tables, walk(place), place, problems)
    clips, folder = [], source.media or folder
    for path, rows in tables.items():
        # One's own train.csv may be a whole corpus, but a published one is a split.
        split = split_in_name(path) if path != source.path or source.columns else None
        clips += table_clips(path, with_flags_as_splits(rows, source), folder, text_column, problems, split)
    return resolve_short_names(clips, folder, place)


def _with_stem(stem: Path) -> list[Path]:
    """labels stands for labels.train, labels.dev and labels.test."""
    beside = walk(stem.parent, max_depth=0)
    files = [file for file in beside if split_in_name(file) and without_split(file) == stem.name]
    if not files:
        raise SigntokError(f"There is no table or folder at {stem}. Correct the path.")
    return sorted(files, key=split_order)


def _label_files(folder: Path, files: Sequence[Path]) -> list[Path]:
    """JSON files, or the tables in a folder such as splits."""
    if wlasl := [file for file in files if re.fullmatch(r"WLASL_v[\d.]+json", file.name, re.I)]:
        return wlasl[:1]
    inner = {file.parent for file in files if file.parent.parent == folder}
    for place in (folder, *sorted(one for one in inner if LABEL_FOLDER.fullmatch(one.name))):
        if named := _split_files(place, files) or _split_files(place, files, JSON):
            return named
    return []


def _split_files(folder: Path, files: Sequence[Path], suffixes: Sequence[str] = CORPUS_TABLES) -> list[Path]:
    """The folder's own tables or pickles that are named after splits."""
    named = [file for file in files if file.parent == folder and split_in_name(file) and file.is_file()]
    named = [file for file in named if file.suffix.lower() in suffixes or is_pickle(file)]
    if len(stems := sorted({without_split(file) for file in named})) > 1:
        choices = ", ".join(str(folder / stem) for stem in stems)
        raise SigntokError(f"{folder} holds several corpora. Name one of: {choices}.")
    return sorted(named, key=split_order)


def _from_pickles(paths: Sequence[Path], source: CorpusSource, files: Sequence[Path]) -> list[Clip]:
    refs, reason = pickled_clips(paths)
    if source.media:
        return _with_media(refs, source.media)
    if any(one.clip.files for one in refs):
        return mark_missing([one.clip for one in refs], source.path)
    return attach_signing(refs, files, source.path, reason=reason)


def _with_media(
    refs: Sequence[ClipRef], place: Path, files: Sequence[Path] | None = None, rate: float | None = None
) -> list[Clip]:
    """`place` is a folder, or a pickle of arrays by name. `files` are the folder's, if they are known."""
    refs = [one._replace(clip=replace(one.clip, pose=None, features=None)) for one in refs]
    if place.is_dir():
        return attach_signing(refs, files or walk(place), place, rate)
    entries = {entry.fields["name"]: entry for entry in read_entries(place)}
    clips = []
    for clip, name, _ in refs:
        spellings = (clip.id, name, f"{clip.split}/{clip.id}")
        entry = next((entries[spelling] for spelling in spellings if spelling in entries), None)
        uncut = replace(clip, start=None, end=None, rate=rate)
        clips.append(with_array(uncut, entry) if entry else uncut)
    return mark_missing(clips, place)
