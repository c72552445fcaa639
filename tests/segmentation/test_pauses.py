import itertools
import tracemalloc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from signtok.segmentation.motion_gate import MotionGate
from signtok.segmentation.pauses import Segmenter, goes_on, longest_sentence, segmenter_records
from signtok.tracking.tracker import RECORD

HAND = np.random.default_rng(0).uniform(0, 100, (21, 2))


def acted(*scenes, jitter=0.0):
    """Scenes are ("sign" | "still" | "gone", frames). A signing hand moves a fifth of its size a frame."""
    kinds = np.array([kind for kind, count in scenes for _ in range(count)])
    places = np.zeros((len(kinds), 2, 21, 2))
    places[:, 1] = HAND + 14 * np.cumsum(kinds == "sign")[:, None, None]
    places += np.random.default_rng(0).normal(0, jitter, places.shape)
    return segmenter_records(places, np.outer(kinds != "gone", [0, 1]))


def cuts(records, block=200, **options):
    blocks = np.split(records, range(block, len(records), block))
    return [
        segment[:2] for segment in Segmenter(25, **{"longest": 10, "pause": 0.5, **options}).segments(blocks)
    ]


def test_both_kinds_of_pause_cut_and_a_short_hold_does_not():
    records = acted(
        ("gone", 20), ("sign", 30), ("still", 5), ("sign", 15), ("still", 25), ("sign", 20), jitter=1
    )
    assert np.abs(np.array(cuts(records)) - [(20, 70), (95, 115)]).max() <= 1
    assert len(cuts(records, pause=1.5)) == 1


def test_a_hand_that_is_lost_for_a_moment_makes_no_pause():
    assert cuts(acted(("sign", 30), ("gone", 8), ("sign", 30))) == [(0, 68)]


def test_a_twitch_is_no_sentence():
    assert cuts(acted(("still", 30), ("sign", 2), ("still", 30), ("gone", 30))) == []


def test_a_lone_hand_that_changes_sides_has_not_moved():
    records = acted(("still", 60))
    records["places"][::2], records["presence"][::2] = records["places"][::2, ::-1], (1, 0)
    assert cuts(records) == []


def test_hands_are_held_unless_they_leave_or_come_down_to_rest():
    def segments(rest, rises):
        records = acted(("sign", 20), (rest, 30), ("sign", 20))
        records["places"] *= -1 if rises else 1
        return list(Segmenter(25, longest=10, pause=0.5).segments([records]))

    before, after = segments("still", rises=True)
    assert before.is_held and goes_on(before, after, 25)
    assert not segments("still", rises=False)[0].is_held
    assert not segments("gone", rises=True)[0].is_held
    after.records["places"] += 100  # A cut to another shot.
    assert not goes_on(before, after, 25)


def test_the_longest_sentence_is_no_outlier_and_fits_twice_into_a_clip():
    assert longest_sentence([1.0, 2.0, 3.0, 5.0]) == 5
    assert longest_sentence([2.0] * 12 + [250.0]) == 2
    assert longest_sentence([250.0] * 3) == 150


SCENES = st.tuples(st.integers(8, 80), st.sampled_from(["still", "gone"]), st.integers(15, 90))


@given(st.lists(SCENES, min_size=1, max_size=5), st.integers(1, 200))
def test_every_sentence_is_found_however_the_frames_arrive(scenes, block):
    records = acted(*(one for signs, kind, rest in scenes for one in (("sign", signs), (kind, rest))))
    starts = np.cumsum([0, *(signs + rest for signs, _, rest in scenes)])
    expected = [(start, start + signs) for start, (signs, _, _) in zip(starts, scenes, strict=False)]
    found = cuts(records, block)
    assert len(found) == len(expected)
    assert np.abs(np.array(found) - expected).max() <= 1


def test_signing_without_a_pause_is_cut_anyway_and_loses_no_frame():
    segments = list(Segmenter(25, longest=2, pause=0.5).segments(np.split(acted(("sign", 600)), 3)))
    assert [one.start for one in segments] == [0, *(one.stop for one in segments[:-1])]
    assert segments[-1].stop == 600
    assert all(one.forced and len(one.records) <= 100 for one in segments)


def test_memory_does_not_grow_with_length():
    def peak(minutes, block):
        tracemalloc.start()
        for _ in Segmenter(25, 10, 0.5).segments(itertools.repeat(block, 6 * minutes)):
            pass
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    for block in (acted(("sign", 200), ("still", 50)), acted(("gone", 250))):
        assert peak(10, block) < 1.5 * peak(1, block)


def test_points_that_wander_on_an_unchanged_picture_are_held():
    rng = np.random.default_rng(0)
    track = np.zeros(4, RECORD)
    track["presence"], track["hands"] = 1, rng.uniform(10, 80, track["hands"].shape)
    first, second = rng.integers(0, 256, (2, 96, 96, 3), np.uint8)

    class Replay:
        def track(self, frames):
            yield track[: len(list(frames))]

    ((_, held),) = MotionGate().track(Replay(), [first, first.copy(), second, second.copy()])
    assert np.array_equal(held, track["hands"][[0, 0, 2, 2]])
