"""Make a release's fixtures, with that release installed: python tests/stored/make.py FOLDER

Everything is drawn or made up. expected.json records what the release itself gave for each.
"""

import csv
import itertools
import json
import os
import shutil
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import QUICK, frames_of, interrupted_at, toy_rows, write_table

import signtok
from signtok.backbones.backbone import Backbone
from signtok.demo import draw_corpus

TINY = QUICK | {"translator.width": 16, "translator.conv_blocks": 1, "training.precision": "float32"}
BRIEF = TINY | {"training.steps": 300, "training.learning_rate": 0.02}
UNFINISHED = TINY | {"training.steps": 40}


def video_corpus(work):
    drawn = draw_corpus(work / "drawn", {"train": 6})
    with drawn.open(newline="") as file:
        rows = [row | {"gloss": row["text"].replace("the ", "").upper()} for row in csv.DictReader(file)]
    for row, label in zip(rows, itertools.cycle("ab")):
        (work / "hands" / label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(frames_of(drawn.parent / row["video"])[0]).save(
            work / f"hands/{label}/{row['id']}.png"
        )
    return write_table(drawn, rows)


def symbol_tables(out):
    """Neither has a split, so training makes one."""
    rows = [row | {"signer": number % 5} for number, row in enumerate(toy_rows()[:60])]
    rows = [{name: row[name] for name in ("id", "gloss", "text", "signer")} for row in rows]
    han = dict(zip(["RAIN", "SUN", "WIND", "SNOW", "FOG", "HAIL"], "雨晴风雪雾雹", strict=True))
    chinese = [
        {
            "id": f"{take}{row['id']}",
            "gloss": row["gloss"],
            "text": "明天" + "".join(map(han.get, row["gloss"].split())),
        }
        for row in rows[:10]
        for take in "abcd"
    ]
    return write_table(out / "symbols.csv", rows), write_table(out / "chinese.csv", chinese)


def main(out, work):
    os.environ |= {"SIGNTOK_CACHE": str(work / "store"), "SIGNTOK_FLOAT32": "1"}
    videos, (symbols, chinese) = video_corpus(work), symbol_tables(out)
    clip = shutil.copy(videos.parent / "videos/train-000.mp4", out / "clip.mp4")
    expected = {"translations": {}, "test_ids": {}, "runs": {}}

    network = {"backbone": "test_resnet", "weights": "random", "size": 32, "batch": 6, "training.steps": 60}
    signtok.handshape_train(
        work / "hands", out / "network", settings=network | {"training.precision": "float32"}
    )
    shutil.copytree(work / "hands", out / "hands", ignore=shutil.ignore_patterns("*[2-5].png"))
    expected["top1"] = signtok.handshape_evaluate(out / "network", out / "hands", out=work)["top1"]
    # The default backbone is 10 MB, so only its layout is kept.
    layout = Backbone("tracker", 160).state_dict()
    expected["tracker_backbone"] = {name: " ".join(map(str, one.shape)) for name, one in layout.items()}

    models = {
        "transformer": (symbols, {"text.unit": "char", "search.ngram_weight": 0.3}),
        "bahdanau": (symbols, {"translator.kind": "bahdanau"}),
        "luong": (symbols, {"translator.kind": "luong", "translator.cell": "gru", "text.unit": "subword"}),
        "fused": (videos, {"training.members": 2}),
        "unthrifty": (videos, {"tokenizer.tracker": {"thrifty": False, "close_ups": False}}),
        "handshape": (videos, {"tokenizer": {"kind": "handshape", "weights": str(out / "network")}}),
        "glosses": (videos, {"tokenizer": {"kind": "glosses", "reads": "keypoints"}}),
    }
    for name, (corpus, settings) in models.items():
        signtok.train(corpus, out / "models" / name, settings=BRIEF | settings)
        model = signtok.load(out / "models" / name)
        translation = asdict(model.translate(clip if corpus == videos else toy_rows()[0]["gloss"]))
        expected["translations"][name] = translation | {"input": Path(translation["input"]).name}
        if corpus == symbols:
            expected["test_ids"][name] = [one["id"] for one in model.evaluate(corpus)["translations"]]

    runs = {
        "signers": {"corpus": symbols, "settings": UNFINISHED},
        "chinese": {"corpus": chinese, "settings": UNFINISHED},
        "tuning": {"corpus": symbols, "base": out / "models/bahdanau", "settings": {"training.steps": 40}},
    }
    for name, run in runs.items():
        with interrupted_at(20):
            signtok.train(out=out / "runs" / name, **run)
        (out / "runs" / name / "signtok-checkpoints/lock").unlink(missing_ok=True)
        signtok.train(out=shutil.copytree(out / "runs" / name, work / name), **run)
        curve = json.loads((work / name / "curves.json").read_bytes())[0]
        paths = {key: run[key].relative_to(out).as_posix() for key in run.keys() - {"settings"}}
        expected["runs"][name] = run | paths | {"losses": [point["loss"] for point in curve]}

    os.environ["SIGNTOK_CACHE"] = str(out / "store")
    for kind in ("fused", "keypoints"):
        expected[f"{kind}_sum"] = float(
            signtok.tokenize(clip, settings={"tokenizer.kind": kind}).values.sum(dtype=np.float64)
        )
        if kind == "fused":
            kept = set(out.glob("store/*/tokens/*/*"))
    # These are left out, so that the stored track must give them.
    for file in set(out.glob("store/*/tokens/*/*")) - kept:
        file.unlink()
    shutil.rmtree(out / "store/signtok-v1/hashes")  # They hold for one machine's files.
    for picture in out.rglob("curves.png"):
        picture.unlink()
    (out / "expected.json").write_text(json.dumps(expected, ensure_ascii=False, indent=1), encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).absolute(), Path(scratch))
