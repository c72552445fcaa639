"""The `check` command, and the options of every command that reads a corpus."""

import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import signtok
from signtok.cli import show
from signtok.cli.options import Corpus, Json, Layout, Rate, app
from signtok.core.corpus_source import CorpusSource
from signtok.core.errors import SigntokError


@Parameter(name="*", group="Reading the corpus")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """A command takes `reading: Reading = AS_IT_IS`, and passes on `reading.of(corpus)`."""

    tier: Annotated[
        tuple[str, ...] | None,
        Parameter(
            help="The ELAN tier with the sentences, a pattern, or TIER=VIDEO. Repeat it for each signer.",
            consume_multiple=False,
        ),
    ] = None
    partial: Annotated[
        bool,
        Parameter(
            help="Go on without the clips that are missing or faulty, and name them.", show_default=False
        ),
    ] = False
    media: Annotated[Path | None, Parameter(help="Where the videos or keypoints are.")] = None
    rate: Rate = None
    encoding: Annotated[
        str | None, Parameter(help="The code page of text files that are not Unicode, such as cp1254.")
    ] = None
    columns: Annotated[
        tuple[str, ...],
        Parameter(
            help="A table's name for a column, as in text=Gloss, or its number without a header. Repeat it.",
            consume_multiple=False,
            show_default=False,
        ),
    ] = ()
    layout: Layout = None

    def of(self, corpus: Path) -> CorpusSource:
        columns: dict[str, str | int] = {}
        for pair in self.columns:
            ours, equals, theirs = pair.partition("=")
            if not equals or ours in columns:
                raise SigntokError(f"Cannot read --columns {pair}. Name each column once, as in text=Gloss.")
            columns[ours] = int(theirs) if theirs.isdecimal() else theirs
        options: dict[str, Any] = asdict(self) | {"columns": columns or None}
        return CorpusSource(corpus, **options)


AS_IT_IS = Reading()


@app.command
def check(
    corpus: Corpus,
    /,
    *,
    quick: Annotated[
        bool, Parameter(help="Only open the files; look for no hands.", show_default=False)
    ] = False,
    reading: Reading = AS_IT_IS,
    json: Json = False,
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
