"""A clip's track. With a store, a clip is tracked once, for every tokenizer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from signtok.config.settings import TrackerSettings
from signtok.core import Box, Clip, digest
from signtok.core.handedness import is_left_dominant
from signtok.core.pose import BODY_POINTS, FACE_POINTS, FOUND, HOLISTIC_BODY, Pose
from signtok.core.tokens import Array, blocks_of
from signtok.media import probe, read_frames
from signtok.media.frames import box_pixels
from signtok.runtime.weights import NETWORKS
from signtok.store import Store
from signtok.tracking.crops import Framing
from signtok.tracking.entries import SIGNERS, checked_entry, signers_in
from signtok.tracking.hand import region_around
from signtok.tracking.people import People
from signtok.tracking.regions import Region
from signtok.tracking.tracker import Tracker

VERSION = 1
SAMPLES_A_SECOND = 5
SECONDS_A_FRAME = 0.01  # A rough cost on one laptop core, for estimates.


def tracker_fingerprint(settings: TrackerSettings, fps: float) -> str:
    """What is switched off is not named, so that a new switch leaves older models' fingerprints alone."""
    in_use = {name: value for name, value in settings if value}
    return digest("tracker", VERSION, NETWORKS, in_use, float(fps))


def track_clip(clip: Clip, settings: TrackerSettings, fps: float, store: Store | None) -> Track:
    """Of the person who signs most. The store keeps it, if there is one and the clip is a file's."""
    fingerprint = tracker_fingerprint(settings, fps)
    key = store and clip.video and clip.key(store.content_hash(clip.video), fingerprint)
    if store and key and (stored := checked_entry(store, "tracks", key, clip)):
        return Track(stored, fps, signers_in(stored))
    people, facts = People(fps), dict[str, Any]()

    def first_choice() -> Iterator[np.ndarray]:
        yield from Tracker(settings, fps, watch=people.update).track(read_frames(clip, fps))
        facts[SIGNERS] = people.signers(visible_part(clip))
        if people.missed_signer():
            raise _WrongPersonError  # So that this track is never stored.

    def collect(blocks: Iterable[np.ndarray]) -> Track:
        records = store.put("tracks", key, blocks, facts) if store and key else np.concatenate(list(blocks))
        return Track(records, fps, facts[SIGNERS])

    try:
        return collect(first_choice())
    except _WrongPersonError:
        return collect(Tracker(settings, fps, people.missed_signer()).track(read_frames(clip, fps)))


def visible_part(clip: Clip) -> Box:
    """The clip's box, or else its whole picture, in pixels."""
    info = probe(clip)
    return Box(*box_pixels(clip.box, info.width, info.height))


class _WrongPersonError(Exception):
    pass


def any_hand(clip: Clip, settings: TrackerSettings) -> bool:
    """Whether any of a few frames a second shows a hand. It stops at the first, so it costs little."""
    samples = read_frames(clip, SAMPLES_A_SECOND)
    return any((next(Tracker(settings).track([image]))["presence"] > FOUND).any() for image in samples)


@dataclass(frozen=True)
class Track:
    """Coordinates are those of the clip's box, if it has one."""

    records: Array  # Of the tracker's RECORD.
    fps: float
    signers: tuple[Box, ...] = ()

    def __len__(self) -> int:
        return self.records.shape[0]

    def blocks(self) -> Iterator[np.ndarray]:
        return blocks_of(self.records)

    def found(self) -> np.ndarray:
        """(frames, 2), bool: the left and the right hand."""
        return np.concatenate([block["presence"] > FOUND for block in self.blocks()])

    def features(self) -> np.ndarray:
        """(frames, 2, 1152), float16."""
        return np.asarray(self.records)["features"]

    def pose(self, guesses: bool = False) -> Pose:
        body, face, left, right = points_of(np.asarray(self.records), FACE_POINTS, guesses)
        body = body[:, [HOLISTIC_BODY.index(name) for name in BODY_POINTS]]
        return Pose(
            body=body, left_hand=left, right_hand=right, face=face, fps=self.fps, signers=self.signers
        )

    def framings(self, may_mirror: bool, guesses: bool = True) -> np.ndarray:
        """(frames, 2, 4), float32: a `Framing` of the dominant hand, then of the other."""
        records, pose = np.asarray(self.records), self.pose()
        framings = np.zeros((len(records), 2, 4), np.float32)
        for frame, side in np.argwhere(records["presence"] > (0 if guesses else FOUND)).tolist():
            record = records[frame]
            found = record["presence"][side] > FOUND
            region = region_around(record["hands"][side]) if found else Region(*record["regions"][side])
            framings[frame, side] = Framing.of_hand(region, side)
        is_left = is_left_dominant(pose.left_hand, pose.right_hand, may_mirror)
        return framings if is_left else framings[:, ::-1]


def points_of(
    records: np.ndarray, face_points: tuple[int, ...] = (), guesses: bool = False
) -> list[np.ndarray]:
    """Body, face, left hand and right hand, each (frames, points, 4): x, y, z, confidence.

    With `guesses`, a hand's confidence is its presence. Without, it is 1 if found and else 0, as in Holistic.
    """
    centre = records["face_centre"][:, None]
    face = records["face"][:, face_points or slice(None)] + centre[..., :3]
    presence = records["presence"] if guesses else records["presence"] > FOUND
    hands = _with_confidence(records["hands"], presence[..., None, None])
    return [records["body"], _with_confidence(face, centre[..., 3:]), hands[:, 0], hands[:, 1]]


def _with_confidence(points: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    return np.concatenate([points, np.broadcast_to(confidence, (*points.shape[:-1], 1))], axis=-1)
