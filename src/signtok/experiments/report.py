"""A grid's results as Markdown, CSV and one page that holds its own pictures and runs no script."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from signtok.core import atomic_write
from signtok.core.messages import duration_text
from signtok.core.score_names import SCORE_NAMES
from signtok.evaluation.pages import write_page
from signtok.experiments.recipe import BLIND
from signtok.experiments.summary import OTHER_SCORES, TEXT_SCORES
from signtok.subtitles.write import as_cell
from signtok.trainer.curves import draw_curves

REPORTS = ("results.md", "results.csv", "results.html")

Line = dict[str, Any]


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]


def write_report(out: Path, summary: dict[str, Any]) -> None:
    text, table, page = (out / name for name in REPORTS)
    with atomic_write(text, overwrite=True) as scratch:
        scratch.write_text(markdown(summary) + "\n", encoding="utf-8")
    with atomic_write(table, overwrite=True) as part, part.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(_csv_rows(summary))
    parts = {"introduction": _introduction(summary), "tables": _tables(summary), "curves": _curves(summary)}
    write_page(page, "experiments/report.html", overwrite=True, **summary, **parts)


def markdown(summary: dict[str, Any]) -> str:
    def plain(text: str) -> str:
        return re.sub(r"([\\`*\[\]<>|]|&(?=\S))", r"\\\1", " ".join(text.split()))

    def row(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(plain, cells))} |"

    lines = [f"# {plain(summary['title'])}", "", plain(_introduction(summary))]
    for title, header, rows, notes in _tables(summary):
        lines += ["", f"## {plain(title)}", "", row(header), "|---" * len(header) + "|", *map(row, rows)]
        lines += ["", *(f"- {plain(note)}" for note in notes)] if notes else []
    return "\n".join(lines)


def _introduction(summary: dict[str, Any]) -> str:
    metric, seeds = SCORE_NAMES[summary["metric"]], len(summary["seeds"])
    mean = f", as the mean of {seeds} seeds" if seeds > 1 else ""
    seen = summary["seen_in_training"]
    left_out = f" {seen} more were seen in training, and are left out." if seen else ""
    return (
        f"{summary['about']} Scored on {summary['count']} {summary['split']} clips of {summary['corpus']}"
        f"{mean}.{left_out} The 95% interval and p are those of {metric} "
        f"({'higher' if metric == 'BLEU-4' else 'lower'} is better); p is from a paired randomization "
        f"test against the first row with a score. {BLIND} sees no signing, and always gives the most "
        "typical training sentence. Tokenizing counts only what no earlier row had done."
    ).strip()


def _tables(summary: dict[str, Any]) -> list[Table]:
    rows, steps = summary["rows"], summary["steps"]
    blind = next(line for line in rows if line["name"] == BLIND and not line["table"])
    others = [line for line in rows if line is not blind]
    metric = summary["metric"]
    scores = ["rouge_l", "bleu1", "bleu2", "bleu3", "chrf"] if metric == "bleu4" else ["exact"]
    tables = []
    for title in dict.fromkeys(line["table"] for line in others):
        lines = [*(line for line in others if line["table"] == title), blind]
        tables.append(_table(title or "Scores", lines, [*scores, "gloss_wer", metric], with_intervals=True))
    for title in dict.fromkeys(line["table"] for line in steps):
        lines = [line for line in steps if line["table"] == title]
        heading = title or "Other hand-shape networks"
        tables.append(_table(heading, lines, ["top5", "top1"], with_intervals=False))
    # Numbered tables come in their order, though some hold steps and some rows.
    numbered = [one for one in tables if one.title.startswith("Table ")]
    numbered.sort(key=lambda one: one.title.partition(":")[0])
    return numbered + [one for one in tables if one not in numbered]


def _table(title: str, lines: Sequence[Line], scores: Sequence[str], with_intervals: bool) -> Table:
    def number(value: float | None, digits: int = 2) -> str:
        return "" if value is None else f"{value:.{digits}f}"

    columns = {SCORE_NAMES[name]: [number(line.get(name)) for line in lines] for name in scores}
    if with_intervals:
        columns["95% interval"] = [
            "{:.1f}–{:.1f}".format(*one["interval"]) if "interval" in one else "" for one in lines
        ]
        columns["± by seed"] = [number(line.get("spread")) for line in lines]
        columns["p"] = [number(line.get("p"), 3) for line in lines]
    for name in ("rouge_l", "bleu4", "top5", "top1"):
        columns[f"Published {SCORE_NAMES[name]}"] = [number(line["published"].get(name)) for line in lines]
    for part in ("tokenizing", "training"):
        seconds = [line.get(f"{part}_seconds") for line in lines]
        columns[part.title()] = [duration_text(one) if one else "" for one in seconds]
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    names = [line["name"] + ("" if line["status"] == "done" else f" ({line['status']})") for line in lines]
    notes = [f"{line['name']}: {line['note']}" for line in lines if line["note"]]
    return Table(title, ["", *columns], list(map(list, zip(names, *columns.values(), strict=True))), notes)


def _csv_rows(summary: dict[str, Any]) -> Iterator[list[object]]:
    lines = summary["rows"] + summary["steps"]
    published = sorted({name for line in lines for name in line["published"]})
    numbers = [name for name in TEXT_SCORES + OTHER_SCORES if any(name in line for line in lines)]
    numbers += ["interval_low", "interval_high", "spread", "p", "tokenizing_seconds", "training_seconds"]
    numbers += [f"published_{name}" for name in published]
    yield ["table", "name", "status", *numbers, "note"]
    for line in lines:
        values = line | {f"published_{name}": value for name, value in line["published"].items()}
        values |= zip(("interval_low", "interval_high"), line.get("interval", ()), strict=False)
        cells = ["" if values.get(name) is None else round(values[name], 4) for name in numbers]
        yield [as_cell(line["table"]), as_cell(line["name"]), line["status"], *cells, as_cell(line["note"])]


def _curves(summary: dict[str, Any]) -> bytes:
    """A PNG, or nothing if no row has curves."""
    picture = io.BytesIO()
    if curves := {line["name"]: line["curves"][0] for line in summary["rows"] if line.get("curves")}:
        draw_curves(curves).savefig(picture, format="png", dpi=110)
    return picture.getvalue()
