"""A clip as training sees it."""

from dataclasses import dataclass

from signtok.core.tokens import Tokens


@dataclass(frozen=True)
class Example:
    tokens: Tokens
    text: str
    gloss: str = ""
    is_copy: bool = False  # Of a clip that is trained on, so that it must not be scored.
    signer: str | None = None
    fold: int | None = None  # In cross-validation.
