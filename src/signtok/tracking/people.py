"""Everybody in the picture, and when each of them signs."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from signtok.core import Box
from signtok.core.pose import FOUND
from signtok.core.signers import INTERVAL, Person, most_active, signer_boxes
from signtok.tracking.body import ELBOW, INDEX, WRIST, Body, BodyTracker, find_people, read_body
from signtok.tracking.motion import changed_pixels
from signtok.tracking.regions import Region

MAX_PEOPLE = 8
THUMBNAIL_SIZE = 128  # Pixels on the shorter side.
MIN_CHANGE = 0.4  # Of the picture's standard deviation.
HAND = 0.3 * np.array([-1, -1, 1, 1])  # A square around a hand. In shoulder widths, as is the next.
OWN_SPACE = np.array([-1.1, -1.3, 1.1, 3.0])  # From the neck. Motion here is that person's.
MIN_HAND_CHANGE = 0.08  # The share of that square which changes.
SEARCH_WAITS = (0.4, 1.6)  # Seconds. The wait doubles with each search that finds nobody.


@dataclass(eq=False, kw_only=True)
class SeenPerson(Person):
    body: Body
    is_present: bool = True
    first_body: Body | None = None  # When they first signed.
    turn_body: Body | None = None  # When their last turn began.


class People:
    """People are detected and tracked only where the picture changes, so a lone signer costs little."""

    def __init__(self, fps: float) -> None:
        self.fps, self.frame = fps, -1
        self.everybody: list[SeenPerson] = []
        self.followed: SeenPerson | None = None
        self.ever_followed: set[SeenPerson] = set()
        self._thumbnail: np.ndarray | None = None
        self._scale = 1.0
        self._next_search, self._wait = 0.0, SEARCH_WAITS[0]

    @property
    def time(self) -> float:
        return self.frame / self.fps

    def update(self, image: np.ndarray, bodies: BodyTracker) -> None:
        """For each frame, after `bodies` has seen it."""
        self.frame += 1
        if self.frame % max(1, round(INTERVAL * self.fps)) or not (bodies.body or self.everybody):
            return
        changed = self._changes(image)
        if bodies.body:
            self._follow(bodies.body)
        elif self.followed:
            self.followed.is_present = False
        for person in self.everybody:
            if person is not self.followed and person.is_present and self._own_space(changed, person).any():
                self._read(person, read_body(image, person.body.region))
        # Someone who turns up alone is the same signer in another shot, and a free tracker finds them.
        if bodies.signer or any(person.is_present for person in self.everybody):
            self._add(bodies.take_others() + self._search(image, changed))
        for person in self.everybody:
            person.note(self.time, person.is_present and self._moves_a_raised_hand(person, changed))
            if person.turn_start == self.time:
                person.first_body, person.turn_body = person.first_body or person.body, person.body
        bodies.has_bystanders |= any(
            one is not self.followed and one.signing_samples for one in self.everybody
        )

    def missed_signer(self) -> Body | None:
        """Who signs most, unless the tracker was with them all along."""
        if not self.followed:
            return None
        signer = most_active(self.everybody, self.followed)
        return None if self.ever_followed == {signer} else signer.first_body

    def signers(self, within: Box) -> tuple[Box, ...]:
        return signer_boxes([one for one in self.everybody if one.is_present or one.has_signed], within)

    def _follow(self, body: Body) -> None:
        """A lone signer stays one person wherever they go, even across a cut."""
        known = self._at(body) or self.followed
        self.followed = known or SeenPerson(body.neck, body.width, body=body)
        self.everybody += [] if known else [self.followed]
        self.ever_followed.add(self.followed)
        self._move(self.followed, body)

    def _read(self, person: SeenPerson, body: Body | None) -> None:
        if body and self._at(body) in (person, None):
            self._move(person, body)
        else:  # Gone, or the network has drifted to a neighbour.
            person.is_present = False

    def _add(self, bodies: list[Body]) -> None:
        for body in bodies:
            if known := self._at(body, even_absent=True):
                if not known.is_present:
                    self._move(known, body)
                continue
            gone = [one for one in self.everybody if not one.is_present and one is not self.followed]
            if gone and len(self.everybody) == MAX_PEOPLE:
                self.everybody.remove(min(gone, key=lambda one: one.last_signed))
            if len(self.everybody) < MAX_PEOPLE:
                self.everybody.append(SeenPerson(body.neck, body.width, body=body))
                self._wait = SEARCH_WAITS[0]

    def _move(self, person: SeenPerson, body: Body) -> None:
        person.body, person.neck, person.width, person.is_present = body, body.neck, body.width, True

    def _at(self, body: Body, even_absent: bool = False) -> SeenPerson | None:
        near = (one for one in self.everybody if (one.is_present or even_absent) and one.body.is_at(body))
        return min(near, key=lambda one: math.dist(one.neck, body.neck), default=None)

    def _changes(self, image: np.ndarray) -> np.ndarray:
        """(rows, columns), bool: what has changed in the thumbnail since the last comparison."""
        self._scale = THUMBNAIL_SIZE / min(image.shape[:2])
        width, height = round(image.shape[1] * self._scale), round(image.shape[0] * self._scale)
        # Averaging every pixel costs too much, and four are enough against noise.
        samples = cv2.resize(image, (2 * width, 2 * height), interpolation=cv2.INTER_NEAREST)
        now = cv2.resize(samples, (width, height), interpolation=cv2.INTER_AREA)
        before, self._thumbnail = self._thumbnail, now
        if before is None or before.shape != now.shape:
            return np.zeros(now.shape[:2], bool)
        return changed_pixels(before, now, MIN_CHANGE)

    def _window(self, changed: np.ndarray, centre: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """edges: left, top, right and bottom, in the picture's pixels from the centre."""
        left, top, right, bottom = ((np.tile(centre, 2) + edges) * self._scale).round().clip(0).astype(int)
        return changed[top:bottom, left:right]

    def _own_space(self, changed: np.ndarray, person: Person) -> np.ndarray:
        return self._window(changed, person.neck, OWN_SPACE * person.width)

    def _moves_a_raised_hand(self, person: SeenPerson, changed: np.ndarray) -> bool:
        for side in (0, 1):
            wrist, finger = person.body.points[[WRIST + side, INDEX + side]]
            # For someone whose arms are out of sight, the network may borrow a neighbour's.
            present = (one for one in self.everybody if one.is_present)
            is_own = person is min(present, key=lambda one: math.dist(one.neck, finger[:2]))
            if wrist[3] > FOUND and is_own and person.is_raised(wrist):
                around = self._window(changed, finger[:2], HAND * person.width)
                if around.sum() > MIN_HAND_CHANGE * around.size:
                    return True
        return False

    def _search(self, image: np.ndarray, changed: np.ndarray) -> list[Body]:
        """Around the largest motion that is nobody's. The detector misses small people in a wide view."""
        if self.time < self._next_search:
            return []
        unexplained = changed.astype(np.uint8)
        for person in self.everybody:
            if person.is_present:
                self._own_space(unexplained, person)[:] = 0
                for joint in person.body.points[ELBOW : WRIST + 2, :2]:  # The arms reach further.
                    self._window(unexplained, joint, 2 * HAND * person.width)[:] = 0
        if unexplained.sum() < THUMBNAIL_SIZE / 8:
            return []
        self._next_search, self._wait = self.time + self._wait, min(2 * self._wait, SEARCH_WAITS[1])
        blobs = cv2.connectedComponentsWithStats(cv2.dilate(unexplained, np.ones((9, 9), np.uint8)))[2][1:]
        left, top, width, height = (blobs[blobs[:, cv2.CC_STAT_AREA].argmax(), :4] / self._scale).tolist()
        side = min(max(3 * width, 3 * height, min(image.shape[:2]) / 2), 1.25 * min(image.shape[:2]))
        known = [one.body for one in self.everybody if one.is_present]
        return find_people(image, Region(left + width / 2, top + height / 2 - side / 8, side), known)
