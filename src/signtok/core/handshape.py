"""The folder of a hand-shape network, which trainers write and tokenizers read."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from signtok.core.errors import SigntokError
from signtok.core.folders import check_own_files
from signtok.core.settings import HandshapeSettings, PictureSize

FORMAT = 1
CARD, BACKBONE, HEADS = "handshape.json", "backbone.safetensors", "heads.safetensors"


class HandshapeCard(BaseModel):
    format: int = FORMAT
    settings: HandshapeSettings
    size: PictureSize
    classes: list[list[str]]  # For each head, the main one first.
    dev_scores: dict[str, Any] = {}


def read_card(folder: Path) -> HandshapeCard:
    if not (folder / CARD).is_file():
        raise SigntokError(
            f"{folder} holds no finished hand-shape network. Name the folder that "
            "'signtok handshape train -o' wrote, or run that command again to finish it."
        )
    check_own_files(folder)
    try:
        fields = json.loads((folder / CARD).read_bytes())
        if fields["format"] > FORMAT:
            raise SigntokError(
                f"{folder} was written by a newer signtok (format {fields['format']}). Upgrade."
            )
        return HandshapeCard.model_validate(fields)
    except (ValueError, LookupError, TypeError) as error:
        raise SigntokError(f"{folder / CARD} is damaged. Copy the whole folder again.") from error
