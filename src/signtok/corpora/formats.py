"""Which reader a file or folder is for."""

from signtok.core.problems import Problems
from signtok.core.records import Clip
from signtok.core.source import CorpusSource
from signtok.corpora.disk import walk
from signtok.corpora.releases import RELEASES
from signtok.corpora.rows import table_clips
from signtok.corpora.signing import with_signing


def read_any(source: CorpusSource, text_column: str | None, problems: Problems) -> list[Clip]:
    path = source.path
    if (path / "corpus.csv").is_file():
        path = path / "corpus.csv"
    files = walk(path) if path.is_dir() else [path]
    for release in RELEASES:
        if tables := release.tables(files):
            wanted = [one for table in tables for one in release.read(table, problems)]
            place = source.media or (path if path.is_dir() else release.root(path))
            return with_signing(wanted, files if place == path else walk(place), place, release.rate)
    return table_clips(path, source.media or path.parent, text_column, problems)
