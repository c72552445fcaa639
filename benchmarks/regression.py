"""Tracking, training and decoding beside another checkout, through the command and through Python.

    python benchmarks/regression.py OTHER/src DATA MODEL [--rounds 2]

DATA has the layout of docs/development.md, and MODEL is a PHOENIX gloss model that both sides can open.
Each run is a cold process with an empty store, and the sides take turns.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from measure import machine, run, signtok

OURS = Path(__file__).parents[1] / "src"
# Search settings that are given are not chosen on dev, so both sides do the same work.
SEARCH = {"search.beam": 1, "search.length_penalty": 1, "search.consensus": False, "search.max_units": 3}
TRAINING = {"tokenizer.column": "gloss", "training.steps": 60, "training.members": 1, **SEARCH}


def cases(data, model, out):
    """For each, the command's arguments and the same call in Python."""
    videos = list(map(str, sorted((data / "phoenix/clips/videos").iterdir())[:12]))
    corpus = str(data / "phoenix/symbols.csv")
    options = [f"--set={name}={value}" for name, value in TRAINING.items()]
    return {
        "Tracking": (["track", *videos, "-o", out], f"track({videos}, {out!r})"),
        "Training": (
            ["train", corpus, "-o", out, *options],
            f"train({corpus!r}, {out!r}, settings={TRAINING})",
        ),
        "Decoding": (
            ["evaluate", model, corpus, "--split=dev"],
            f"load({model!r}).evaluate({corpus!r}, 'dev')",
        ),
    }


def timed(case, interface, source, args):
    with tempfile.TemporaryDirectory() as scratch:
        arguments, call = cases(args.data, args.model, f"{scratch}/out")[case]
        environment = {"PYTHONPATH": source, "SIGNTOK_CACHE": f"{scratch}/store"}
        if interface == "command":
            return signtok(*arguments, **environment)
        return run(sys.executable, "-c", f"import signtok; signtok.{call}", **environment)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("other", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("model")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--cases", default="Tracking,Training,Decoding")
    args = parser.parse_args()

    print(f"{machine()}\n\n| Work | Through | Other: wall, CPU (s) | Ours | Our share of the time |")
    print("|---|---|---|---|---|")
    for case in args.cases.split(","):
        for interface in ("command", "Python"):
            runs = {args.other: [], OURS: []}
            for number in range(args.rounds):
                for source in list(runs)[:: -1 if number % 2 else 1]:
                    runs[source].append(timed(case, interface, source, args))
            theirs, ours = (
                [statistics.median(getattr(one, clock) for one in side) for clock in ("wall", "cpu")]
                for side in runs.values()
            )
            cells = ["{:.1f}, {:.1f}".format(*side) for side in (theirs, ours)]
            shares = ", ".join(f"{one / other:.2f}" for one, other in zip(ours, theirs, strict=True))
            print(f"| {case} | {interface} | {' | '.join(cells)} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
