"""Errors that a user can fix."""

from collections.abc import Iterable
from difflib import get_close_matches

MAX_SHOWN_PROBLEMS = 20
# What loading a damaged file can raise.
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RuntimeError)


class SigntokError(Exception):
    """The message names the place and the remedy; the command shows it without a traceback."""


def raise_all(found: Iterable[str]) -> None:
    """Report several problems in one message, so that they can be fixed in one pass."""
    problems = list(found)
    if len(problems) == 1:
        raise SigntokError(problems[0])
    if problems:
        lines = [f"{len(problems)} problems:", *problems[:MAX_SHOWN_PROBLEMS]]
        if len(problems) > MAX_SHOWN_PROBLEMS:
            lines.append(f"... and {len(problems) - MAX_SHOWN_PROBLEMS} more.")
        raise SigntokError("\n  ".join(lines))


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or all of them."""
    known = list(known)
    nearest = get_close_matches(word, known, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(known)}."
