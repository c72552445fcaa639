import numpy as np
import pytest

from signtok.matching.hmm import BEFORE, STATES, WordModels

REST, FIRST, SECOND = 0.0, 1.0, 2.0  # The one feature of rest, of unit 3 and of unit 4.


def clip(*stretches):
    values = np.concatenate([np.full(steps, value) for value, steps in stretches])
    return (values + np.random.default_rng(len(values)).normal(0, 0.17, len(values)))[:, None].astype("f4")


@pytest.fixture(scope="module")
def fitted():
    clips = [clip((REST, 4), (FIRST, 9 + more), (SECOND, 12), (REST, 4)) for more in range(8)]
    clips += [clip((REST, 4), (SECOND, 9 + more), (FIRST, 12), (REST, 4)) for more in range(8)]
    return WordModels.empty(1).fitted(clips, [[3, 4]] * 8 + [[4, 3]] * 8, units=5)


def test_training_finds_the_border_between_two_signs(fitted):
    assert [path.searchsorted(len(BEFORE) + STATES) for path in fitted[1][:8]] == list(range(13, 21))


def test_a_sentence_too_long_for_the_clip_is_ruled_out(fitted):
    assert fitted[0].scores(clip((REST, 2), (FIRST, 4), (REST, 2)), [[3], [3, 4, 3]]).tolist() == [0, -np.inf]


def test_an_unfamiliar_rest_gives_a_made_up_word_only_so_much_of_a_lead(fitted):
    # The last four steps are far from every state, and least far from the second sign.
    steps = clip((REST, 4), (FIRST, 12), (9.0, 4), (REST, 1))
    assert fitted[0].scores(steps, [[3], [3, 4]])[0] >= -4 * 12
