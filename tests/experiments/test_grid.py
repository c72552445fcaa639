import csv
import json
import os

import pytest
import yaml
from PIL import Image
from support import QUICK, frames_of

import signtok
from signtok import SigntokError
from signtok.corpora import read_corpus
from signtok.experiments.recipe import read_recipe
from signtok.metrics.measures import measures_of
from signtok.metrics.significance import p_value
from signtok.parallel.workers import run_jobs

RECIPE = {
    "seeds": [0, 1],
    "settings": QUICK,
    "inputs": {"column": {"about": "a column of symbols."}},
    "rows": [
        {"name": "Trained", "settings": {"training.epochs": 25}, "published": {"bleu4": 13.25}},
        {"name": "Broken", "settings": {"tokenizer.column": "absent"}},
        {"name": "=1+1 <script>|", "settings": {"training.steps": 1}},
        {"name": "Unsupplied", "settings": {"tokenizer.column": "$column"}},
        {"name": "Again", "table": "Other", "settings": {"training.epochs": 25}},
    ],
}


def write_recipe(folder, recipe):
    (folder / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    return folder / "recipe.yaml"


@pytest.fixture(scope="module")
def finished(toy, tmp_path_factory, private_store):
    folder = tmp_path_factory.mktemp("grid")
    return folder, signtok.grid(write_recipe(folder, RECIPE), toy, folder / "out")


def test_a_grid_goes_past_failed_rows_and_adds_a_blind_one(finished):
    folder, summary = finished
    trained, broken, untrained, unsupplied, again, blind = summary["rows"]
    assert [one["status"] for one in summary["rows"]] == ["done", "failed", "done", "skipped", "done", "done"]
    assert "no 'absent' column" in broken["note"]
    assert "--input column=...: a column of symbols" in unsupplied["note"]
    assert trained["wer"] < 20 < 50 < min(blind["wer"], untrained["wer"])
    assert (trained["p"], again["p"]) == (None, 1)
    assert blind["p"] < 0.01
    assert again["folders"] == trained["folders"]
    assert len(list(folder.glob("out/runs/*/model/model.json"))) == 4


def test_names_stay_text_in_every_file(finished):
    out = finished[0] / "out"
    page, text = ((out / name).read_text(encoding="utf-8") for name in ("results.html", "results.md"))
    assert "<script>" not in page
    assert all(part in page for part in ("&lt;script&gt;", "data:image/png", "13.25", "Sample translations"))
    assert r"=1+1 \<script\>\|" in text
    with (out / "results.csv").open(newline="", encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    assert (rows[2]["name"][0], rows[0]["published_bleu4"]) == (" ", "13.25")


def test_a_second_run_trains_only_what_is_new(finished, toy, command):
    folder, first = finished
    cards = {path: path.stat().st_mtime_ns for path in folder.glob("out/runs/*/model/model.json")}
    options = "grid", folder / "recipe.yaml", toy, "-o", folder / "out", "--json"
    planned = json.loads(command(*options, "--dry-run", "--input", "column=gloss")[1])["rows"]
    assert [(row["status"], row["estimated_seconds"] > 0) for row in planned[2:4]] == [
        ("done", False),
        ("ready", True),
    ]
    status, output, _ = command(*options, "--only", "trained")
    assert (status, json.loads(output)["rows"][0]) == (0, first["rows"][0])
    assert cards == {path: path.stat().st_mtime_ns for path in cards}


def test_a_job_that_kills_its_process_costs_no_other():
    results = dict(run_jobs(lambda code: os._exit(code) if code else "fine", [0, 9, 0], 1, "isolated"))
    assert (results[0], type(results[1]), results[2]) == ("fine", SigntokError, "fine")


def test_significance_needs_a_consistent_difference():
    references = [f"w{number}" for number in range(40)]
    few, other_few, many = (["x"] * count + references[count:] for count in (2, 3, 20))
    few, other_few, many = (
        [measures_of(one, references, "standard")["wer"]] for one in (few, other_few, many)
    )
    assert p_value(few, many) < 0.01 < 0.3 < p_value(few, other_few)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rows": [{"name": "A", "settings": {"training.epoch": 1}}]}, "Row 'A'.*training.epochs"),
        ({"rows": [{"name": "A", "settings": {"tokenizer.weights": "$colum"}}]}, "Did you mean 'column'"),
        ({"rows": [{"name": "A"}, {"name": "A"}]}, "two rows are named 'A'"),
        ({"steps": {"hands": {}}}, "either 'train' or 'refine'"),
        ({"row": []}, "recipe.yaml: row: Extra"),
    ],
)
def test_a_faulty_recipe_is_refused_before_any_work(toy, tmp_path, change, message):
    with pytest.raises(SigntokError, match=message):
        signtok.grid(write_recipe(tmp_path, RECIPE | change), toy, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_paper_recipe_has_every_row_and_says_what_each_lacks(drawn, tmp_path):
    recipe, _ = read_recipe("paper")
    assert [row.published["bleu4"] for row in recipe.rows if "III" in row.table][-4:] == [
        12.17,
        11.15,
        12.21,
        13.25,
    ]
    assert (len(recipe.rows), sum(bool(step.published) for step in recipe.steps.values())) == (23, 4)
    rows = {row["name"]: row for row in signtok.grid("paper", drawn, tmp_path / "out", dry_run=True)["rows"]}
    assert rows["Keypoints, both hands"]["status"] == "ready"
    assert "alexnet-owt" in rows["End to end, full frame"]["note"]
    assert "rgb_imagenet.pt" in rows["I3D, right hand"]["note"]
    assert "--input small" in rows["Hand shapes, multitask"]["note"]
    assert "no 'gloss' column" in rows["Sign to gloss to text"]["note"]
    assert not (tmp_path / "out").exists()


def test_rows_share_a_hand_shape_step(drawn, tmp_path):
    for number, clip in enumerate(read_corpus(drawn)[:8]):
        # The network never learns the class 2, so it cannot score 100 on "others".
        folder = tmp_path / (f"hands/{number % 2}" if number < 4 else f"others/{number % 3}")
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(frames_of(clip.video)[0]).save(folder / f"{number}.png")
    step = {
        "train": ["$set"],
        "adapt_to": "$corpus",
        "evaluate": "$others",
        "settings": {"size": 32, "training.steps": 2},
    }
    tokenizer = {"kind": "handshape", "weights": "$net"}
    recipe = {
        "inputs": {"set": {"default": "hands"}, "others": {"default": "others"}},
        "steps": {"net": step},
        "settings": QUICK | {"training.steps": 2},
        "rows": [
            {"name": name, "settings": {"tokenizer": tokenizer | {"region": name}}}
            for name in ("both", "full")
        ],
    }
    summary = signtok.grid(write_recipe(tmp_path, recipe), drawn, tmp_path / "out")
    assert [line["status"] for line in summary["rows"] + summary["steps"]] == ["done"] * 4
    (network,) = tmp_path.glob("out/steps/*/network")
    own = signtok.handshape_evaluate(network, tmp_path / "others")
    assert (summary["steps"][0]["top1"], summary["steps"][0]["top5"]) == (own["top1"], 75)
    again = signtok.grid(tmp_path / "recipe.yaml", drawn, tmp_path / "out", only=["both"], dry_run=True)
    assert again["rows"][-1]["status"] == "done"
    assert len(list(tmp_path.glob("out/steps/*"))) == 1
