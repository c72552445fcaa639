import re
from pathlib import Path

import pytest
from fuzzing import assert_never_crashes
from samples import write

from signtok import SigntokError
from signtok.config.reading import parse_assignments, read_settings, setting_names, with_defaults
from signtok.config.settings import HandshapeSettings, Settings


def test_assignments_win_over_the_file_and_the_file_over_the_corpus(tmp_path):
    (tmp_path / "s.yaml").write_text("training:\n  epochs: 3\n  seed: 4\n  learning_rate: 1e-4\ntext:\n")
    user_settings = read_settings(tmp_path / "s.yaml", parse_assignments(["training.epochs=5"]))
    training = with_defaults(user_settings, {"training.seed": 9, "training.batch_steps": 77}).training
    assert (training.epochs, training.seed, training.learning_rate, training.batch_steps) == (5, 4, 1e-4, 77)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("training.epoch=3", "Did you mean 'training.epochs'"),
        ("trainig.epochs=3", "Did you mean 'training.epochs'"),
        ("epochs=3", "Did you mean 'training.epochs'"),
        ("tokenizer.regoin=both", "Did you mean 'tokenizer.region'"),
        ("training.epochs=0", "greater than 0"),
        ("training.epochs", "key=value"),
    ],
)
def test_a_wrong_setting_gets_one_message(assignment, message):
    with pytest.raises(SigntokError, match=message) as caught:
        read_settings(None, parse_assignments([assignment]))
    assert "\n" not in str(caught.value)


def test_a_repeated_section_is_not_silently_replaced(tmp_path):
    (tmp_path / "s.yaml").write_text("training: {epochs: 3}\ntraining: {seed: 1}\n")
    with pytest.raises(SigntokError, match=r"'training' is given twice.*line 2"):
        read_settings(tmp_path / "s.yaml")


def test_yaml_runs_no_code(tmp_path):
    (tmp_path / "s.yaml").write_text("preset: !!python/object/apply:os.getcwd []")
    with pytest.raises(SigntokError, match="not valid YAML"):
        read_settings(tmp_path / "s.yaml")


def test_the_camgoz_preset_gives_way_to_the_user():
    preset = read_settings(None, {"preset": "camgoz"})
    assert (preset.translator.cell, preset.translator.width, preset.training.steps) == ("gru", 1000, 150_000)
    changed = read_settings(None, {"preset": "camgoz", "translator.kind": "bahdanau", "training.epochs": 2})
    assert (changed.translator.kind, changed.translator.cell, changed.training.steps) == (
        "bahdanau",
        "gru",
        None,
    )


@pytest.mark.parametrize(("page", "root"), [("settings", Settings), ("handshapes", HandshapeSettings)])
def test_the_manual_lists_every_setting(page, root):
    manual = (Path(__file__).parents[2] / f"docs/{page}.md").read_text(encoding="utf-8")
    own = {name for name in setting_names(root) if root is Settings or not name.startswith("training.")}
    assert set(re.findall(r"^\| `([a-z_.]+)` \|", manual, re.MULTILINE)) == own


def test_settings_as_people_type_them(tmp_path):
    typed = write(tmp_path / "s.yaml", "translator:\n\xa0 cell:\xa0LSTM\ntraining:\n  epochs: 010\n")
    settings = read_settings(typed)
    assert (settings.translator.cell, settings.training.epochs) == ("lstm", 10)
    assert_never_crashes(typed, read_settings)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("training:\n\tepochs: 3\n", "line 2.*Indent with spaces"),
        ("training: &a {epochs: *a}", "aliases written out"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(50)), "aliases"),
        ("training: {seed: 2024-13-45}", "not valid YAML"),
    ],
)
def test_a_faulty_file_gets_a_message(tmp_path, content, message):
    with pytest.raises(SigntokError, match=message):
        read_settings(write(tmp_path / "s.yaml", content))
