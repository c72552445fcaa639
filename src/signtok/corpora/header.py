"""Which of a table's columns is which."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from signtok.core import SigntokError


def tidy(text: str) -> str:
    """One spelling for text that looks the same: NFC, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def column_name(cell: str) -> str:
    return tidy(cell).lower()


@dataclass(frozen=True)
class Columns:
    """What a reader looks for. `renamed` is the --columns option, or None for a table that it is not for."""

    required: Sequence[str]
    known: Sequence[str] = ()
    renamed: Mapping[str, str | int] | None = None

    @property
    def are_numbered(self) -> bool:
        """The table then has no header."""
        return any(isinstance(theirs, int) for theirs in (self.renamed or {}).values())

    def match_count(self, cells: Sequence[str]) -> int:
        """How many of the wanted names a row has."""
        theirs = (column_name(name) for name in (self.renamed or {}).values() if isinstance(name, str))
        return len({*self.required, *self.known, *filter(None, theirs)}.intersection(map(column_name, cells)))

    def positions(self, place: object, first_row: Sequence[str]) -> dict[str, int | None]:
        """By signtok's names. A column that the option sets aside has no position."""
        header = [] if self.are_numbered else list(map(column_name, first_row))
        if not any(map(column_name, first_row)):
            example = ",".join(self.required) or "video,text"
            raise SigntokError(
                f"{place} is empty. Write a header, such as {example}, and a row for each clip."
            )
        if header and not self.match_count(header) and any(re.search(r"[\d./]", cell) for cell in header):
            raise SigntokError(self._no_header(place, first_row))
        found: dict[str, int | None] = {}
        for at, name in enumerate(header):
            if name and found.setdefault(name, at) != at:
                raise SigntokError(f"{place} has two columns named '{name}'. Rename or remove one.")
        chosen: dict[str, int | None] = {}
        for ours, theirs in (self.renamed or {}).items():
            if isinstance(theirs, int):
                if theirs > len(first_row):
                    raise SigntokError(
                        f"{place} has only {len(first_row)} columns. Correct --columns {ours}."
                    )
                chosen[ours] = theirs - 1
            elif theirs and column_name(theirs) not in found:
                raise SigntokError(f"{_missing_column(place, found, theirs)} Correct --columns {ours}.")
            else:
                chosen[ours] = found.get(column_name(theirs))
        found = {name: at for name, at in found.items() if at not in chosen.values()} | chosen
        require_columns(place, found, self.required, self.renamed is not None)
        return found

    def _no_header(self, place: object, first_row: Sequence[str]) -> str:
        problem = f"{place} has no header: it starts with '{', '.join(first_row)[:80]}'."
        if self.renamed is None:
            return f"{problem} Add a first row that names the columns {', '.join(self.required)}."
        return f"{problem} Add one, or number the columns, as in --columns video=1 --columns text=2."


def require_columns(place: object, header: Collection[str], required: Sequence[str], option: bool) -> None:
    """`option` says that --columns can fix it."""
    if missing := next((name for name in required if name not in header), None):
        remedy = f"Add one, or name it with --columns {missing}=NAME." if option else "Add or rename one."
        raise SigntokError(f"{_missing_column(place, header, missing)} {remedy}")


def _missing_column(place: object, header: Collection[str], name: str) -> str:
    return f"{place} has no '{name}' column (its columns: {', '.join(header)[:200]})."
