"""Tracking a long recording, in which the signing may pass from one person to another."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from signtok.config.settings import TrackerSettings
from signtok.core import Clip
from signtok.core.signers import REST_SECONDS
from signtok.media import read_frames
from signtok.segmentation.motion_gate import MotionGate
from signtok.tracking.body import BodyTracker
from signtok.tracking.people import SEARCH_WAITS, People, SeenPerson
from signtok.tracking.tracker import Tracker

LEAD = SEARCH_WAITS[1] + 0.4  # Seconds for which a person may have signed before it was noticed.


class Turn(NamedTuple):
    number: int
    first: int  # Its first frame, from the clip's.
    clip: Clip  # From that frame on.


class Turns:
    """When the signer rests and another signs, the tracker goes back to where the other began."""

    def __init__(self, clip: Clip, settings: TrackerSettings, fps: float) -> None:
        self.clip, self.settings, self.fps, self.people = clip, settings, fps, People(fps)
        self._frame = -1
        self._successor: SeenPerson | None = None

    def blocks(self) -> Iterator[tuple[Turn, np.ndarray, np.ndarray]]:
        """Each block of a turn's track, with its hands as `MotionGate` holds them."""
        turn, signer, tracked_until = Turn(0, 0, self.clip), None, dict[SeenPerson | None, int]()
        while True:
            tracker = Tracker(self.settings, self.fps, signer, self._is_over)
            for block, places in MotionGate().track(tracker, read_frames(turn.clip, self.fps)):
                if self._successor and (resting := self.people.followed):
                    # A hand that was found since may be the other's.
                    times = (self._frame - np.arange(len(block))[::-1]) / self.fps
                    block["presence"][times > resting.last_signed + REST_SECONDS] = 0
                yield turn, block, places
            if not (person := self._successor):
                return
            tracked_until[self.people.followed] = self._frame
            first = max(math.floor((person.turn_start - LEAD) * self.fps), tracked_until.get(person, 0))
            start = (self.clip.start or 0) + first / self.fps
            turn, signer = Turn(turn.number + 1, first, replace(self.clip, start=start)), person.turn_body
            self.people.followed, self._successor, self._frame = person, None, first - 1

    def _is_over(self, image: np.ndarray, bodies: BodyTracker) -> bool:
        self._frame += 1
        people = self.people
        if self._frame > people.frame:  # Else it has been seen, in the turn before.
            people.update(image, bodies)
            if people.followed and people.followed.rests(people.time):
                self._successor = next((one for one in people.everybody if one.signs), None)
        return self._successor is not None
