"""Every command, function, setting and JSON key in the docs of f66d446 still works.

The lists are copied from those docs: never remove from them. Only public interfaces are used. What the
results are worth, and the keys of `translate --json`, are checked in other files.
"""

import inspect
import json
import re
import shutil
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
import uvicorn
import yaml
from fastapi.testclient import TestClient
from PIL import Image

import signtok
import signtok.demo
import signtok.web

RELEASE = Path(__file__).parent / "stored/f66d446"
CLIP, HANDS, NETWORK, SYMBOLS = (RELEASE / name for name in ("clip.mp4", "hands", "network", "symbols.csv"))
VIDEO_MODEL, SYMBOL_MODEL = RELEASE / "models/fused", RELEASE / "models/transformer"

SET, CORPUS, PART = "--config --set", "--tier --partial --media --rate", "--start --end --box --rate"
COMMANDS = {
    "demo": "-o --json",
    "train": f"-o --minutes --from --overwrite {SET} {CORPUS} --json",
    "translate": f"--format -o --cuts --tier --pause {PART} --json",
    "serve": "--port --max-mb",
    "evaluate": f"--split --convention --report {CORPUS} --json",
    "score": f"--split --convention --column {CORPUS} --json",
    "check": f"--quick {CORPUS} --json",
    "handshape train": f"-o --also --adapt-to --minutes --overwrite {SET} --json",
    "handshape refine": f"-o --column --unit --minutes --overwrite {SET} {CORPUS} --json",
    "handshape evaluate": "--split -o --json",
    "grid": f"-o --input --dry-run --mode --only --seeds --minutes --set --jobs --ray {CORPUS} --json",
    "track": f"-o --overlay {SET} {PART} --json",
    "tokenize": f"--export --ray {SET} {CORPUS} --json",
    "cache info": "--json",
    "cache clear": "--json",
    "cache fetch": f"{SET} --json",
}

# The number of positional arguments, and the keywords. start, end, box and rate are checked by calling.
FUNCTIONS = {
    "demo.run_demo": (1, ""),
    "train": (2, "minutes base overwrite config settings"),
    "translate": (2, "format out cuts tier pause"),
    "load": (1, ""),
    "web.serve": (1, "port max_mb"),
    "Model.evaluate": (4, "report"),
    "score": (2, "split convention column"),
    "check": (1, "quick"),
    "handshape_train": (2, "also adapt_to minutes"),
    "handshape_refine": (2, "column unit minutes"),
    "handshape_evaluate": (2, "split out"),
    "grid": (3, "inputs dry_run mode only seeds minutes settings jobs ray"),
    "track": (2, "overlay config settings"),
    "tokenize_corpus": (1, "export ray config settings"),
    "cache_fetch": (0, "config settings"),
    "CorpusSource": (1, "tier partial media rate"),
}

