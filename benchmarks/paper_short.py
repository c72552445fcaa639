"""Every row of the `paper` recipe in its short mode, on a few PHOENIX clips laid out as the release is.

    python benchmarks/paper_short.py CLIPS/corpus.csv HANDS OUT

Public hand sets stand in for the paper's, glosses for hand-shape sequences, and random weights for
AlexNet and I3D.
"""

import argparse
from pathlib import Path

from measure import signtok
from PIL import Image

from signtok.corpora import read_corpus
from signtok.media import read_frames


def write_release(corpus, root):
    clips = read_corpus(corpus)
    (root / "annotations/manual").mkdir(parents=True, exist_ok=True)
    for split, part in (("train", clips[:-8]), ("dev", clips[-8:-4]), ("test", clips[-4:])):
        lines = ["name|video|start|end|speaker|orth|translation"]
        for clip in part:
            lines.append(
                f"{clip.id}|{clip.id}/1/*.png|-1|-1|{clip.signer}|{clip.columns['gloss']}|{clip.text}"
            )
            if not (folder := root / "features/fullFrame-210x260px" / split / clip.id).exists():
                folder.mkdir(parents=True)
                for number, frame in enumerate(read_frames(clip, 25), 1):
                    Image.fromarray(frame).save(folder / f"images{number:04}.png", compress_level=1)
        table = root / f"annotations/manual/PHOENIX-2014-T.{split}.corpus.csv"
        if not table.exists():
            table.write_text("\n".join(lines), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("corpus", "hands", "out"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()

    write_release(args.corpus, release := args.out / "PHOENIX-2014-T")
    inputs = {
        "big": args.hands / "kaggle-asl",
        "small": args.hands / "lsa16",
        "test_hands": args.hands / "mon95-asl",
    }
    inputs |= {"shape_corpus": release, "shape_column": "gloss", "alexnet": "random", "kinetics": "random"}
    options = [word for name, value in inputs.items() for word in ("--input", f"{name}={value}")]
    run = signtok("grid", "paper", release, "-o", args.out / "grid", "--mode", "short", *options)
    lines = run.json["rows"] + run.json["steps"]
    done = sum(line["status"] == "done" for line in lines)
    print(f"{done} of {len(lines)} lines are done, in {run.cpu:.0f} CPU s")


if __name__ == "__main__":
    main()
