"""Kinds of tokenizer from other packages, and their versions."""

import json
import tomllib
from pathlib import Path

import httpx
import numpy as np
import pytest
import yaml
from safetensors.numpy import load_file, save_file
from stories import running
from support import QUICK, frames_of

import signtok
from signtok import SigntokError
from signtok.corpora import read_corpus
from signtok.tokenizers import registry
from signtok.tokenizers.runner import tokenize_clips

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/fingertips"
BRIEF = QUICK | {"training.steps": 2}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """As pip leaves a package's entry points."""

    def write(entries):
        (info := tmp_path / "site/example-1.0.dist-info").mkdir(parents=True, exist_ok=True)
        (info / "METADATA").write_text("Name: example\nVersion: 1.0\n")
        lines = [f"[{registry.GROUP}]", *(f"{name} = {value}" for name, value in entries.items())]
        (info / "entry_points.txt").write_text("\n".join(lines))
        monkeypatch.syspath_prepend(info.parent)
        registry._load.cache_clear()

    yield write
    registry._load.cache_clear()


def test_the_example_is_short_and_is_the_one_in_the_manual():
    files = [
        (EXAMPLE / name).read_text(encoding="utf-8") for name in ("pyproject.toml", "signtok_fingertips.py")
    ]
    manual = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    assert all(file in manual for file in files)
    assert "".join(files).count("\n") < 50


def test_train_translate_grid_and_serve_use_another_packages_kind(
    install, drawn, tmp_path, monkeypatch, command
):
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    install(project["entry-points"][registry.GROUP])
    monkeypatch.syspath_prepend(EXAMPLE)
    model, clip = tmp_path / "model", read_corpus(drawn)[0]
    settings = QUICK | {
        "tokenizer.kind": "Fingertips",
        "tokenizer.options.points": [4, 8, 20],
        "training.epochs": 60,
    }
    options = [word for pair in settings.items() for word in ("--set", "{}={}".format(*pair))]
    assert command("train", drawn, "-o", model, *options)[0] == 0
    config = json.loads((model / "model.json").read_bytes())
    kept = config["settings"]["tokenizer"]
    assert (kept["kind"], kept["version"], kept["options"]) == ("fingertips", 1, {"points": [4, 8, 20]})
    assert [(span["part"], span["size"]) for span in config["spans"]] == [("fingertips", 16)]

    (found,) = json.loads(command("translate", model, clip.video, "--json")[1])
    assert (found["text"], found["end"]) == (clip.text, len(frames_of(clip.video)) / 25)
    with running(model) as address:
        answer = httpx.post(
            f"{address}/api/translate", content=clip.video.read_bytes(), timeout=60, trust_env=False
        )
    assert [one["text"] for one in answer.json()["segments"]] == [clip.text]

    row = {"name": "Tips", "settings": BRIEF | {"tokenizer.kind": "fingertips"}}
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump({"rows": [row]}))
    summary = json.loads(
        command("grid", tmp_path / "recipe.yaml", drawn, "-o", tmp_path / "grid", "--json")[1]
    )
    assert (summary["rows"][0]["status"], summary["count"]) == ("done", 3)

    install({})
    with pytest.raises(SigntokError, match=r"Unknown tokenizer\.kind 'fingertips'.*package installed"):
        signtok.load(model)


class Brightness(signtok.Tokenizer):
    has_weights = True

    def encode(self, data):
        scale = load_file(self.files["weights"])["scale"]
        return signtok.Tokens.of_features(
            np.array([frame.mean(axis=(0, 1)) * scale for frame in data.frames()])
        )


class Darkness(Brightness):
    """The same kind, in a later release of its package."""

    version, older = 2, (Brightness,)

    def encode(self, data):
        return signtok.Tokens.of_features(-super().encode(data).values)


class Forgetful(Darkness):
    older = ()


class Renamed(Brightness):
    pass