# With values that are not the defaults, so that one which is ignored shows.
SETTINGS = yaml.safe_load("""
text: {unit: char, subwords: 150}
translator: {kind: luong, width: 16, encoder_layers: 2, decoder_layers: 2, dropout: 0.05, tie_output: false,
  init: glorot, shorten: 2, conv_blocks: 2, feature_dropout: 0.1, ctc_weight: 0.1, heads: 2, expansion: 3,
  cell: gru, bidirectional: false, residual: false, input_feeding: false, reverse_source: true}
augment: {enabled: false, speed: 0.2, time_mask: 0.2, mirror: 0.2, affine: 0.2, jitter: 0.2, drop_hand: 0.2,
  drop_span: 0.2, symbol_noise: 0.2, unit_mask: 0.2}
training: {minutes: 5, epochs: 3, steps: 2, members: 1, seed: 1, split_seed: 1, optimizer: sgd,
  learning_rate: 0.003, schedule: ganin, backbone_rate: 0.2, weight_decay: 0.2, clip_norm: 2, average: 0.2,
  batch_steps: 500, batch_clips: 4, loss_per: clip, label_smoothing: 0.2, precision: float32, device: cpu}
search: {beam: 2, length_penalty: 0.7, ctc_weight: 0.1, ngram_weight: 0.1, consensus: true, max_units: 4}
""")
HANDSHAPE_SETTINGS = yaml.safe_load("""
{preset: paper, backbone: test_resnet, size: 32, weights: random, batch: 2, colour: true, geometry: 1,
 mirror: 0.1, dropout: 0.1, also_weight: 0.2, domain_weight: 0.2, labels: [a, b], sources: [nz], rounds: 2,
 training: {steps: 1, seed: 1, optimizer: sgd, learning_rate: 0.01, backbone_rate: 0.2, label_smoothing: 0.2,
   average: 0.2, precision: float32, device: cpu}}
""")
# Training on each of these would take too long, so they are only read.
OTHER_SETTINGS = yaml.safe_load("""
- {preset: camgoz}
- {tokenizer.kind: fused, tokenizer.region: full, tokenizer.fps: 12.5, tokenizer.normalize: signer}
- tokenizer: {kind: keypoints, region: both, normalize: object2d, smooth: 0.1, fill_gaps: 0.2,
    tracker: {body_every: 3, thrifty: false, close_ups: false}}
- tokenizer: {kind: cnn, region: dominant, backbone: test_resnet, size: 32, weights: random}
- tokenizer: {kind: i3d, weights: random}
- tokenizer: {kind: pixels, backbone: alexnet, weights: random, frame_budget: 16}
- tokenizer: {kind: handshape, weights: network}
- tokenizer: {kind: glosses, reads: keypoints, column: gloss,
    recognizer: models/glosses/recognizer.safetensors}
- tokenizer: {kind: symbols, column: words}
- tokenizer: [{kind: fused}, {kind: features}]
- {text.unit: word, translator.kind: transformer, translator.init: default, training.optimizer: muon}
- {text.unit: subword, translator.kind: bahdanau, translator.cell: lstm, training.optimizer: adam}
- training: {schedule: linear, loss_per: unit, precision: auto, device: auto}
- training: {schedule: constant, device: cuda}
""")

METRICS = "bleu1 bleu2 bleu3 bleu4 rouge_l chrf wer cer exact"
SCORES = f"{METRICS} count signature " + " ".join(f"intervals.{name}" for name in METRICS.split())
CACHE = "path tracks tokens bytes weights has_weights"
TRANSLATION = "input start end text confidence unsure doubt alternatives.0.text alternatives.0.confidence"
SCORED_CLIP = "id hypothesis reference"
GRID_LINE = "name table status note published folders"
GRID_SCORES = f"{METRICS} interval p tokenizing_seconds training_seconds"
RECIPE = """
title: Title
about: About
split: dev
convention: nslt
seeds: [0]
inputs: {letters: {about: images.}, shapes: {about: a column., default: gloss}}
steps:
  hands: {train: [$letters], also: [$letters], adapt_to: $corpus, evaluate: $letters, settings: {batch: 2},
    table: I, published: {top1: 1}}
  refined: {refine: $corpus, column: $shapes}
settings: {training: {minutes: 5}}
rows:
  - {name: Row, table: II, published: {bleu4: 1}, settings: {tokenizer: {kind: handshape, weights: $hands}}}
modes: {short: {rows: {training.minutes: null}, kinds: {handshape: {training.steps: 1}}, steps: {size: 32}}}
"""


def within(prefix, keys):
    return " ".join(f"{prefix}.{key}" for key in keys.split())


