"""The `handshape` commands."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

import signtok
from signtok.cli import options, show
from signtok.cli.options import app

handshape = App(name="handshape", help="Learn hand shapes from images, for the 'handshape' tokenizer.")
app.command(handshape)

SET = "a table of image and label, a folder with a folder for each class, or a One Million Hands index"


@handshape.command
def train(
    sets: Annotated[list[Path], Parameter(help=f"Sets that share their labels. Each is {SET}.")],
    /,
    *,
    out: options.Out,
    also: Annotated[
        list[Path] | None, Parameter(help="A small set with labels of its own, as a second task.")
    ] = None,
    adapt_to: Annotated[
        Path | None, Parameter(help="Images or a corpus of videos to adapt to. No label is read.")
    ] = None,
    training: options.TrainingOptions = options.TRAINING,
    reading: options.CorpusOptions = options.CORPUS,
    json: options.Json = False,
) -> None:
    """Train a network on labelled images. After an interruption, the same command goes on."""
    target = adapt_to and reading.of(adapt_to)
    scores = signtok.handshape_train(sets, out, also=also or (), adapt_to=target, **training.keywords())
    show.result(scores, json, _trained)


@handshape.command
def refine(
    corpus: options.Corpus,
    /,
    *,
    out: options.Out,
    column: Annotated[str, Parameter(help="The column that lists each clip's shapes in order.")] = "text",
    unit: Annotated[
        Literal["word", "char"] | None, Parameter(help="Whether a shape is a word or a letter of it.")
    ] = None,
    training: options.TrainingOptions = options.TRAINING,
    reading: options.CorpusOptions = options.CORPUS,
    json: options.Json = False,
) -> None:
    """Train a network on videos that are labelled only with the order of their shapes."""
    summary = signtok.handshape_refine(
        reading.of(corpus), out, column=column, unit=unit, **training.keywords()
    )
    show.result(summary, json, _refined)


@handshape.command
def evaluate(
    network: Annotated[Path, Parameter(help="The folder that `handshape train` or `refine` wrote.")],
    images: Annotated[Path, Parameter(help=f"The set: {SET}.")],
    /,
    *,
    split: options.Split = "test",
    out: Annotated[
        Path | None, Parameter(name=["--out", "-o"], help="Where the pictures go; else NETWORK/evaluation.")
    ] = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Score a network, and draw its confusions and its worst mistakes."""
    scores = signtok.handshape_evaluate(network, images, split=split, out=out, overwrite=overwrite)
    show.result(scores, json, _evaluated)


def _scores(scores: dict[str, Any]) -> str:
    return f"Top-1 {scores['top1']:.2f}, top-5 {scores['top5']:.2f}, on {scores['count']}"


def _trained(scores: dict[str, Any]) -> str:
    if not scores["count"]:
        return "Trained, without images to spare for a score."
    return f"{_scores(scores)} held-out images. Other signers and cameras will score lower."


def _refined(summary: dict[str, Any]) -> str:
    return f"Learned {summary['classes']} shapes from {summary['frames']} frames of {summary['clips']} clips."


def _evaluated(scores: dict[str, Any]) -> str:
    pictures = f"See {scores['confusion']} and {scores['mistakes']}"
    return "\n".join([f"{_scores(scores)} images.", *show.left_out(scores, "images"), pictures])
