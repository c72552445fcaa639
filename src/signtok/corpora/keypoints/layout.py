"""--layout: what an array of keypoints does not say about itself."""

import re
from dataclasses import dataclass

from signtok.core import SigntokError

PARTS = ("pose", "face", "left", "right")  # In their usual order.
SPELLINGS = {part: part for part in PARTS} | {
    **{"body": "pose", "lh": "left", "rh": "right"},
    **{"left_hand": "left", "right_hand": "right"},
}


@dataclass(frozen=True)
class Layout:
    order: tuple[str, ...] = ()  # Empty where the data must tell.
    scored: bool = False  # Whether a point's third value is a confidence, not a depth.
    size: tuple[int, int] | None = None  # The picture's width and height.

    @classmethod
    def parse(cls, text: str | None) -> Layout:
        words = (text or "").lower().replace(",", " ").split()
        order = tuple(SPELLINGS[word] for word in words if word in SPELLINGS)
        sizes = [size for word in words if (size := re.fullmatch(r"([1-9]\d{0,4})x([1-9]\d{0,4})", word))]
        lacks_hands = order and not {"left", "right"}.intersection(order)
        if len(words) != len(set(order)) + len(sizes[:1]) + ("xyc" in words) or lacks_hands:
            raise SigntokError(
                f"'{text}' is not a layout. Name the parts in their order, each once and with at least one "
                "hand, as in pose,face,left,right. You may add the picture's size, as in left,right,1280x720."
            )
        return cls(order, "xyc" in words, (int(sizes[0][1]), int(sizes[0][2])) if sizes else None)