# A command, the same call in Python, and the keys of both results.
RESULTS = {
    "train": (
        ["train", SYMBOLS, "-o", "a", "--config", "settings.yaml"],
        lambda: signtok.train(SYMBOLS, "b", settings=dict(flat(SETTINGS))),
        f"{SCORES} resumed_from_step",
    ),
    "evaluate": (
        ["evaluate", SYMBOL_MODEL, SYMBOLS],
        lambda: signtok.load(SYMBOL_MODEL).evaluate(SYMBOLS),
        f"{SCORES} no_signer {within('blind', METRICS)} {within('translations.0', SCORED_CLIP)}",
    ),
    "score": (
        ["score", "output.csv", "videos.csv"],
        lambda: signtok.score("output.csv", signtok.CorpusSource("videos.csv")),
        SCORES,
    ),
    "check": (
        ["check", "videos.csv", "--quick"],
        lambda: signtok.check("videos.csv", quick=True),
        f"clips splits.test {within('problems.0', 'level where message')}",
    ),
    "track": (
        ["track", CLIP, "-o", "a", "--end", "0.2"],
        lambda: signtok.track([CLIP], "b", end=0.2),
        "frames left_found right_found any_hand_found",
    ),
    "tokenize": (
        ["tokenize", "videos.csv"],
        lambda: signtok.tokenize_corpus("videos.csv"),
        "clips tokens spans no_signer",
    ),
    "handshape train": (
        ["handshape", "train", "hands.csv", "-o", "a", "--config", "handshape.yaml"],
        lambda: signtok.handshape_train(["hands.csv"], "b", settings=dict(flat(HANDSHAPE_SETTINGS))),
        "top1 top5 count steps images_a_second resumed_from_step",
    ),
    "handshape refine": (
        ["handshape", "refine", "train.csv", "-o", "a", "--config", "handshape.yaml"],
        lambda: signtok.handshape_refine("train.csv", "b", config="handshape.yaml"),
        "clips frames classes unaligned changed.0",
    ),
    "handshape evaluate": (
        ["handshape", "evaluate", NETWORK, HANDS, "-o", "a"],
        lambda: signtok.handshape_evaluate(NETWORK, HANDS, out="b"),
        "top1 top5 count unknown_classes confusion mistakes",
    ),
    # Its row and step lack an input, so no process starts. The last row is the blind guess, which has scores.
    "grid": (
        ["grid", "recipe.yaml", SYMBOLS, "-o", "a", "--mode", "short"],
        lambda: signtok.grid("recipe.yaml", SYMBOLS, "b", mode="short"),
        f"{within('rows.0', GRID_LINE)} {within('steps.0', GRID_LINE)} {within('rows.1', GRID_SCORES)}",
    ),
    "cache info": (["cache", "info"], signtok.cache_info, CACHE),
    "cache fetch": (["cache", "fetch"], signtok.cache_fetch, CACHE),
    "cache clear": (["cache", "clear"], signtok.cache_clear, CACHE),
}
RECORDED = {"train": ("model.json", SETTINGS), "handshape train": ("handshape.json", HANDSHAPE_SETTINGS)}


def at(value, key):
    """`rows.0.name` is value["rows"][0]["name"]."""
    return reduce(getitem, [int(part) if part.isdecimal() else part for part in key.split(".")], value)


def missing(value, keys):
    absent = []
    for key in keys.split():
        try:
            at(value, key)
        except LookupError:
            absent.append(key)
    return absent


