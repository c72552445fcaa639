"""The `grid` command."""

import sys
from typing import Annotated, Any

from cyclopts import Parameter

import signtok
from signtok.cli import options, show
from signtok.cli.options import app
from signtok.core import SigntokError


@app.command
def grid(
    recipe: Annotated[str, Parameter(help="'paper', 'quick', or a YAML file.")],
    corpus: options.Corpus,
    /,
    *,
    out: options.Out,
    inputs: Annotated[
        list[str] | None, Parameter(name="--input", help="An input of the recipe, as name=path.")
    ] = None,
    mode: Annotated[
        str | None, Parameter(help="A variant of the recipe, such as 'short' or 'small'.")
    ] = None,
    only: Annotated[list[str] | None, Parameter(help="Keep rows whose name or table holds this.")] = None,
    seeds: Annotated[int | None, Parameter(help="How many times to run each row.")] = None,
    minutes: Annotated[float | None, Parameter(help="Wall time for fitting in each run.")] = None,
    jobs: Annotated[int, Parameter(help="How many runs share the cores at once.")] = 1,
    ray: options.Ray = None,
    dry_run: Annotated[bool, options.FLAG, Parameter(help="Only list needs and times.")] = False,
    reading: options.CorpusOptions = options.CORPUS,
    assignments: options.Assignments = None,
    json: options.Json = False,
) -> None:
    """Compare systems on a corpus. After an interruption, the same command goes on."""
    named = [one.partition("=") for one in inputs or []]
    if odd := [name for name, _, value in named if not value]:
        raise SigntokError(f"Cannot read --input {odd[0]}. Write name=path, as in big=hands/labels.csv.")
    summary = signtok.grid(
        recipe,
        reading.of(corpus),
        out,
        inputs={name: value for name, _, value in named},
        mode=mode,
        only=only or (),
        seeds=seeds,
        minutes=minutes,
        settings=options.settings_of(assignments),
        jobs=jobs,
        ray=ray,
        dry_run=dry_run,
    )
    show.result(summary, json, _needs if dry_run else _tables)
    if any(line["status"] == "failed" for line in summary["rows"] + summary.get("steps", [])):
        sys.exit(1)


def _tables(summary: dict[str, Any]) -> str:
    from signtok.experiments.report import markdown  # Not for --help to wait for.

    return markdown(summary)


def _needs(summary: dict[str, Any]) -> str:
    from signtok.core.messages import duration_text

    lines, width = [], max(len(row["name"]) for row in summary["rows"])
    for row in summary["rows"]:
        time = duration_text(row["estimated_seconds"]) if row["estimated_seconds"] else "-"
        needs = row["note"] or ("Uses " + ", ".join(row["needs"]) if row["needs"] else "")
        lines.append(f"{row['name']:{width}}  {row['status']:8}{time:>8}  {needs}".rstrip())
    total = sum(row["estimated_seconds"] for row in summary["rows"] if row["status"] == "ready")
    return "\n".join([*lines, f"What is ready takes roughly {duration_text(total)} without a GPU."])
