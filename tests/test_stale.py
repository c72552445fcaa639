"""No cache, checkpoint or grid gives a result from an input that has since changed."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from safetensors.torch import save_file
from support import QUICK, interrupted_at, write_table

import signtok
from signtok import SigntokError
from signtok.corpora.images import read_images
from signtok.handshape.patches import image_patches

STORED = Path(__file__).parent / "stored/f66d446"
BRIEF = QUICK | {"training.steps": 4}


def change_unseen(path, write):
    """New content in the same file, of the same size and time, as after `cp -p`."""
    before = path.stat()
    write(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (path.stat().st_size, path.stat().st_ino) == (before.st_size, before.st_ino)


def one_value_changed(path):
    values = np.load(path)
    values[len(values) // 2 + 1, -1] += 1
    np.save(path, values)


@pytest.fixture
def arrays(tmp_path):
    for number in range(3):
        np.save(tmp_path / f"{number}.npy", np.random.default_rng(number).random((40, 4)))
    rows = [
        {"features": f"{at}.npy", "text": "a", "split": split}
        for at, split in enumerate(["train", "train", "test"])
    ]
    return write_table(tmp_path / "c.csv", rows)


def test_tokens_follow_a_change_that_keeps_size_and_time(tmp_path):
    np.save(path := tmp_path / "a.npy", np.zeros((3000, 200)))
    assert not signtok.tokenize(path).values.any()
    change_unseen(path, one_value_changed)
    assert signtok.tokenize(path).values.sum() == 1


def test_so_they_do_where_the_system_keeps_no_time_of_change(tmp_path, monkeypatch):
    from signtok.core import stamps

    real = stamps.file_stamps
    monkeypatch.setattr(stamps, "file_stamps", lambda path: [one._replace(changed=0) for one in real(path)])
    np.save(path := tmp_path / "a.npy", np.zeros((3000, 200)))
    signtok.tokenize(path)
    change_unseen(path, lambda path: np.save(path, np.ones((3000, 200))))
    assert signtok.tokenize(path).values.all()


def test_stored_hands_follow_their_images(tmp_path):
    def grey(level):
        return lambda path: Image.new("RGB", (40, 40), (level,) * 3).save(path)

    (tmp_path / "a").mkdir()
    grey(50)(path := tmp_path / "a/0.bmp")
    image_patches(read_images(tmp_path))
    change_unseen(path, grey(200))
    assert image_patches(read_images(tmp_path)).picture(0, 8)[4, 4, 0] == 200


def test_a_run_does_not_go_on_with_a_changed_clip(arrays, tmp_path):
    with interrupted_at(2):
        signtok.train(arrays, tmp_path / "model", settings=BRIEF)
    one_value_changed(tmp_path / "0.npy")
    with pytest.raises(SigntokError, match="other data or settings"):
        signtok.train(arrays, tmp_path / "model", settings=BRIEF)


@pytest.mark.parametrize(("name", "file"), [("handshape", "tokenizer-0"), ("glosses", "recognizer")])
def test_a_loaded_model_does_not_take_up_new_weights_under_its_old_key(name, file, tmp_path, empty_store):
    model = signtok.load(shutil.copytree(STORED / "models" / name, tmp_path / "model"))
    path = tmp_path / f"model/{file}.safetensors"
    path.write_bytes(path.read_bytes()[:-4] + bytes(4))
    with pytest.raises(SigntokError, match="has changed since it was opened"):
        model.translate(STORED / "clip.mp4")


def folders(tmp_path, corpus, recipe):
    """Where the grid would keep its steps and rows. The runs themselves are left undone."""
    (tmp_path / "r.yaml").write_text(json.dumps(recipe))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("signtok.experiments.grid.run_jobs", lambda *_: [])
        summary = signtok.grid(tmp_path / "r.yaml", corpus, tmp_path / "grid")
    return [line["folders"] for line in summary["steps"] + summary["rows"][:-1]]


def test_a_grid_follows_its_clips_content_and_not_their_times(arrays, tmp_path):
    recipe = {"rows": [{"name": "A"}]}
    first = folders(tmp_path, arrays, recipe)
    os.utime(tmp_path / "0.npy", (0, 0))
    assert folders(tmp_path, arrays, recipe) == first
    change_unseen(tmp_path / "0.npy", one_value_changed)
    assert folders(tmp_path, arrays, recipe) != first


def test_a_grid_follows_weights_that_a_row_names_by_path(drawn, tmp_path):
    tokenizer = {"kind": "cnn", "backbone": "test_resnet", "weights": str(tmp_path / "net.safetensors")}
    recipe, found = {"rows": [{"name": "A", "settings": {"tokenizer": tokenizer}}]}, []
    for seed in (0, 0, 1):
        torch.manual_seed(seed)
        save_file(timm.create_model("test_resnet").state_dict(), tokenizer["weights"])
        found.append(folders(tmp_path, drawn, recipe))
    assert found[0] == found[1] != found[2]


@pytest.mark.parametrize("role", ["train", "adapt_to"])
def test_a_grid_follows_what_a_steps_tables_point_to(drawn, drawn_video, tmp_path, role):
    hands, video = (
        shutil.copytree(STORED / "hands", tmp_path / "hands"),
        Path(shutil.copy(drawn_video, tmp_path)),
    )
    images = [{"image": path, "label": path.parent.name} for path in sorted(hands.glob("*/*"))]
    step = {
        "train": [str(write_table(tmp_path / "images.csv", images))],
        "adapt_to": str(write_table(tmp_path / "videos.csv", [{"video": video}])),
    }
    row = {"name": "A", "settings": {"tokenizer": {"kind": "handshape", "weights": "$net"}}}
    recipe = {"steps": {"net": step}, "rows": [row]}
    before, changed = folders(tmp_path, drawn, recipe), images[0]["image"] if role == "train" else video
    changed.write_bytes(changed.read_bytes() + b"\0")
    assert [old != new for old, new in zip(before, folders(tmp_path, drawn, recipe), strict=True)] == [
        True,
        True,
    ]
