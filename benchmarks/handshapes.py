"""The paper's Table IV on public hands: each method's top-1 and top-5 on signers and cameras it never saw.

    python benchmarks/handshapes.py HANDS [--sets asl] [--methods default] [--minutes 10] [--seeds 1]

HANDS holds massey-asl, kaggle-asl, lsa16, mon95-asl and phoenix-handshapes, each with a labels.csv.
`asl` trains on the first two and tests on mon95, of which one signer is dev. `phoenix` splits by sequence.
"""

import argparse
import csv
import statistics
import tempfile
from pathlib import Path

from measure import machine, signtok

from signtok.core.files import digest

LETTERS = set("ABCDEFGHIKLMNOPQRSTUVWXY")
DEV_SIGNER = "user_10"
METHODS = ("baseline", "colour", "multitask", "adaptation", "default")


def write_sets(hands, out):
    """Tables of image and label, and one of the target's images alone."""

    def rows(name):
        with (hands / name / "labels.csv").open(newline="") as table:
            return [row | {"image": hands / name / row["image"]} for row in csv.DictReader(table)]

    def write(name, chosen, columns=("image", "label")):
        with (out / f"{name}.csv").open("w", newline="") as table:
            csv.writer(table).writerows([columns, *([row[key] for key in columns] for row in chosen)])

    mon95, phoenix = rows("mon95-asl"), rows("phoenix-handshapes")
    write("asl-train", [row for row in rows("massey-asl") + rows("kaggle-asl") if row["label"] in LETTERS])
    write("asl-dev", [row for row in mon95 if row["signer"] == DEV_SIGNER])
    write("asl-test", [row for row in mon95 if row["signer"] != DEV_SIGNER])
    write("asl-target", mon95, ["image"])
    sequences = sorted({row["sequence"] for row in phoenix}, key=digest)
    fold = {
        name: {0: "test", 1: "test", 2: "dev"}.get(place % 10, "train")
        for place, name in enumerate(sequences)
    }
    for split in ("train", "dev", "test"):
        write(f"phoenix-{split}", [row for row in phoenix if fold[row["sequence"]] == split])
    write("phoenix-target", [row for row in phoenix if fold[row["sequence"]] != "train"], ["image"])


def options(method, args, target):
    if method == "default":
        return []
    paper = [
        "preset=paper",
        f"backbone={args.backbone}",
        f"size={args.size}",
        f"colour={method != 'baseline'}",
    ]
    extra = {"multitask": ["--also", args.hands / "lsa16"], "adaptation": ["--adapt-to", target]}
    return [*(word for setting in paper for word in ("--set", setting)), *extra.get(method, [])]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("hands", type=lambda name: Path(name).absolute())
    parser.add_argument("--sets", default="asl,phoenix")
    parser.add_argument("--methods", default=",".join(METHODS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=400)
    parser.add_argument("--minutes", type=float, help="in place of --steps")
    parser.add_argument("--backbone", default="resnet18", help="for the paper's methods")
    parser.add_argument("--size", type=int, default=96)
    args = parser.parse_args()

    length = ["--minutes", args.minutes] if args.minutes else ["--set", f"training.steps={args.steps}"]
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        write_sets(args.hands, out)
        for name in args.sets.split(","):
            for method in args.methods.split(","):
                figures = []
                for seed in range(args.seeds):
                    network = out / f"{name}-{method}-{seed}"
                    arguments = [
                        *options(method, args, out / f"{name}-target.csv"),
                        *length,
                        "--set",
                        f"training.seed={seed}",
                    ]
                    run = signtok("handshape", "train", out / f"{name}-train.csv", "-o", network, *arguments)
                    dev, test = (
                        signtok("handshape", "evaluate", network, out / f"{name}-{split}.csv").json
                        for split in ("dev", "test")
                    )
                    figures.append(
                        (dev["top1"], test["top1"], test["top5"], run.cpu, run.wall, run.json["steps"])
                    )
                titles = "dev top-1", "test top-1", "top-5", "CPU s", "wall s", "steps"
                shown = [
                    f"{title} {statistics.mean(values):.1f}"
                    + (f" ± {statistics.stdev(values):.1f}" if args.seeds > 1 else "")
                    for title, values in zip(titles, zip(*figures, strict=True), strict=True)
                ]
                print(f"{name} ({test['count']} test images), {method}: {', '.join(shown)}", flush=True)


if __name__ == "__main__":
    main()
