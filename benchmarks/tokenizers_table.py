"""Compare tokenizers on one corpus: error rates with the same translator, and frames for each CPU second.

python benchmarks/tokenizers_table.py corpus.csv HANDSHAPE_FOLDER
"""

import argparse
import tempfile
from pathlib import Path

from measure import machine, signtok, write_corpus

from signtok.corpora import read_corpus

TIMED_CLIPS = 60


def sets(*settings):
    return [word for setting in settings for word in ("--set", setting)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=lambda name: Path(name).absolute())
    parser.add_argument("hands")
    parser.add_argument("--epochs", type=int, default=25)
    parser.add_argument("--kinds", default="fused,keypoints,handshape,cnn")
    args = parser.parse_args()

    options = {
        "handshape": [f"tokenizer.weights={args.hands}"],
        "cnn": ["tokenizer.region=dominant", "tokenizer.size=139"],
    }
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        videos = [{"video": clip.video} for clip in read_corpus(args.corpus)[:TIMED_CLIPS]]
        some, one = (
            write_corpus(Path(scratch, f"{count}.csv"), videos[-count:]) for count in (TIMED_CLIPS, 1)
        )
        for kind in args.kinds.split(","):
            tokenizer, model = sets(f"tokenizer.kind={kind}", *options.get(kind, [])), Path(scratch, kind)
            store = Path(scratch, f"{kind}-store")
            signtok("tokenize", one, *tokenizer, SIGNTOK_CACHE=store)  # Compiles the network.
            timed = signtok("tokenize", some, *tokenizer, SIGNTOK_CACHE=store)
            length = sets(f"training.epochs={args.epochs}", "training.members=1")
            dev = signtok("train", args.corpus, "-o", model, *tokenizer, *length).json
            test = signtok("evaluate", model, args.corpus).json
            print(
                "{}: CER {:.2f} on dev, {:.2f} ({:.1f} to {:.1f}) on test; {:.0f} frames a CPU second".format(
                    kind, dev["cer"], test["cer"], *test["intervals"]["cer"], timed.json["tokens"] / timed.cpu
                ),
                flush=True,
            )


if __name__ == "__main__":
    main()
