"""One pickle for a clip: Uni-Sign's, or an array of MediaPipe's or HRNet's points."""

from collections.abc import Iterator
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from signtok.core import limits
from signtok.corpora.arrays import HRNET_POINTS
from signtok.corpora.keypoints.layout import Layout
from signtok.corpora.keypoints.npy import array_source
from signtok.corpora.keypoints.source import COCO_INDICES, Source, check_counts, cleaned
from signtok.corpora.unpickle import PARSE_ERRORS, PickledArray, read_pickle, unreadable

MAX_PICKLE_BYTES = 128_000_000  # Unpacked. This is 27 minutes of Uni-Sign's points.


def read_pickled(path: Path, layout: Layout) -> Source:
    content = read_pickle(path, BytesIO(), MAX_PICKLE_BYTES)
    fields = content if isinstance(content, dict) else {"keypoints": content}
    try:
        if "keypoints" in fields and "scores" in fields:
            return _unisign(fields, path)
        if not isinstance(points := fields.get("keypoints"), PickledArray):
            raise ValueError("one clip's pickle needs 'keypoints' and 'scores', or an array")
        array = points.load()
        if not array.size:
            raise ValueError("it has no frames")
    except PARSE_ERRORS as error:
        raise unreadable(path, error) from error
    return array_source(lambda: array, layout, path)


def _unisign(fields: dict[str, Any], path: Path) -> Source:
    """Each frame has keypoints (people, 133, 2) and scores (people, 133). 'start' and 'end' are frames."""
    stored = fields["keypoints"], fields["scores"]
    keypoints, scores = (one.load() if isinstance(one, PickledArray) else one for one in stored)
    frames = range(len(scores))[fields.get("start") : fields.get("end")]
    if not frames or len(keypoints) != len(scores):
        raise ValueError("it has no frames, or not as many 'keypoints' as 'scores'")
    check_counts(path, len(frames))
    # A small pickle can use one array many times.
    size = cache(lambda one: one.load().nbytes)
    if sum(size(one) for one in keypoints if isinstance(one, PickledArray)) > limits.MAX_POSE_BYTES:
        raise ValueError("its arrays are past the limits")

    def blocks() -> Iterator[np.ndarray]:
        for at in frames:
            try:
                score = _array(scores[at]).reshape(-1, HRNET_POINTS, 1)
                xy = _array(keypoints[at]).reshape(len(score), HRNET_POINTS, 2)
            except PARSE_ERRORS as error:
                raise unreadable(
                    path, f"frame {at} has not 133 keypoints and scores for each person"
                ) from error
            check_counts(path, 1, len(score))
            yield cleaned(np.concatenate([xy, score], axis=2)[None, :, COCO_INDICES])

    return Source(len(frames), blocks())


def _array(frame: Any) -> np.ndarray:
    if isinstance(frame, PickledArray):
        return frame.load()
    if not isinstance(frame, np.ndarray) and frame != []:
        raise ValueError("not an array")
    return np.asarray(frame)
