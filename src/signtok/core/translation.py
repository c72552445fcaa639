"""What comes out of signtok."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Translation:
    """`text` is None when no signer was found. Times are seconds; symbols and arrays have none."""

    input: str
    start: float | None
    end: float | None
    text: str | None
    confidence: float
    unsure: bool
