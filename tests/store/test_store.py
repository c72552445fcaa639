import os
import time

import numpy as np
import pytest

from signtok.core.tokens import blocks_of
from signtok.store import Store


def test_blocks_are_joined_and_stay_a_npy_file(tmp_path):
    blocks = [np.full((rows, 3), rows, np.float16) for rows in (2, 999, 1)]
    stored = Store(tmp_path).put("tokens", "key", iter(blocks), {"fact": 1})
    assert np.array_equal(np.asarray(stored), np.concatenate(blocks))
    assert np.array_equal(np.load(stored.path), np.concatenate(list(blocks_of(stored))))
    assert Store(tmp_path).get("tokens", "key").facts == {"fact": 1}


@pytest.mark.parametrize("kept", [0, 20, 140, -1])
def test_a_truncated_entry_counts_as_missing(tmp_path, kept):
    path = Store(tmp_path).put("tokens", "key", [np.ones((9, 4), np.float16)], {}).path
    path.write_bytes(path.read_bytes()[:kept])
    assert Store(tmp_path).get("tokens", "key") is None


def test_a_failed_write_leaves_nothing(tmp_path):
    def blocks():
        yield np.ones((2, 2))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Store(tmp_path).put("tokens", "key", blocks(), {})
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_hashes_follow_content_not_names_or_times(tmp_path):
    store, file = Store(tmp_path / "store"), tmp_path / "a"
    file.write_bytes(b"one")
    time.sleep(0.05)  # A file that has only just changed is not yet trusted to stay as it is.
    first, times = store.content_hash(file), file.stat()
    assert store.remembered_hash(file) == first

    (tmp_path / "b").write_bytes(b"two")
    os.utime(tmp_path / "b", ns=(times.st_atime_ns, times.st_mtime_ns))
    file.rename(tmp_path / "renamed")
    (tmp_path / "b").rename(file)
    assert store.content_hash(tmp_path / "renamed") == first
    assert store.content_hash(file) != first


def test_clear_spares_other_files(tmp_path):
    (tmp_path / "tokens").mkdir()
    (tmp_path / "tokens/mine.txt").write_text("mine")
    store = Store(tmp_path)
    store.put("tokens", "key", [np.ones((1, 1))], {})
    assert store.info()["tokens"] == 1
    store.clear()
    assert store.info()["tokens"] == 0
    assert (tmp_path / "tokens/mine.txt").exists()


def test_an_entry_without_a_checksum_is_still_read(tmp_path):
    path = Store(tmp_path).path_of("tokens", "key")
    path.parent.mkdir(parents=True)
    np.save(path, np.ones((2, 2), np.float16))
    path.write_bytes(path.read_bytes() + b'{"fact": 1}')
    assert Store(tmp_path).get("tokens", "key").facts == {"fact": 1}


def test_info_survives_a_file_that_a_running_job_has_just_moved(tmp_path):
    store = Store(tmp_path)
    entry = store.put("tokens", "abc", [np.zeros(3)], {})
    entry.path.with_name(".part-1.npy").symlink_to("moved")  # Listed, and gone when it is measured.
    assert (store.info()["tokens"], store.info()["bytes"]) == (1, entry.path.stat().st_size)
