import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from signtok.config.settings import AugmentSettings
from signtok.core.handedness import can_mirror, mirror
from signtok.core.pose import BODY_MIRROR, BODY_POINTS
from signtok.core.tokens import Span, Tokens
from signtok.encoders.batch import InputFormat
from signtok.text import Vocabulary
from signtok.training.augment import augment, warp_time

SPANS = (
    *(Span("hand", "points", 84, side) for side in ("left", "right")),
    Span("body", "points", 44, mirror_order=BODY_MIRROR),
    *(Span("hand_shape", "features", 3, side) for side in ("left", "right")),
)
NONE = dict.fromkeys(
    ["speed", "time_mask", "mirror", "affine", "drop_hand", "drop_span", "jitter", "symbol_noise"], 0
)


def tokens(steps=40):
    return Tokens(
        array=np.random.default_rng(0).uniform(0.6, 1, (steps, 218)).astype(np.float16), spans=SPANS
    )


def only(parts, seed=0, source=None, **settings):
    return augment(
        parts, source or InputFormat(SPANS), AugmentSettings(**NONE | settings), np.random.default_rng(seed)
    )


def same(one, other):
    return all(np.array_equal(one[name], other[name]) for name in one)


def test_mirroring_swaps_the_sides():
    parts = tokens().parts()
    mirrored = only(parts, mirror=1)
    assert np.array_equal(mirrored["left_hand_shape"], parts["right_hand_shape"])
    assert np.array_equal(mirrored["left_hand"], parts["right_hand"] * [-1, 1, 1, 1])
    left, right = BODY_POINTS.index("left_elbow"), BODY_POINTS.index("right_elbow")
    assert np.array_equal(mirrored["body"][:, left], parts["body"][:, right] * [-1, 1, 1, 1])
    assert same(mirror(mirrored, SPANS), parts)


def test_what_has_no_mirror_image_is_not_mirrored():
    assert not can_mirror([Span("hand", "points", 84, "right")])
    assert not can_mirror([*SPANS, Span("features", "features", 9)])


def test_a_clip_and_its_mirror_image_reach_the_translator_alike():
    original = tokens()
    mirrored = mirror(original.parts(), SPANS)
    values = np.hstack([mirrored[span.name].reshape(len(original), -1) for span in SPANS])
    assert same(
        InputFormat(SPANS).parts(original), InputFormat(SPANS).parts(Tokens(array=values, spans=SPANS))
    )


def test_an_affine_warp_moves_only_the_points_that_are_there():
    parts = tokens().parts()
    parts["left_hand"][:5] = 0
    warped = only(parts, affine=1)
    assert not np.allclose(warped["body"][..., :2], parts["body"][..., :2])
    assert np.array_equal(warped["body"][..., 3], parts["body"][..., 3])
    assert np.array_equal(warped["left_hand_shape"], parts["left_hand_shape"])
    assert not warped["left_hand"][:5].any()


def test_a_dropped_hand_loses_points_and_features_together():
    dropped = only(tokens().parts(), drop_hand=0.99)
    gone = ~dropped["left_hand"].any(axis=(1, 2))
    assert 0 < gone.sum() < 20
    assert np.array_equal(gone, ~dropped["left_hand_shape"].any(axis=1))
    assert dropped["body"].all()


def test_one_view_of_the_hands_survives_dropped_spans():
    kept = [
        {name for name, part in only(tokens().parts(), seed, drop_span=0.999).items() if part.any()}
        for seed in range(9)
    ]
    assert set(map(frozenset, kept)) == {
        frozenset({f"left_{part}", f"right_{part}"}) for part in ("hand", "hand_shape")
    }


def test_jitter_changes_a_hands_shape_but_not_its_place():
    parts = tokens().parts()
    jittered = only(parts, jitter=1)
    assert not np.allclose(jittered["left_hand"], parts["left_hand"], atol=0.01)
    assert jittered["left_hand"].mean(axis=1) == pytest.approx(parts["left_hand"].mean(axis=1), abs=0.01)
    assert np.array_equal(jittered["body"], parts["body"])


def test_time_masks_cover_their_share_on_average():
    masked = [~only(tokens(200).parts(), seed, time_mask=0.1)["body"].any(axis=(1, 2)) for seed in range(100)]
    assert np.mean(masked) == pytest.approx(0.1, abs=0.02)


@given(st.integers(1, 300), st.floats(0, 0.9), st.integers(0, 99))
def test_a_time_warp_keeps_the_order(count, speed, seed):
    steps = warp_time(count, speed, np.random.default_rng(seed))
    assert count / (1 + speed) - 1 <= len(steps) <= count * (1 + speed) + 1
    assert (np.diff(steps) >= 0).all()
    assert 0 <= steps[0] <= steps[-1] < count


@given(st.integers(1, 30), st.integers(0, 99))
def test_the_stored_tokens_are_never_changed(steps, seed):
    parts = tokens(steps).parts()
    augment(parts, InputFormat(SPANS), AugmentSettings(drop_hand=0.9), np.random.default_rng(seed))
    assert same(parts, tokens(steps).parts())


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=20), st.integers(0, 99))
def test_noisy_symbols_stay_in_the_vocabulary(symbols, seed):
    source = InputFormat((Span("symbols", "symbols", 1),), Vocabulary("word", list("abc")))
    parts = source.parts(Tokens(array=np.array(symbols), spans=source.spans))
    noisy = only(parts, seed, source, symbol_noise=0.9)["symbols"]
    assert len(noisy)
    assert set(noisy) <= {1, 3, 4, 5}
    assert source.symbols.decode(parts["symbols"]) == " ".join(symbols)
