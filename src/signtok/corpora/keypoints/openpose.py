"""A folder of OpenPose's JSON files, one a frame."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from signtok.core import SigntokError, limits
from signtok.core.pose import HAND_POINT_COUNT, SIDES
from signtok.corpora.disk import OPENPOSE_ENDING
from signtok.corpora.keypoints.numbered import frame_files
from signtok.corpora.keypoints.source import (
    BODY,
    BODY_135_INDICES,
    POINT_COUNT,
    Source,
    check_counts,
    cleaned,
    with_body_wrists,
)

# Where `BODY_POINTS` are, by the model's number of points: BODY_25 and COCO.
BODY_INDICES = {25: [0, 16, 15, 18, 17, 5, 2, 6, 3, 7, 4], 18: [0, 15, 14, 17, 16, 5, 2, 6, 3, 7, 4]}
MAX_FRAME_BYTES = 4_000_000


def read_openpose(folder: Path) -> Source:
    """A frame without a file is empty."""
    files = frame_files(folder, OPENPOSE_ENDING)
    if not files:
        raise SigntokError(
            f"{folder} holds no *{OPENPOSE_ENDING} files, and no .npy file for each frame. "
            "Name the folder of one clip's frames, such as that of OpenPose's --write_json."
        )
    numbers = range(min(files), max(files) + 1)
    check_counts(folder, len(numbers))

    def blocks() -> Iterator[np.ndarray]:
        has_body = has_hands = False
        for number in numbers:
            found = _people(folder / files[number]) if number in files else np.zeros((0, POINT_COUNT, 3))
            people = cleaned(found)
            has_body |= bool(people[:, BODY].any())
            has_hands |= bool(people[:, BODY.stop :].any())
            yield people[None]
        if has_body and not has_hands:
            raise SigntokError(f"{folder} has a body but no hands. Run OpenPose with --hand.")

    return Source(len(numbers), blocks())


def _people(file: Path) -> np.ndarray:
    """(people, POINT_COUNT, 3)."""
    limits.check_bytes(file, MAX_FRAME_BYTES, "Run OpenPose again.")
    try:
        people = json.loads(file.read_bytes())["people"]
        check_counts(file, 1, len(people))
        return np.reshape([_person(person) for person in people], (-1, POINT_COUNT, 3))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise SigntokError(
            f"{file} is not a frame of OpenPose's BODY_25, COCO or BODY_135 model ({error!r:.80}). "
            "Run OpenPose again."
        ) from error


def _person(fields: dict[str, list[float]]) -> np.ndarray:
    def points(part: str, usual: int) -> np.ndarray:
        # Older versions name their keys without "_2d".
        values = fields.get(f"{part}_keypoints_2d") or fields.get(f"{part}_keypoints") or [0] * 3 * usual
        return np.array(values, float).reshape(-1, 3)

    body = points("pose", 25)
    if len(body) == 135:
        return with_body_wrists(body[BODY_135_INDICES])
    hands = [points(f"hand_{side}", HAND_POINT_COUNT).reshape(HAND_POINT_COUNT, 3) for side in SIDES]
    return np.concatenate([body[BODY_INDICES[len(body)]], *hands])
