"""Tracks in the store: a clip is tracked once, for every tokenizer."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from signtok.config.settings import LATER_TRACKER_SETTINGS, TrackerSettings
from signtok.core.files import digest
from signtok.core.pose import BODY_POINTS, FACE_POINTS, FOUND, HOLISTIC_BODY, Pose
from signtok.core.records import Box, Clip
from signtok.media import probe, read_frames
from signtok.media.frames import box_pixels
from signtok.runtime.weights import NETWORKS
from signtok.store import Store, StoredArray
from signtok.tracking.entries import SIGNERS, checked_entry, signers_in
from signtok.tracking.people import People
from signtok.tracking.tracker import Tracker

VERSION = 1  # Raise it with any change to what the tracker gives, and keep the old one for saved models.
SAMPLES_A_SECOND = 5
SECONDS_A_FRAME = 0.01  # A rough cost on one laptop core, for estimates.


def tracker_fingerprint(settings: TrackerSettings, fps: float) -> str:
    # Models that are older than a setting do not name it.
    named = settings.model_dump(
        exclude={name for name in LATER_TRACKER_SETTINGS if not getattr(settings, name)}
    )
    return digest("tracker", VERSION, NETWORKS, named, float(fps))


def track_clip(clip: Clip, settings: TrackerSettings, fps: float, store: Store) -> "Track":
    """Of the person who signs most."""
    if stored := checked_entry(store, "tracks", _key(clip, settings, fps, store), clip):
        return Track(stored, fps)
    people, facts = People(fps), dict[str, Any]()

    def first_choice() -> Iterator[np.ndarray]:
        yield from Tracker(settings, fps, watch=people.update).track(read_frames(clip, fps))
        facts[SIGNERS] = people.signers(visible_part(clip))
        if people.missed_signer():
            raise _WrongPersonError  # So that this track is never stored.

    try:
        return keep_track(clip, settings, fps, store, first_choice(), facts)
    except _WrongPersonError:
        blocks = Tracker(settings, fps, people.missed_signer()).track(read_frames(clip, fps))
        return keep_track(clip, settings, fps, store, blocks, facts)


def keep_track(
    clip: Clip,
    settings: TrackerSettings,
    fps: float,
    store: Store,
    blocks: Iterable[np.ndarray],
    facts: Mapping[str, Any] | None = None,
) -> "Track":
    """`facts` are read after the last block."""
    key = _key(clip, settings, fps, store)
    return Track(store.put("tracks", key, blocks, {SIGNERS: ()} if facts is None else facts), fps)


def visible_part(clip: Clip) -> Box:
    """The clip's box, or else its whole picture, in pixels."""
    info = probe(clip)
    return Box(*box_pixels(clip.box, info.width, info.height))


def _key(clip: Clip, settings: TrackerSettings, fps: float, store: Store) -> str:
    assert clip.video is not None
    return clip.key(store.content_hash(clip.video), tracker_fingerprint(settings, fps))


class _WrongPersonError(Exception):
    pass


def any_hand(clip: Clip, settings: TrackerSettings) -> bool:
    """Whether any of a few frames a second shows a hand. It stops at the first, so it costs little."""
    samples = read_frames(clip, SAMPLES_A_SECOND)
    return any((next(Tracker(settings).track([image]))["presence"] > FOUND).any() for image in samples)


@dataclass(frozen=True)
class Track:
    """Coordinates are those of the clip's box, if it has one."""

    records: StoredArray
    fps: float

    def __len__(self) -> int:
        return self.records.shape[0]

    @property
    def signers(self) -> tuple[Box, ...]:
        return signers_in(self.records)

    def found(self) -> np.ndarray:
        """(frames, 2), bool: the left and the right hand."""
        return np.concatenate([block["presence"] > FOUND for block in self.records.blocks()])

    def features(self) -> np.ndarray:
        """(frames, 2, 1152), float16."""
        return np.asarray(self.records)["features"]

    def pose(self, guesses: bool) -> Pose:
        body, face, left, right = points_of(np.asarray(self.records), FACE_POINTS, guesses)
        upper_body = body[:, [HOLISTIC_BODY.index(name) for name in BODY_POINTS]]
        return Pose(
            body=upper_body, left_hand=left, right_hand=right, face=face, fps=self.fps, signers=self.signers
        )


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