def test_a_model_keeps_its_version_and_its_weights(install, drawn, drawn_video, tmp_path):
    def release(kind):
        install({"light": f"{__name__}:{kind.__name__}"})

    def tokens_of(model):
        return tokenize_clips(signtok.load(model).tokenizer, read_corpus(drawn)[:1])[0].values

    weights = tmp_path / "scale.safetensors"
    save_file({"scale": np.ones(1)}, weights)
    settings = BRIEF | {"tokenizer": {"kind": "light", "weights": str(weights)}}
    release(Brightness)
    signtok.train(drawn, tmp_path / "old", settings=settings)
    before = tokens_of(tmp_path / "old")
    release(Renamed)
    assert np.array_equal(tokens_of(tmp_path / "old"), before)

    release(Darkness)
    signtok.train(drawn, tmp_path / "new", settings=settings)
    assert np.array_equal(
        signtok.tokenize(drawn_video, settings=settings | {"tokenizer.version": 1}).values, before
    )
    weights.unlink()
    signtok.train(drawn, tmp_path / "tuned", base=tmp_path / "old", settings={"training.steps": 1})
    for name, sign in {"old": 1, "tuned": 1, "new": -1}.items():
        assert np.array_equal(tokens_of(tmp_path / name), sign * before)
    assert before.min() > 0
    assert str(tmp_path) not in (tmp_path / "new/model.json").read_text(encoding="utf-8")

    release(Forgetful)
    with pytest.raises(SigntokError, match=r"'light' tokenizer has no version 1 here, only \[2\]"):
        signtok.load(tmp_path / "old")


def test_a_kind_that_reads_only_frames_still_knows_an_empty_room(install, drawn_video, tmp_path):
    install({"light": f"{__name__}:Brightness"})
    save_file({"scale": np.ones(1)}, tmp_path / "scale.safetensors")
    settings = {"tokenizer": {"kind": "light", "weights": str(tmp_path / "scale.safetensors")}}
    empty = signtok.tokenize(np.full((5, 64, 64, 3), 90, np.uint8), fps=25, settings=settings)
    assert (empty.has_signer, empty.seconds) == (False, 0.2)
    assert signtok.tokenize(drawn_video, settings=settings).has_signer


@pytest.mark.parametrize(
    ("tokenizer", "message"),
    [
        ({"kind": "keypoint"}, "Did you mean 'keypoints'"),
        ({"kind": "fuzed"}, "Did you mean 'fused'"),
        ({"kind": "glosses", "reads": "fuzed"}, "Did you mean 'fused'"),
        ({"kind": "glosses", "reads": "symbols"}, "cannot read 'symbols'"),
        ({"kind": "fused", "version": 7}, "no version 7"),
        ({"kind": "fused", "options": {"points": 1}}, "Unknown setting 'points'. Remove it"),
        ({"kind": "light"}, "needs a file of weights"),
        ({"kind": "broken"}, "Cannot load the 'broken' tokenizer"),
        ([{"kind": "fused"}, {"kind": "symbols"}], "Symbols cannot be joined"),
    ],
)
def test_a_kind_that_cannot_be_built_is_refused(install, drawn_video, tokenizer, message):
    install({"light": f"{__name__}:Brightness", "broken": "no_such_module:Kind"})
    with pytest.raises(SigntokError, match=message):
        signtok.tokenize(drawn_video, settings={"tokenizer": tokenizer})


def test_a_grid_refuses_an_unknown_kind_before_any_work(drawn, tmp_path):
    (tmp_path / "r.yaml").write_text(
        yaml.safe_dump({"rows": [{"name": "A", "settings": {"tokenizer.kind": "fuzed"}}]})
    )
    with pytest.raises(SigntokError, match="Row 'A': Unknown tokenizer"):
        signtok.grid(tmp_path / "r.yaml", drawn, tmp_path / "out")
    assert not (tmp_path / "out").exists()
