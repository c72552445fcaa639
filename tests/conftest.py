import os
from pathlib import Path

import pytest
from hypothesis import settings
from support import QUICK, toy_rows, write_table

import signtok
from signtok.cli import main
from signtok.core.process import claim_process
from signtok.demo import draw_corpus
from signtok.runtime.weights import fetch_weights

claim_process()  # As a command does, so that messages go to standard error and not to pytest's log.
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_store(tmp_path_factory):
    """Tests never touch the user's store. They share the user's weights, which are fetched once."""
    fetch_weights()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SIGNTOK_CACHE", str(tmp_path_factory.mktemp("store")))
        yield


@pytest.fixture
def empty_store(tmp_path, monkeypatch):
    monkeypatch.setenv("SIGNTOK_CACHE", str(tmp_path / "store"))
    return tmp_path / "store"


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("SIGNTOK_TEST_DATA"):
        pytest.skip("SIGNTOK_TEST_DATA does not name the folder of real data")
    return Path(os.environ["SIGNTOK_TEST_DATA"])


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    return draw_corpus(tmp_path_factory.mktemp("drawn"), {"train": 10, "dev": 2, "test": 3})


@pytest.fixture(scope="session")
def drawn_video(drawn):
    return drawn.parent / "videos/train-000.mp4"


@pytest.fixture(scope="session")
def video_model(drawn, private_store):
    signtok.train(drawn, drawn.parent / "model", settings=QUICK | {"training.epochs": 80})
    return drawn.parent / "model"


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    return write_table(tmp_path_factory.mktemp("toy") / "toy.csv", toy_rows())


@pytest.fixture(scope="session")
def toy_model(toy, private_store):
    signtok.train(toy, toy.parent / "model", settings=QUICK | {"training.epochs": 40})
    return toy.parent / "model"


@pytest.fixture
def command(capsys):
    """Run the command in this process. Gives its status (0, or the message), output and messages."""

    def run(*arguments):
        status = 0
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
