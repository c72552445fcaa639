"""Long videos, unruly vocabularies and servers, for the tests of what people use."""

import csv
import json
import shutil
import socket
import threading
import time
from contextlib import contextmanager

import numpy as np
import uvicorn
from support import frames_of

from signtok.media import write_video
from signtok.web.app import create_app

UNRULY = "=1+1<script>alert(1)</script>-->&amp;"


def sentences_of(corpus, count):
    with corpus.open(newline="") as file:
        return [(corpus.parent / row["video"], row["text"]) for row in csv.DictReader(file)][:count]


def write_story(path, videos, holds=True):
    """The clips, each followed by 0.8 s of no hand or, with `holds`, a still one. Returns their times."""
    frames, spans = [], []
    for number, video in enumerate(videos):
        own = frames_of(video)
        spans.append((len(frames) / 25, (len(frames) + len(own)) / 25))
        frames += own + [np.full_like(own[0], 90) if number % 2 or not holds else own[-1]] * 20
    write_video(path, frames, 25)
    return spans


def unruly_copy(model, folder, sure=True):
    """A model that says UNRULY for "the", and is always or never sure."""
    shutil.copytree(model, folder)
    words = folder / "vocabulary.json"
    words.write_text(words.read_text().replace('"the"', json.dumps(UNRULY)))
    config = json.loads((folder / "model.json").read_text())
    config["calibration"]["unsure_below"], config["familiar_within"] = 0 if sure else 1.1, None
    (folder / "model.json").write_text(json.dumps(config))
    return folder


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "The wait was in vain"
        time.sleep(0.02)


@contextmanager
def running(model, max_bytes=1_000_000):
    """Yields the address of a server in this process."""
    server = uvicorn.Server(uvicorn.Config(create_app(model, max_bytes), log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield "http://{}:{}".format(*listener.getsockname())
        finally:
            server.should_exit = True
            thread.join()
