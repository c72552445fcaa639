"""A program that calls signtok keeps its own seeds, threads, allocator, environment and logging."""

import json
import logging
import os
import pickle
import subprocess
import sys
from pathlib import Path
from typing import get_origin, get_type_hints

import pytest
import uvicorn

import signtok
from signtok.web import serve

STORED = Path(__file__).parents[1] / "stored/f66d446"
HOST = """
import ctypes, json, logging, os, random, sys
import cv2, numpy as np, torch, torchvision

def state():
    own, root = logging.getLogger("signtok"), logging.getLogger()
    return {
        "seeds": [torch.get_rng_state().tolist(), random.getstate(), np.random.get_state()[1].tolist()],
        "threads": [torch.get_num_threads(), cv2.getNumThreads()],
        "environment": dict(os.environ),
        "logging": [(one.level, list(one.handlers), one.propagate) for one in (own, root)],
        "allocator": list(tuned),
    }

class Library(ctypes.CDLL):
    def __getattr__(self, name):
        if name in ("mallopt", "malloc_trim"):
            tuned.append(name)
        return super().__getattr__(name)

tuned, ctypes.CDLL = [], Library
stored, out = sys.argv[1:]
torch.set_num_threads(2), cv2.setNumThreads(2)
torch.optim.AdamW([torch.zeros(1)])  # torch's first optimizer sets variables of its own.
before = state()

import signtok

quick = {"training.steps": 2, "training.members": 1}
signtok.train(f"{stored}/symbols.csv", f"{out}/first", settings=quick)
for name in ("fused", "glosses", "handshape"):
    assert signtok.load(f"{stored}/models/{name}").translate(f"{stored}/clip.mp4").text
small = {"backbone": "test_resnet", "weights": "random", "size": 32}
signtok.handshape_train(f"{stored}/hands", f"{out}/network", settings=quick | small)
signtok.handshape_evaluate(f"{out}/network", f"{stored}/hands", split="train")
changed = [name for name, value in state().items() if value != before[name]]

print("WITH LOGGING", file=sys.stderr, flush=True)
records = []
logging.basicConfig(level=logging.INFO, handlers=[logging.NullHandler()])
logging.getLogger().handlers[0].handle = records.append
signtok.train(f"{stored}/symbols.csv", f"{out}/second", settings=quick)
print(json.dumps([changed, [record.getMessage() for record in records if record.name == "signtok"]]))
"""


def test_the_host_is_left_as_it_was_and_gets_the_messages_if_it_logs(tmp_path, empty_store):
    # Without what the tests' own commands have set.
    kept = {name: value for name, value in os.environ.items() if "CACHE_CAPACITY" not in name}
    done = subprocess.run(
        [sys.executable, "-c", HOST, STORED, tmp_path], capture_output=True, text=True, env=kept
    )
    assert done.returncode == 0, done.stderr
    changed, records = json.loads(done.stdout)
    assert changed == []
    assert ["Fitted in" in part for part in done.stderr.split("WITH LOGGING")] == [True, False]
    assert "Fitted in" in records[-1]


def test_serving_leaves_the_hosts_log_file_open(video_model, tmp_path, monkeypatch):
    handler = logging.FileHandler(tmp_path / "host.log", "w")
    monkeypatch.setattr(uvicorn.Server, "run", lambda *_: None)
    serve(video_model, port=0)
    handler.handle(logging.makeLogRecord({"msg": "still here"}))
    handler.close()
    assert (tmp_path / "host.log").read_text() == "still here\n"


def test_a_result_is_a_dict_whose_keys_are_typed_attributes(toy, toy_model, drawn_video, tmp_path):
    (tmp_path / "lines.txt").write_text("rain\n" * 10)
    results = [
        signtok.train(toy, tmp_path / "model", settings={"training.steps": 1, "training.members": 1}),
        signtok.load(toy_model).evaluate(toy),
        signtok.score(tmp_path / "lines.txt", toy),
        signtok.check(toy),
        signtok.track(drawn_video, tmp_path),
        signtok.tokenize_corpus(toy),
        signtok.cache_info(),
        signtok.handshape_evaluate(STORED / "network", STORED / "hands", out=tmp_path),
    ]
    for result in results:
        declared = get_type_hints(type(result))
        assert declared.keys() - {"gloss_wer"} == result.keys()
        for name, value in result.items():
            assert getattr(result, name) is value
            assert isinstance(value, get_origin(declared[name]) or declared[name]), name
        assert json.loads(json.dumps(result)) == pickle.loads(pickle.dumps(result)) == result
    with pytest.raises(AttributeError, match="no 'blue4'"):
        _ = results[0].blue4
