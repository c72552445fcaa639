"""Faults that a user can mend."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

SHOWN_PROBLEMS = 20


class SigntokError(Exception):
    """The message names the place and the remedy; the command shows it without a traceback."""


def raise_all(problems: Sequence[str]) -> None:
    """Report several problems in one message, so that one pass can mend them."""
    if len(problems) == 1:
        raise SigntokError(problems[0])
    if problems:
        lines = [f"{len(problems)} problems:", *problems[:SHOWN_PROBLEMS]]
        if len(problems) > SHOWN_PROBLEMS:
            lines.append(f"... and {len(problems) - SHOWN_PROBLEMS} more.")
        raise SigntokError("\n  ".join(lines))


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or all of them."""
    known = list(known)
    nearest = get_close_matches(word, known, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(known)}."
