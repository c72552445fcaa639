"""The split that training makes where a corpus has none."""

import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from signtok.core.records import Clip
from signtok.corpora import assign_splits


def signed(*sizes):
    return [Clip(id=f"{who}-{at}", signer=f"s{who}") for who, size in enumerate(sizes) for at in range(size)]


def signers_in(clips, splits, *names):
    return {clip.signer for clip in clips if splits[clip.id] in names} - {None}


def test_a_made_split_ignores_row_order():
    clips = [Clip(id=str(number)) for number in range(100)]
    splits = assign_splits(clips)
    assert Counter(splits.values()) == {"train": 80, "dev": 10, "test": 10}
    assert assign_splits(random.Random(0).sample(clips, 100)) == splits
    assert assign_splits(clips, seed=1) != splits


@pytest.mark.parametrize(
    ("sizes", "withheld", "are_all_apart"),
    [
        ([20] * 4, 20, False),
        ([20] * 5, 20, False),
        ([20] * 10, 40, True),
        ([20] * 11, 40, True),
        ([90, 90, 90, 15, 8, 7], 30, True),
    ],
)
def test_about_a_fifth_is_withheld_in_whole_signers(sizes, withheld, are_all_apart, capsys):
    clips = signed(*sizes)
    splits = assign_splits(clips)
    counts = Counter(splits.values())
    assert counts["dev"] == counts["test"] == withheld / 2
    assert signers_in(clips, splits, "train").isdisjoint(signers_in(clips, splits, "dev", "test"))
    assert signers_in(clips, splits, "dev").isdisjoint(signers_in(clips, splits, "test")) == are_all_apart
    assert ("Dev and test share a signer" in capsys.readouterr().err) != are_all_apart


def test_one_empty_cell_does_not_mix_the_signers(capsys):
    clips = [*signed(*[30] * 10), Clip(id="unnamed")]
    splits = assign_splits(clips)
    assert signers_in(clips, splits, "train").isdisjoint(signers_in(clips, splits, "dev", "test"))
    assert splits["unnamed"] == "train"
    assert "1 clips name no signer" in capsys.readouterr().err


@pytest.mark.parametrize("sizes", [[100], [50, 50], [49, 49, 1, 1]])
def test_signers_who_cannot_be_kept_apart_are_reported(sizes, capsys):
    assert Counter(assign_splits(signed(*sizes)).values()) == {"train": 80, "dev": 10, "test": 10}
    assert "Signers cannot be kept apart" in capsys.readouterr().err


@given(st.lists(st.integers(1, 40), min_size=1, max_size=9), st.integers(0, 9))
def test_signers_are_kept_apart_wherever_one_has_a_fitting_share(sizes, seed):
    clips = signed(*sizes)
    splits = assign_splits(clips, seed)
    assert Counter(splits.values())["train"] >= 0.65 * len(clips)
    if any(0.11 * len(clips) + 1 <= size <= 0.25 * len(clips) for size in sizes):
        assert signers_in(clips, splits, "train").isdisjoint(signers_in(clips, splits, "dev", "test"))
        assert set(splits.values()) == {"train", "dev", "test"}


@given(
    st.lists(st.tuples(st.integers(0, 29), st.sampled_from([None, *"abcdefgh"])), min_size=20, max_size=60)
)
def test_copies_stay_in_one_split_whoever_is_named_as_their_signer(tmp_path_factory, rows):
    folder, clips = tmp_path_factory.mktemp("copies"), []
    for number, (content, signer) in enumerate(rows):
        (folder / str(number)).write_text(f"{content:02}")
        clips.append(Clip(id=str(number), video=folder / str(number), signer=signer))
    splits = assign_splits(clips)
    placed = {(content, splits[clip.id]) for (content, _), clip in zip(rows, clips, strict=True)}
    assert len(placed) == len(dict(rows))
