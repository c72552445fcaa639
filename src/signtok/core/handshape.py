"""The folder of a hand-shape network, which trainers write and tokenizers read."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from signtok.core.folders import opened_card
from signtok.core.settings import HandshapeSettings, PictureSize

FORMAT = 1
CARD, BACKBONE, HEADS = "handshape.json", "backbone.safetensors", "heads.safetensors"
FILES = (CARD, BACKBONE, HEADS)


class HandshapeCard(BaseModel):
    format: int = FORMAT
    settings: HandshapeSettings
    size: PictureSize
    classes: list[list[str]]  # For each head, the main one first.
    dev_scores: dict[str, Any] = {}


def read_card(folder: Path) -> HandshapeCard:
    with opened_card(folder, CARD, FORMAT, "handshape train") as fields:
        return HandshapeCard.model_validate(fields)
