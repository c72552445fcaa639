"""Kill `tokenize`, `train`, `handshape train` and `grid` at random moments, and compare with unbroken runs.

    python benchmarks/kills.py [--kills 50]

Two kills in three are SIGKILL, and the rest Ctrl-C. Checkpoints are written after every step, in place
of every 45 seconds, so that short runs resume from them and many kills land inside a write. Needs a Unix.
"""

import argparse
import itertools
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml
from PIL import Image

from signtok.core.files import file_digest
from signtok.corpora import read_corpus
from signtok.demo import draw_corpus
from signtok.media import read_frames

SMALL = {"translator.width": 32, "training.steps": 100, "training.members": 1}
RESULTS = ("*.npy", "weights.safetensors", "backbone.safetensors")


def sets(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


def write_inputs(folder):
    """Each command, with OUT for where it writes."""
    corpus = draw_corpus(folder / "corpus", {"train": 24, "dev": 3, "test": 3})
    for number, clip in enumerate(read_corpus(corpus)):
        (kind := folder / "hands" / str(number % 3)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(next(read_frames(clip, 25))).save(kind / f"{number}.png")
    rows = [{"name": kind, "settings": {"tokenizer.kind": kind}} for kind in ("fused", "keypoints")]
    (folder / "recipe.yaml").write_text(
        yaml.safe_dump({"settings": SMALL | {"training.steps": 40}, "rows": rows})
    )
    return {
        "tokenize": ["tokenize", corpus, "--export", "OUT", "--overwrite"],
        "train": ["train", corpus, "-o", "OUT", *sets(SMALL)],
        "handshape train": [
            "handshape",
            "train",
            folder / "hands",
            "-o",
            "OUT",
            *sets({"size": 64, "batch": 6, "training.steps": 40}),
        ],
        "grid": ["grid", folder / "recipe.yaml", corpus, "-o", "OUT"],
    }


def attempt(arguments, run, seconds=None, how=None):
    """Whether the command came to its end before it was killed."""
    command = [
        sys.executable,
        "-m",
        "signtok",
        *(run / "out" if word == "OUT" else word for word in arguments),
    ]
    variables = os.environ | {"SIGNTOK_CACHE": str(run / "store"), "SIGNTOK_CHECKPOINT_SECONDS": "0"}
    with tempfile.TemporaryFile("w+") as messages:
        process = subprocess.Popen(
            command,
            env=variables,
            stdout=messages,
            stderr=messages,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background shell ignores it.
        )
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            # Ctrl-C goes to every process. SIGKILL goes to the first alone, and its workers must follow.
            (os.killpg if how == signal.SIGINT else os.kill)(process.pid, how)
            process.wait()
            return False
        messages.seek(0)
        said = messages.read()
    if process.returncode and "already holds a model" not in said:  # The kill came after the last write.
        sys.exit(f"{arguments[0]} failed after a kill:\n{said[-2000:]}")
    return True


def results(run):
    out = run / "out"
    files = [path for name in RESULTS for path in out.rglob(name) if "signtok-checkpoints" not in path.parts]
    return {path.relative_to(out): file_digest(path) for path in files if path.name[0] != "."}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=50)
    args = parser.parse_args()

    rng, numbers, differing = random.Random(0), itertools.count(), 0
    with tempfile.TemporaryDirectory() as scratch:
        commands = write_inputs(Path(scratch))
        for place, (name, arguments) in enumerate(commands.items()):
            whole, began = Path(scratch, str(next(numbers))), time.monotonic()
            attempt(arguments, whole)
            seconds, wanted, kills, runs = (
                time.monotonic() - began,
                len(range(place, args.kills, len(commands))),
                0,
                0,
            )
            while kills < wanted:
                run, runs = Path(scratch, str(next(numbers))), runs + 1
                while not attempt(
                    arguments,
                    run,
                    rng.uniform(0.05, 0.7) * seconds if kills < wanted else None,
                    rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT]),
                ):
                    kills += 1
                differing += not results(whole) or results(run) != results(whole)
            print(
                f"{name}: {kills} kills in {runs} runs; {differing} runs so far differ from an unbroken one",
                flush=True,
            )
    sys.exit(differing)


if __name__ == "__main__":
    main()
