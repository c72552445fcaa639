"""Training and decoding speed beside OpenNMT-py and CTranslate2, on one core, with models of one size.

    python benchmarks/translators.py symbols.csv --peer ENV/bin

ENV holds OpenNMT-py 3.5.1 and CTranslate2. The table has the columns split, gloss and text.
Start-up is left out on both sides: each is timed from inside, by its process's CPU clock.
"""

import argparse
import json
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from measure import machine, run

from signtok.config.reading import read_settings
from signtok.config.settings import SearchSettings
from signtok.model.ensemble import Ensemble
from signtok.trainer.loop import Trainer
from signtok.trainer.task import Budget
from signtok.training.data import prepare_data
from signtok.training.translation_task import TranslationTask

OUR_SIZE = {"width": 256, "encoder_layers": 2, "decoder_layers": 2, "conv_blocks": 0, "dropout": 0.2}
THEIR_SHARED = {
    **{
        "src_vocab": "vocab.src",
        "tgt_vocab": "vocab.tgt",
        "save_data": "data",
        "overwrite": True,
        "seed": 42,
    },
    "data": {"corpus_1": {"path_src": "train.src", "path_tgt": "train.tgt"}},
    **{
        "num_workers": 0,
        "bucket_size": 7096,
        "batch_type": "tokens",
        "batch_size": 1024,
        "normalization": "tokens",
    },
    **{
        "optim": "adam",
        "adam_beta2": 0.98,
        "max_grad_norm": 1.0,
        "label_smoothing": 0.1,
        "model_dtype": "fp32",
    },
    **{"enc_layers": 2, "dec_layers": 2, "hidden_size": 256, "word_vec_size": 256, "dropout": [0.2]},
    "share_decoder_embeddings": True,
}
THEIRS = {
    "transformer": {
        **{"encoder_type": "transformer", "decoder_type": "transformer", "self_attn_type": "scaled-dot"},
        **{"position_encoding": True, "heads": 4, "transformer_ff": 512, "attention_dropout": [0.2]},
        **{"param_init": 0, "param_init_glorot": True, "decay_method": "noam", "warmup_steps": 200},
        "learning_rate": 0.3,
    },
    "bahdanau": {
        **{"encoder_type": "brnn", "decoder_type": "rnn", "rnn_type": "LSTM", "global_attention": "mlp"},
        **{"input_feed": 1, "learning_rate": 0.003},
    },
}


def train_ours(data, kind, epochs, precision):
    """Target units a CPU second (each sentence's end included, as the peer counts), and the model."""
    settings = read_settings(None, {"translator": OUR_SIZE | {"kind": kind}, "training.precision": precision})
    task = TranslationTask.of(data, settings)
    trainer = Trainer(task)
    began = time.process_time()
    trained = trainer.fit(Budget(epochs=epochs))
    units = epochs * sum(len(task.vocabulary.encode(example.text)) + 1 for example in data.train)
    return units / (time.process_time() - began), Ensemble(
        [trained], task.source, task.training.label_smoothing
    )


def decode_ours(ensemble, examples):
    began = time.process_time()
    found = ensemble.translate([example.tokens for example in examples], SearchSettings(beam=5, max_units=50))
    return {
        "rate": len(found) / (time.process_time() - began),
        "words": np.mean([len(text.split()) for text in found]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--peer", type=Path, required=True)
    parser.add_argument("--epochs", type=int, default=3, help="of training, before decoding is timed")
    parser.add_argument("--kinds", default="transformer,bahdanau")
    args = parser.parse_args()
    torch.set_num_threads(1)

    data = prepare_data(args.corpus, read_settings())
    train, dev = ([replace(one, text=f"{one.text} .") for one in part] for part in (data.train, data.dev))
    data, splits = replace(data, train=train, all_dev=[]), {"train": train, "dev": dev}
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        for split, examples in splits.items():
            Path(scratch, f"{split}.src").write_text(
                "".join(" ".join(one.tokens.values) + "\n" for one in examples)
            )
            Path(scratch, f"{split}.tgt").write_text("".join(one.text + "\n" for one in examples))
        for kind in args.kinds.split(","):
            steps = 110 * args.epochs  # About an epoch of the peer's batches.
            Path(scratch, "peer.yaml").write_text(
                json.dumps(THEIR_SHARED | THEIRS[kind] | {"save_model": kind, "train_steps": steps})
            )
            peer = [
                args.peer.absolute() / "python",
                Path(__file__).absolute().with_name("opennmt_peer.py"),
                kind,
                steps,
            ]
            theirs = run(*peer, cwd=scratch, OMP_NUM_THREADS=1).json

            print(f"{kind}, target units a CPU second: OpenNMT-py {theirs['training']:.0f}")
            for precision, epochs in (("float32", 1), ("auto", args.epochs)):
                rate, ensemble = train_ours(data, kind, epochs, precision)
                print(f"  signtok, precision {precision}: {rate:.0f} ({rate / theirs['training']:.2f} times)")
            decoders = theirs["decoding"] | {
                f"signtok, {turn} pass": decode_ours(ensemble, splits["dev"]) for turn in ("first", "second")
            }
            best = max(one["rate"] for name, one in decoders.items() if name.startswith("OpenNMT"))
            print(f"{kind}, beam-5 sentences a CPU second:")
            for name, one in decoders.items():
                print(
                    f"  {name}: {one['rate']:.0f} ({one['rate'] / best:.2f} times), "
                    f"{one['words']:.1f} words each",
                    flush=True,
                )


if __name__ == "__main__":
    main()
