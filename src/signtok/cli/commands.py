"""Each command parses its options, calls the API and shows the result."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

import signtok
from signtok.cli import options, show
from signtok.cli.options import app
from signtok.subtitles.write import Format

cache = App(name="cache", help="Look after stored tokens and downloaded weights.")
app.command(cache)


@app.command
def demo(*, out: options.Out = Path("signtok-demo"), json: options.Json = False) -> None:
    """Draw a small video corpus, train on it, and translate unseen clips."""
    from signtok.demo import run_demo

    show.result(run_demo(out), json, show.demo)


@app.command
def train(
    corpus: options.Corpus,
    /,
    *,
    out: options.Out,
    base: Annotated[Path | None, Parameter(name="--from", help="Fine-tune this model on the corpus.")] = None,
    training: options.TrainingOptions = options.TRAINING,
    reading: options.CorpusOptions = options.CORPUS,
    json: options.Json = False,
) -> None:
    """Train a translator. After an interruption, the same command goes on."""
    scores = signtok.train(reading.of(corpus), out, base=base, **training.keywords())
    show.result(scores, json, show.dev_scores)


@app.command
def translate(
    model: options.ModelFolder,
    inputs: Annotated[
        list[str], Parameter(help="Videos, folders of frames, keypoints or .npy files; or symbols in quotes.")
    ],
    /,
    *,
    out: Annotated[
        Path | None, Parameter(name=["--out", "-o"], help="A file, or a folder for several subtitle files.")
    ] = None,
    format: Annotated[Format | None, Parameter(help="By default, as the suffix of -o says.")] = None,
    overwrite: options.Overwrite = False,
    cuts: Annotated[
        str, Parameter(help="Where sentences end: 'pauses', 'none', or an SRT, VTT or ELAN file.")
    ] = "pauses",
    tier: Annotated[str | None, Parameter(help="The ELAN tier with the cuts.")] = None,
    pause: Annotated[float | None, Parameter(help="The shortest pause that cuts, in seconds.")] = None,
    clip: options.ClipOptions = options.CLIP,
    layout: options.Layout = None,
    json: options.Json = False,
) -> None:
    """Translate clips or long recordings, into text, subtitles or an ELAN file."""
    from signtok.api import translating

    loaded = signtok.load(model)
    json_file = out if json and translating.choose_format(format, out) == "text" else None
    if json_file:
        inputs = list(map(str, translating.sources_of(loaded, inputs)))
        translating.check_text_files([json_file], [*inputs, cuts, *loaded.files], overwrite)
    target = None if json_file else out or (None if json else sys.stdout)
    found = translating.translate(
        loaded,
        inputs,
        out=target,
        format=format,
        overwrite=overwrite,
        cuts=cuts,
        tier=tier,
        pause=pause,
        layout=layout,
        **asdict(clip),
    )
    if json:
        show.json_value([asdict(one) for one in found], json_file, overwrite)
    show.doubts(found)


@app.command
def serve(
    model: options.ModelFolder,
    /,
    *,
    port: Annotated[int, Parameter(help="0 takes any free port.")] = 8765,
    max_mb: Annotated[float, Parameter(help="The largest upload, in megabytes.")] = 200,
) -> None:
    """Translate in a browser on this machine: drop in a video, or record one."""
    from signtok import web

    web.serve(model, port=port, max_mb=max_mb)


@app.command
def evaluate(
    model: options.ModelFolder,
    corpus: options.Corpus,
    /,
    *,
    split: options.Split = "test",
    convention: options.Convention = "standard",
    report: Annotated[
        Path | None,
        Parameter(help="Also write this HTML file: scores by signer and length, and the worst clips."),
    ] = None,
    overwrite: options.Overwrite = False,
    reading: options.CorpusOptions = options.CORPUS,
    json: options.Json = False,
) -> None:
    """Score a model on a corpus, beside a guess that ignores the signing."""
    loaded = signtok.load(model)
    scores = loaded.evaluate(reading.of(corpus), split, convention, report=report, overwrite=overwrite)
    show.result(scores, json, show.scores)


@app.command
def score(
    hypotheses: Annotated[
        Path, Parameter(help="A table with the columns id and hypothesis, or one sentence a line.")
    ],
    corpus: options.Corpus,
    /,
    *,
    split: options.Split = "test",
    convention: options.Convention = "standard",
    column: Annotated[str, Parameter(help="The corpus column with the references.")] = "text",
    reading: options.CorpusOptions = options.CORPUS,
    json: options.Json = False,
) -> None:
    """Score any system's output against a corpus."""
    scores = signtok.score(hypotheses, reading.of(corpus), split=split, convention=convention, column=column)
    show.result(scores, json, show.scores)


@app.command
def track(
    videos: Annotated[list[Path], Parameter(help="Video files or folders of frames.")],
    /,
    *,
    out: options.Out,
    overlay: Annotated[bool, options.FLAG, Parameter(help="Also write videos that show the points.")] = False,
    overwrite: options.Overwrite = False,
    clip: options.ClipOptions = options.CLIP,
    settings: options.SettingsOptions = options.SETTINGS,
    json: options.Json = False,
) -> None:
    """Find body, hands and face, and write a .pose file for each video."""
    found = signtok.track(
        videos, out, overlay=overlay, overwrite=overwrite, **asdict(clip), **settings.keywords()
    )
    show.result(found, json, show.tracking)


@app.command
def tokenize(
    corpus: options.Corpus,
    /,
    *,
    export: Annotated[
        Path | None, Parameter(help="Also write each clip's tokens here, as a .npy file.")
    ] = None,
    overwrite: options.Overwrite = False,
    ray: options.Ray = None,
    settings: options.SettingsOptions = options.SETTINGS,
    reading: options.CorpusOptions = options.CORPUS,
    json: options.Json = False,
) -> None:
    """Fill the token store for every clip of a corpus."""
    summary = signtok.tokenize_corpus(
        reading.of(corpus), export=export, overwrite=overwrite, ray=ray, **settings.keywords()
    )
    show.result(summary, json, show.tokenizing)


@cache.command
def info(*, json: options.Json = False) -> None:
    """Show where the store and the weights are, and their size."""
    show.result(signtok.cache_info(), json, show.cache)


@cache.command
def clear(*, json: options.Json = False) -> None:
    """Delete stored tracks and tokens. The weights stay."""
    show.result(signtok.cache_clear(), json, show.cache)


@cache.command
def fetch(*, settings: options.SettingsOptions = options.SETTINGS, json: options.Json = False) -> None:
    """Get the weights of the tracker, and of the tokenizer that is set, to work offline."""
    show.result(signtok.cache_fetch(**settings.keywords()), json, show.cache)
