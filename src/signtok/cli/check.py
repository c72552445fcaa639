"""The `check` command."""

import sys
from typing import Annotated, Any

from cyclopts import Parameter

import signtok
from signtok.cli import options, show
from signtok.cli.options import app


@app.command
def check(
    corpus: options.Corpus,
    /,
    *,
    quick: Annotated[bool, options.FLAG, Parameter(help="Only open the files; look for no hands.")] = False,
    reading: options.CorpusOptions = options.CORPUS,
    json: options.Json = False,
) -> None:
    """Report every problem of a corpus at once. Warnings alone give status 0."""
    report = signtok.check(reading.of(corpus), quick=quick)
    show.result(report, json, _as_text)
    if any(problem["level"] == "error" for problem in report["problems"]):
        sys.exit(1)


def _as_text(report: dict[str, Any]) -> str:
    problems = report["problems"]
    lines = [
        ": ".join(filter(None, [one["level"].title(), one["where"], one["message"]])) for one in problems
    ]
    splits = ", ".join(f"{count} {name}" for name, count in report["splits"].items())
    errors = sum(one["level"] == "error" for one in problems)
    verdict = f"Errors: {errors}. Warnings: {len(problems) - errors}." if problems else "No problems."
    return "\n".join([*lines, f"{report['clips']} clips{splits and f' ({splits})'}. {verdict}"])
