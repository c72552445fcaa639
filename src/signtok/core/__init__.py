"""What every layer shares. The names that most modules use are gathered here; none needs NumPy."""

from signtok.core.corpus_source import CorpusLike, CorpusSource
from signtok.core.errors import SigntokError, raise_all, suggest
from signtok.core.files import digest, file_digest
from signtok.core.messages import log, progress
from signtok.core.outputs import atomic_write, check_outputs, write_json
from signtok.core.problems import Problems
from signtok.core.records import Box, Clip

__all__ = [
    "Box",
    "Clip",
    "CorpusLike",
    "CorpusSource",
    "Problems",
    "SigntokError",
    "atomic_write",
    "check_outputs",
    "digest",
    "file_digest",
    "log",
    "progress",
    "raise_all",
    "suggest",
    "write_json",
]
