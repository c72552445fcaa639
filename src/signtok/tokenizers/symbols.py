"""A column of the table, such as glosses, split at spaces."""

from dataclasses import dataclass

import numpy as np

from signtok.core.errors import SigntokError
from signtok.core.files import digest
from signtok.core.records import Clip
from signtok.core.tokens import Span, Tokens
from signtok.store import Store
from signtok.tokenizers.base import Work

SPANS = (Span("symbols", "symbols", 1),)


@dataclass(frozen=True)
class Symbols:
    column: str
    columns = ()

    @property
    def fingerprint(self) -> str:
        return digest("Symbols", 1)

    def ready(self, clip: Clip, store: Store) -> Tokens:
        symbols = clip.columns.get(self.column, "").split()
        if not symbols:
            raise SigntokError(f"'{self.column}' is empty. Write the symbols, or remove the row.")
        return Tokens(array=np.array(symbols), spans=SPANS)

    tokenize = ready

    def check(self, clip: Clip) -> Work:
        return Work()
