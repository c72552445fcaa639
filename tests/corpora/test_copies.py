import math

from hypothesis import given
from hypothesis import strategies as st

from signtok.core.records import Clip
from signtok.corpora.copies import Footage, FootageIndex, find_copies
from signtok.store import Store

TIMES = st.tuples(st.integers(0, 900), st.sampled_from([1, 2, 40, 700, math.inf]))


@given(st.lists(TIMES, max_size=12), TIMES)
def test_the_index_finds_what_comparing_all_would(known, asked):
    *known, asked = (
        Footage("a", start, None if length == math.inf else start + length)
        for start, length in (*known, asked)
    )
    assert set(FootageIndex(known).matches(asked)) == {one for one in known if asked.overlaps(one, math.inf)}


def test_ten_times_the_cues_take_ten_times_the_comparisons(tmp_path, monkeypatch):
    def comparisons(cues):
        made.clear()
        clips = [
            Clip(id=str(at), video=tmp_path / "v", start=3.0 * at, end=3.0 * at + 3) for at in range(cues)
        ]
        assert not list(find_copies(clips))
        return len(made)

    made, overlaps = [], Footage.overlaps
    (tmp_path / "v").write_text("video")
    monkeypatch.setattr(Footage, "overlaps", lambda *all: made.append(1) or overlaps(*all))
    assert 0 < comparisons(2000) <= 11 * comparisons(200)


def test_only_files_of_equal_size_are_read(tmp_path, monkeypatch):
    for name, content in {"a": "same", "b": "longer", "c": "same", "d": "else"}.items():
        (tmp_path / name).write_text(content)
    read, content_hash = set(), Store.content_hash
    monkeypatch.setattr(
        Store, "content_hash", lambda store, path: read.add(path.name) or content_hash(store, path)
    )
    assert list(find_copies([Clip(id=name, video=tmp_path / name) for name in "abcde"])) == [(2, 0)]
    assert read == set("acd")
