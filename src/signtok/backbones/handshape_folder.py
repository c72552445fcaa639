"""The folder of a hand-shape network, which trainers write and tokenizers read."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from signtok.config.settings import HandshapeSettings, PictureSize
from signtok.core.folders import SEEN, opened_config

FORMAT = 2  # Format 1 has no seen.json.
CONFIG, BACKBONE, HEADS = "handshape.json", "backbone.safetensors", "heads.safetensors"
FILES = (CONFIG, BACKBONE, HEADS, SEEN)


class HandshapeConfig(BaseModel):
    format: int = FORMAT
    settings: HandshapeSettings
    size: PictureSize
    classes: list[list[str]]  # For each head, the main one first.
    dev_scores: dict[str, Any] = {}

    def identity(self) -> dict[str, Any]:
        """For a run's plan. The format is no part of the run, and plans have always named the first."""
        return self.model_dump() | {"format": 1}


def read_handshape_config(folder: Path) -> HandshapeConfig:
    with opened_config(folder, CONFIG, FORMAT, "handshape train") as fields:
        return HandshapeConfig.model_validate(fields)
