"""The folder of a hand-shape network, which trainers write and tokenizers read."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from signtok.core.folders import SEEN, opened_card
from signtok.core.settings import HandshapeSettings, PictureSize

FORMAT = 2  # Format 1 has no seen.json.
CARD, BACKBONE, HEADS = "handshape.json", "backbone.safetensors", "heads.safetensors"
FILES = (CARD, BACKBONE, HEADS, SEEN)


class HandshapeCard(BaseModel):
    format: int = FORMAT
    settings: HandshapeSettings
    size: PictureSize
    classes: list[list[str]]  # For each head, the main one first.
    dev_scores: dict[str, Any] = {}

    def identity(self) -> dict[str, Any]:
        """For a run's plan. The format is no part of the run, and plans have always named the first."""
        return self.model_dump() | {"format": 1}


def read_card(folder: Path) -> HandshapeCard:
    with opened_card(folder, CARD, FORMAT, "handshape train") as fields:
        return HandshapeCard.model_validate(fields)