def flat(settings, prefix=""):
    for name, value in settings.items():
        yield from flat(value, f"{prefix}{name}.") if isinstance(value, dict) else [(prefix + name, value)]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "settings.yaml": yaml.safe_dump(SETTINGS),
        "handshape.yaml": yaml.safe_dump(HANDSHAPE_SETTINGS),
        "recipe.yaml": RECIPE,
        "videos.csv": "id,video,text,split\nclip,clip.mp4,a b,test\n",
        "hands.csv": "image,label,split\n0.png,a,train\n1.png,b,train\n2.png,a,dev\n",
        "train.csv": "video,text\nclip.mp4,a b\n",
        "output.csv": "id,hypothesis\nclip,a c\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    for number, colour in enumerate(["red", "green", "blue"]):
        Image.new("RGB", (32, 32), colour).save(f"{number}.png")
    shutil.copy(CLIP, tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_its_options(name, command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    status, output, _ = command(*name.split(), "--help")
    assert status == 0
    assert f"signtok {name} " in output  # An unknown command would show its parent's help.
    # Only the column of names counts, since descriptions mention other options.
    names = re.findall(r"^[\W]*?((?:--?[a-z][\w-]* )+)", output, re.MULTILINE)
    assert set(COMMANDS[name].split()) - set(" ".join(names).split()) == set()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_takes_its_arguments(name):
    signature = inspect.signature(reduce(getattr, name.split("."), signtok))
    count, keywords = FUNCTIONS[name]
    bound = signature.bind(*[None] * count, **dict.fromkeys(keywords.split()))
    assert set(keywords.split()) - set(bound.arguments) == set()  # `**options` would take any name.


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_has_its_keys_and_settings_are_recorded(name, command, folder, request):
    if name == "cache clear":
        request.getfixturevalue("empty_store")  # The others share the session's tracks.
    arguments, call, keys = RESULTS[name]
    status, output, _ = command(*arguments, "--json")
    assert status == 0
    assert missing(json.loads(output), keys) == []
    assert missing(call(), keys) == []
    if name in RECORDED:
        file, settings = RECORDED[name]
        for out in ("a", "b"):
            recorded = json.loads((folder / out / file).read_bytes())["settings"]
            assert [(key, at(recorded, key)) for key, _ in flat(settings)] == list(flat(settings))


def test_the_other_settings_are_known(monkeypatch):
    monkeypatch.chdir(RELEASE)
    for settings in OTHER_SETTINGS:
        signtok.cache_fetch(settings=settings)
    with pytest.raises(signtok.SigntokError, match=r"tokenizer\.smooth"):  # So it does read them.
        signtok.cache_fetch(settings={"tokenizer": {"kind": "keypoints", "smoth": 1}})


def test_part_of_an_input_can_be_chosen(tmp_path):
    # At twice its own rate, the clip still lasts over 0.3 s. 0.2 s are 5 tokens, or 10 of its frames.
    part = {"start": 0.1, "end": 0.3, "box": "0,0,1,0.95", "rate": 50}
    model = signtok.load(VIDEO_MODEL)
    for one in (model.translate(CLIP, **part), *signtok.translate(VIDEO_MODEL, [CLIP], cuts="none", **part)):
        assert (one.start, one.end) == pytest.approx((0.1, 0.3))
    tokens = signtok.tokenize(CLIP, **part)
    assert (len(tokens.values), tokens.has_signer) == (5, True)
    assert [span.name for span in tokens.spans][:3] == ["left_hand", "right_hand", "body"]
    assert signtok.track([CLIP], tmp_path, **part)["frames"] == 10


def test_a_translation_has_its_fields():
    (one,) = signtok.load(SYMBOL_MODEL).translate_many(["RAIN SUN WIND"])
    assert (one.input, one.start, one.end) == ("RAIN SUN WIND", None, None)
    assert (one.line, one.doubt is not None) == ("[?] " * one.unsure + one.text, one.unsure)
    assert one.alternatives[0].text != one.text
    assert 0 <= one.alternatives[0].confidence <= one.confidence <= 1


def test_the_endpoints_have_their_keys(monkeypatch):
    answers = {}

    def ask(server, *_):
        with TestClient(server.config.app, "http://127.0.0.1") as client:
            answers["info"] = client.get("/api/info").json()
            answers["translate"] = client.post("/api/translate?name=a.mp4", content=CLIP.read_bytes()).json()

    monkeypatch.setattr(uvicorn.Server, "run", ask)
    signtok.web.serve(VIDEO_MODEL, port=0, max_mb=2)
    assert [answers["info"][key] for key in ("model", "max_bytes", "max_seconds")] == ["fused", 2e6, 600]
    segment = within("segments.0", f"{TRANSLATION} words.0.text words.0.weights")
    assert missing(answers["translate"], f"seconds width height skeleton.fps {segment}") == []
    skeleton = answers["translate"]["skeleton"]
    for parts in (skeleton["frames"][0], skeleton["limbs"]):
        assert missing(parts, "body left_hand right_hand") == []
