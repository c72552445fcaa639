"""From frames to a track: one record a frame, in blocks, so that memory does not grow with the video."""

import itertools
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from signtok.config.settings import TrackerSettings
from signtok.core.pose import HAND_POINT_COUNT
from signtok.runtime.opencv import opencv_on_one_thread
from signtok.runtime.weights import HAND_FEATURES
from signtok.tracking.body import BODY_POINT_COUNT, Body, BodyTracker
from signtok.tracking.face import FACE_POINT_COUNT, FaceTracker
from signtok.tracking.hands import HandsTracker, Pair, found_hands

BLOCK_FRAMES = 200
MIN_THRIFTY_FPS = 20.0  # At lower rates, too much happens in a frame that is skipped.
WRIST_VOTE = 0.25  # What a body's wrist adds to a frame's vote on the side, which runs from -0.5 to 0.5.

# Coordinates are pixels. Hands are left, then right; one that got no crop has presence 0.
RECORD = np.dtype(
    [
        ("body", "<f4", (BODY_POINT_COUNT, 4)),
        ("hands", "<f4", (2, HAND_POINT_COUNT, 3)),
        ("presence", "<f4", (2,)),
        ("regions", "<f4", (2, 4)),
        ("face_centre", "<f4", (4,)),  # x, y, z, and 1 if the face was found.
        ("face", "<f2", (FACE_POINT_COUNT, 3)),  # From its centre, which float16 can hold exactly enough.
        ("features", "<f2", (2, HAND_FEATURES)),
    ]
)

FrameCallback = Callable[[np.ndarray, BodyTracker], bool | None]


class Tracker:
    """Tracks one signer through one clip."""

    def __init__(
        self,
        settings: TrackerSettings,
        fps: float = MIN_THRIFTY_FPS,
        signer: Body | None = None,
        watch: FrameCallback | None = None,
    ) -> None:
        """`signer` says whom to follow. `watch` is shown each frame, and ends the track by returning True."""
        self._watch, self._has_ended = watch, False
        if fps < MIN_THRIFTY_FPS:
            settings = settings.model_copy(update={"thrifty": False})
        self.settings, self.bodies = settings, BodyTracker(signer)
        self.hands, self.faces = HandsTracker(settings), FaceTracker(settings.thrifty)
        self._frame, self._body_frame, self._face_frame = -1, -settings.body_every, -2
        self._image: np.ndarray | None = None
        self._face: np.ndarray | None = None

    def track(self, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """frames: RGB (height, width, 3), uint8. Yields arrays of RECORD."""
        frames = iter(frames)
        while not self._has_ended and len(block := self._track_block(itertools.islice(frames, BLOCK_FRAMES))):
            yield block

    @opencv_on_one_thread()
    def _track_block(self, frames: Iterable[np.ndarray]) -> np.ndarray:
        block, pairs, fresh = np.zeros(BLOCK_FRAMES, RECORD), [], []
        for record, image in zip(block, frames, strict=False):
            self._frame += 1
            if image is not self._image:
                self._update(image)
            if self.bodies.body:
                record["body"] = self.bodies.body.points
            if self._face is not None:
                centre = self._face.mean(axis=0)
                record["face_centre"], record["face"] = (*centre, 1), self._face - centre
            pairs.append(list(self.hands.hands))
            fresh.append((self._body_frame == self._frame, self._face_frame == self._frame))
            if self._watch and self._watch(image, self.bodies):
                self._has_ended = True
                break
        block = block[: len(pairs)]
        _interpolate(block["body"], np.flatnonzero([body for body, _ in fresh]))
        if self.settings.thrifty:
            for field in ("face", "face_centre"):
                _interpolate(block[field], np.flatnonzero([face for _, face in fresh]))
        for record, pair in zip(block, self._vote_on_sides(pairs), strict=True):
            for hand in filter(None, pair):
                record["hands"][hand.side], record["regions"][hand.side] = hand.points, hand.region
                record["presence"][hand.side] = max(hand.presence, 1e-3)
                record["features"][hand.side] = hand.features
        return block

    def _update(self, image: np.ndarray) -> None:
        self._image = image
        if self._frame - self._body_frame >= self.settings.body_every:
            self._fresh_body()
        is_alone = not self.bodies.has_bystanders
        self.hands.update(image, self._frame, self.bodies.body, self._recent_body, is_alone)
        if self._frame - self._face_frame >= (2 if self.settings.thrifty else 1):
            self._face_frame = self._frame
            self._face = self.faces.update(image, self.bodies.body.points if self.bodies.body else None)

    def _recent_body(self) -> Body | None:
        is_recent = self.settings.thrifty and self._frame - self._body_frame <= 1
        return self.bodies.body if is_recent else self._fresh_body()

    def _fresh_body(self) -> Body | None:
        if self._body_frame != self._frame and self._image is not None:
            self._body_frame = self._frame
            self.bodies.update(self._image, self._frame)
        return self.bodies.body

    def _vote_on_sides(self, pairs: list[Pair]) -> list[Pair]:
        """Without a body, a hand's side was a guess from one frame. Let the whole block vote."""
        hands = [hand for pair in pairs for hand in found_hands(pair)]
        if sum(hand.side_score - 0.5 + WRIST_VOTE * hand.at_wrist for hand in hands) >= 0:
            return pairs
        swapped = [[hand and hand.as_other_side() for hand in reversed(pair)] for pair in pairs]
        self.hands.swap_sides(list(swapped[-1]))
        return swapped


def _interpolate(parts: np.ndarray, fresh: np.ndarray) -> None:
    """Fill the frames between readings of a part (frames, ...), which so far repeat the last one."""
    for before, after in itertools.pairwise(fresh):
        if after - before > 1 and parts[before].any() and parts[after].any():
            parts[before:after] = np.linspace(parts[before], parts[after], after - before, endpoint=False)
