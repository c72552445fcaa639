"""A folder of OpenPose's JSON files, one a frame."""

import json
import re
from pathlib import Path

import numpy as np

from signtok.core import limits
from signtok.core.errors import SigntokError
from signtok.core.pose import HAND_POINT_COUNT, SIDES
from signtok.corpora.disk import OPENPOSE_ENDING

# Where `BODY_POINTS` are, by the model's number of points: BODY_25 and COCO.
BODY_PLACES = {25: [0, 16, 15, 18, 17, 5, 2, 6, 3, 7, 4], 18: [0, 15, 14, 17, 16, 5, 2, 6, 3, 7, 4]}
POINT_COUNT = len(BODY_PLACES[25]) + 2 * HAND_POINT_COUNT


def read_openpose(folder: Path) -> list[np.ndarray]:
    """For each frame (people, points, 3): body, left hand and right hand. A frame without a file is empty."""
    files: dict[int, Path] = {}
    for file in folder.glob(f"[!.]*{OPENPOSE_ENDING}"):
        number = re.search(r"\d{1,15}$", file.name.removesuffix(OPENPOSE_ENDING))
        if not number or files.setdefault(int(number[0]), file) != file:
            raise SigntokError(
                f"{file} has no frame number of its own. Keep each video's files in one folder."
            )
    if not files:
        raise SigntokError(
            f"{folder} holds no *{OPENPOSE_ENDING} files. Name the folder of OpenPose's --write_json."
        )
    numbers = range(min(files), max(files) + 1)
    if len(numbers) > limits.POSE_FRAMES:
        raise SigntokError(
            f"{folder} spans {len(numbers):,} frames, and the limit is {limits.POSE_FRAMES:,}. Split it."
        )
    nobody = np.zeros((0, POINT_COUNT, 3), np.float32)
    return [_people(files[number]) if number in files else nobody for number in numbers]


def _people(file: Path) -> np.ndarray:
    limits.check_bytes(file, limits.ANNOTATION_BYTES, "Run OpenPose again.")
    try:
        people = [_person(person) for person in json.loads(file.read_bytes())["people"]]
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise SigntokError(
            f"{file} is not a frame of OpenPose's BODY_25 or COCO model ({error!r:.80}). Run OpenPose again."
        ) from error
    return np.reshape(people, (-1, POINT_COUNT, 3))


def _person(fields: dict[str, list[float]]) -> np.ndarray:
    def points(part: str, usual: int) -> np.ndarray:
        # Older versions name their keys without "_2d".
        values = fields.get(f"{part}_keypoints_2d") or fields.get(f"{part}_keypoints") or [0] * 3 * usual
        return np.array(values, float).reshape(-1, 3)

    body = points("pose", 25)
    hands = [points(f"hand_{side}", HAND_POINT_COUNT).reshape(HAND_POINT_COUNT, 3) for side in SIDES]
    return np.concatenate([body[BODY_PLACES[len(body)]], *hands])
