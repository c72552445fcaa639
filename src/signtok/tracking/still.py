"""Finding the hand in a single picture, so that it can be framed as the tracker frames one in a video."""

import numpy as np

from signtok.tracking.detection import detect_palms
from signtok.tracking.hand import LEFT, RIGHT, Hand, read_hand
from signtok.tracking.regions import Region

VERSION = 1  # Raise it with any change to where hands are found.
ZOOM_OUT = 1.8  # The palm detector misses a hand that fills its picture.
CERTAIN = 0.9


def find_hand(image: np.ndarray) -> Hand | None:
    """The clearest hand of an RGB picture (height, width, 3), read as the side that it is."""
    whole, best = Region.whole(image), None
    for view in (whole.scaled(ZOOM_OUT), whole, None):
        for region in detect_palms(image, view)[:1] if view else [whole.scaled(1.2)]:
            hand = _refine_hand(image, region)
            best = hand if best is None or hand.presence > best.presence else best
        if best and best.presence > CERTAIN:
            break
    return best if best and best.found else None


def _refine_hand(image: np.ndarray, region: Region) -> Hand:
    hand = read_hand(image, region, RIGHT)
    if not hand.found:
        return hand
    hand = read_hand(image, hand.next_region, RIGHT if hand.side_score > 0.5 else LEFT)
    return hand.as_other_side() if hand.side_score < 0.5 else hand
