"""The peer's half of translators.py, which runs it in OpenNMT-py's own environment."""

import argparse
import collections
import json
import sys
import time
from pathlib import Path

import ctranslate2
import torch
from onmt.bin import build_vocab, train, translate
from onmt.inference_engine import InferenceEnginePY
from onmt.trainer import Trainer
from onmt.utils.loss import LossCompute

kind, steps = sys.argv[1:]
seconds, units = {}, []


def call(command, arguments):
    sys.argv = ["peer", *arguments.split()]
    command.main()


def time_method(owner, name):
    method = getattr(owner, name)

    def timed(*arguments, **options):
        began = time.process_time()
        result = method(*arguments, **options)
        seconds[name] = time.process_time() - began
        return result

    setattr(owner, name, timed)


def count_units(loss, *arguments, forward=LossCompute.forward, **options):
    value, statistics = forward(loss, *arguments, **options)
    units.append(statistics.n_words)
    return value, statistics


def summary(sentences, spent):
    return {"rate": len(sentences) / spent, "words": sum(map(len, sentences)) / len(sentences)}


torch.serialization.add_safe_globals(
    [argparse.Namespace, collections.defaultdict, dict]
)  # In its checkpoints.
LossCompute.forward = count_units
time_method(Trainer, "train")
time_method(InferenceEnginePY, "infer_file")
call(build_vocab, "-config peer.yaml -n_sample -1")
call(train, "-config peer.yaml")

model, decoding = f"{kind}_step_{steps}.pt", {}
for batch in (16, 128):
    search = f"-beam_size 5 -batch_size {batch} -batch_type sents -max_length 50 -max_length_ratio 0"
    call(translate, f"-model {model} -src dev.src -output out.txt {search}")
    found = [line.split() for line in Path("out.txt").read_text().splitlines()]
    decoding[f"OpenNMT-py, batches of {batch}"] = summary(found, seconds["infer_file"])

if kind == "transformer":
    ctranslate2.converters.OpenNMTPyConverter(model).convert("converted")
    translator = ctranslate2.Translator("converted", compute_type="float32", intra_threads=1)
    sources = [line.split() for line in Path("dev.src").read_text().splitlines()]
    began = time.process_time()
    results = translator.translate_batch(sources, beam_size=5, max_batch_size=64, max_decoding_length=50)
    decoding["CTranslate2, float32"] = summary(
        [one.hypotheses[0] for one in results], time.process_time() - began
    )

print(json.dumps({"training": sum(units) / seconds["train"], "decoding": decoding}))
