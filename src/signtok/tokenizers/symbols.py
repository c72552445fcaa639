"""A column of the table, such as glosses, split at spaces."""

from collections.abc import Sequence

import numpy as np

from signtok.core import SigntokError
from signtok.core.tokens import Span, Tokens
from signtok.tokenizers.base import Tokenizer
from signtok.tokenizers.clip_data import ClipData

SPANS = (Span("symbols", "symbols", 1),)


class Symbols(Tokenizer):
    columns, is_stored = (), False

    def identity(self) -> Sequence[object]:
        return ()

    def encode(self, data: ClipData) -> Tokens:
        column = self.settings.column.lower()
        if not (symbols := data.clip.columns.get(column, "").split()):
            raise SigntokError(f"'{column}' is empty. Write the symbols, or remove the row.")
        return Tokens(array=np.array(symbols), spans=SPANS)
