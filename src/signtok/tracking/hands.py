"""Tracking both hands: from their last region, else from the body's wrists, else from palms."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from signtok.config.settings import TrackerSettings
from signtok.tracking.body import WRIST, Body
from signtok.tracking.detection import detect_palms
from signtok.tracking.hand import LEFT, RIGHT, Hand, read_hand, rough_region, wrist_region
from signtok.tracking.motion import Thumbnail
from signtok.tracking.regions import Region, inside
from signtok.tracking.still import CERTAIN, find_hand

MIN_WRIST_VISIBILITY = 0.1
MIN_PALM_PRESENCE = 0.8  # For a hand that only the palm detector points to.
MIN_SIDE_SCORE = 0.8  # For a tracked hand to outweigh the body's wrist.
SEARCH_EVERY = 6  # Frames between searches for palms, unless the last hand is gone and no body shows where.
MAX_SHIFT = 0.2  # In sides of a crop: a hand that has moved further was partly outside it.
MAX_RESTING_SHIFT = 0.05
MAX_CHANGE = 0.2  # An edge may move by about a hundredth of the hand, which is less than its points jitter.
NEARLY_FOUND = 0.15  # A presence at which a hidden hand may be about to show.
RETRY_EVERY = 3  # Frames, for a hand that has been hidden for longer than that.

Pair = list[Hand | None]
BodyReader = Callable[[], Body | None]


class HandsTracker:
    def __init__(self, settings: TrackerSettings) -> None:
        self.thrifty = settings.thrifty  # Reuse a resting hand's points; search less for a hidden one.
        self.close_ups = settings.close_ups
        self._thumbnails: list[Thumbnail | None] = [None, None]
        self._misses = [0, 0]  # Frames since each hand was last found, or nearly so.
        self.hands: Pair = [None, None]
        self._last_regions: list[Region | None] = [None, None]
        self._next_search = 0

    def update(
        self, image: np.ndarray, frame: int, body: Body | None, fresh_body: BodyReader, alone: bool
    ) -> None:
        """`body` may be a few frames old; `fresh_body` gives a newer one, which costs time."""
        had_hands = bool(found_hands(self.hands))
        self.hands = [self._track(image, side) for side in (LEFT, RIGHT)]
        if body and body.is_whole and any(self._is_off_wrist(image, body, side) for side in (LEFT, RIGHT)):
            body = fresh_body()
        guide = body if body and body.is_whole else None
        if guide:
            for side in (LEFT, RIGHT):
                self._check_at_wrist(image, guide, side)
        self._drop_duplicate(guide)
        self._correct_side()

        found = len(found_hands(self.hands))
        due = frame >= self._next_search
        if (not found and (due or had_hands or not guide)) or (found == 1 and due and not guide):
            self._next_search = frame + SEARCH_EVERY
            for palm in detect_palms(image):
                self._add_from_palm(image, palm, body if guide or not alone else None, alone)
        if self.close_ups and alone and not body and frame % SEARCH_EVERY == 0:
            self._find_close_up(image)
        for side, hand in enumerate(self.hands):
            self._misses[side] = 0 if hand and hand.presence > NEARLY_FOUND else self._misses[side] + 1
            if hand and hand.found:
                self._last_regions[side] = hand.region

    def swap_sides(self, hands: Pair) -> None:
        self.hands = hands
        self._last_regions.reverse()
        self._misses.reverse()

    def _track(self, image: np.ndarray, side: int) -> Hand | None:
        before, thumbnail = self.hands[side], self._thumbnails[side]
        if before is None or not before.found:
            return before if self._skips_frame(side) else None
        if thumbnail and thumbnail.region == before.region and thumbnail.matches(image, MAX_CHANGE):
            return replace(before)
        hand = read_hand(image, before.next_region, before.side)
        moved = hand.region.distance(hand.next_region)
        if hand.found and moved > MAX_SHIFT:
            hand = max(read_hand(image, hand.next_region, hand.side), hand, key=lambda one: one.found)
        is_resting = self.thrifty and moved < MAX_RESTING_SHIFT
        self._thumbnails[side] = Thumbnail.of(image, hand.region) if is_resting else None
        return hand

    def _find_close_up(self, image: np.ndarray) -> None:
        """The palm detector misses a hand that fills the picture."""
        if found_hands(self.hands):
            return
        if (hand := find_hand(image)) and hand.presence > CERTAIN and hand.region.side > min(image.shape[:2]):
            self.hands[hand.side] = hand

    def _skips_frame(self, side: int) -> bool:
        return self.thrifty and self._misses[side] > RETRY_EVERY and self._misses[side] % RETRY_EVERY > 0

    def _is_off_wrist(self, image: np.ndarray, body: Body, side: int) -> bool:
        """Whether this hand is not where the body's wrist says that it should be."""
        hand, wrist = self.hands[side], body.points[WRIST + side]
        if wrist[3] <= MIN_WRIST_VISIBILITY or self._skips_frame(side):
            return False
        if hand and hand.found:
            return not _is_at_wrist(hand, body)
        rough = rough_region(body, side)
        return inside(np.array(rough[:2]), image, 0.15 * rough.side)

    def _check_at_wrist(self, image: np.ndarray, body: Body, side: int) -> None:
        hand = self.hands[side]
        if self._is_off_wrist(image, body, side):
            at_wrist = read_hand(image, wrist_region(image, body, side), side)
            if not (hand and hand.found and _is_more_reliable(hand, at_wrist, body)):
                hand = self.hands[side] = at_wrist
        if hand:
            hand.at_wrist = _is_at_wrist(hand, body)

    def _drop_duplicate(self, body: Body | None) -> None:
        """When one hand hides the other, both crops find the one in front."""
        left, right = self.hands
        if left and right and left.found and right.found and left.is_same(right):
            duplicate = min(left, right, key=lambda hand: hand.side_score - _wrist_gap(hand, body, hand.side))
            duplicate.presence *= 0.25

    def _correct_side(self) -> None:
        """A new, lone hand changes sides if the network is certain, both ways round, that it is the other."""
        found = found_hands(self.hands)
        if len(found) == 1 and found[0].side_score < 1 - CERTAIN and not self._last_regions[found[0].side]:
            other = found[0].as_other_side()
            if other.found and other.side_score > CERTAIN:
                self.hands[found[0].side], self.hands[other.side] = None, other

    def _add_from_palm(self, image: np.ndarray, palm: Region, body: Body | None, alone: bool) -> None:
        known = found_hands(self.hands)
        if len(known) == 2 or any(palm.distance(hand.next_region) < 0.35 for hand in known):
            return
        # Among other people, only a palm at the signer's own wrist counts.
        if not alone and not (body and any(palm.distance(rough_region(body, side)) < 0.5 for side in (0, 1))):
            return
        side = 1 - known[0].side if known else self._side_last_seen_at(palm)
        hand = read_hand(image, palm, RIGHT if side is None else side)
        if hand.presence < MIN_PALM_PRESENCE:
            return
        if side is None and hand.side_score < 0.5:
            hand = hand.as_other_side()
        hand = read_hand(image, hand.next_region, hand.side)
        if hand.presence >= MIN_PALM_PRESENCE and not any(hand.is_same(other) for other in known):
            self.hands[hand.side] = hand

    def _side_last_seen_at(self, palm: Region) -> int | None:
        gaps = [palm.distance(last) if last else math.inf for last in self._last_regions]
        return gaps.index(min(gaps)) if min(gaps) < 1 else None


def found_hands(pair: Pair) -> list[Hand]:
    return [hand for hand in pair if hand and hand.found]


def _is_more_reliable(tracked: Hand, at_wrist: Hand, body: Body) -> bool:
    """Whether to trust a tracked hand over the body, whose wrist is elsewhere."""
    if at_wrist.found:
        return tracked.side_score > at_wrist.side_score + 0.5
    return tracked.side_score >= MIN_SIDE_SCORE or _wrist_gap(tracked, body, 1 - tracked.side) > 0.3


def _wrist_gap(hand: Hand, body: Body | None, side: int) -> float:
    """In sides of the hand's crop."""
    if body is None:
        return 0.0
    return math.dist(hand.points[0, :2], body.points[WRIST + side, :2]) / max(hand.next_region.side, 1e-6)


def _is_at_wrist(hand: Hand, body: Body) -> bool:
    gap = _wrist_gap(hand, body, hand.side)
    return gap < 0.35 and gap < _wrist_gap(hand, body, 1 - hand.side) + 0.1
