"""The lines of a grid's tables: means over seeds, intervals, and significance against the first row."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from signtok.corpora import select_split
from signtok.experiments.jobs import Job, Result
from signtok.experiments.layout import Layout
from signtok.experiments.recipe import BLIND, Entry, Row
from signtok.metrics import blind_guess, score_texts
from signtok.metrics.significance import p_value, resampled
from signtok.training.defaults import choose_metric, choose_unit

SCORES = (
    "rouge_l",
    "bleu1",
    "bleu2",
    "bleu3",
    "bleu4",
    "chrf",
    "wer",
    "cer",
    "exact",
    "gloss_wer",
    "top1",
    "top5",
)
SAMPLES = 5


def summarize(layout: Layout, results: Mapping[Path, Result]) -> dict[str, Any]:
    recipe = layout.recipe
    clips = select_split(layout.clips, recipe.split, layout.corpus)
    sentences, references = (
        [clip.text for clip in layout.clips if clip.split == "train"],
        [clip.text for clip in clips],
    )
    metric, guess = choose_metric(sentences, choose_unit(sentences)), blind_guess(sentences)
    blind = score_texts([guess] * len(clips), references, recipe.convention).to_json()
    blind["translations"] = [{"id": clip.id, "hypothesis": guess} for clip in clips]

    rows = [_line(row.name, row, jobs, results, layout.out) for row, jobs in layout.rows]
    rows.append(_line(BLIND, Row(name=BLIND), [], {}, layout.out) | _means([{"scores": blind}]))
    first, shown = None, range(0, len(clips), 1 + (len(clips) - 1) // SAMPLES)
    for line in rows:
        if runs := line.pop("runs", None):
            by_id = [{one["id"]: one["hypothesis"] for one in run["scores"]["translations"]} for run in runs]
            texts = [[one[clip.id] for clip in clips] for one in by_id]
            resamples = resampled(metric, texts, references, recipe.convention)
            line["interval"] = np.percentile(resamples, [2.5, 97.5]).tolist()
            line["spread"] = (
                float(np.std([run["scores"][metric] for run in runs], ddof=1)) if runs[1:] else None
            )
            line["p"] = None if first is None else p_value(resamples, first)
            line["samples"], line["curves"] = [texts[0][index] for index in shown], runs[0].get("curves", [])
            first = resamples if first is None else first
    steps = [
        _line(job.step.name or name, job.step, [job], results, layout.out)
        for name, job in layout.steps.items()
    ]
    return {
        "title": recipe.title,
        "about": " ".join(f"{recipe.about} {layout.mode.about}".split()),
        "corpus": layout.corpus.path.name,
        "split": recipe.split,
        "count": len(clips),
        "signature": blind["signature"],
        "metric": metric,
        "seeds": recipe.seeds,
        "references": [references[index] for index in shown],
        "rows": rows,
        "steps": [{key: value for key, value in line.items() if key != "runs"} for line in steps],
    }


def _line(
    name: str, entry: Entry, jobs: Sequence[Job], results: Mapping[Path, Result], out: Path
) -> dict[str, Any]:
    line: dict[str, Any] = {"name": name, "table": entry.table, "published": entry.published}
    line["folders"] = [job.folder.relative_to(out).as_posix() for job in jobs]
    runs = [results.get(job.folder, {}) for job in jobs]
    if jobs and all("scores" in run for run in runs):
        return line | _means(runs)
    lacks, errors = (
        [one for job in jobs[:1] for one in job.lacks],
        [run["error"] for run in runs if "error" in run],
    )
    return line | {
        "status": "skipped" if lacks else "failed" if errors else "waiting",
        "note": " ".join(lacks or errors[:1]),
    }


def _means(runs: Sequence[Result]) -> dict[str, Any]:
    scores = {
        name: float(np.mean([run["scores"][name] for run in runs]))
        for name in SCORES
        if name in runs[0]["scores"]
    }
    seconds = {
        f"{part}_seconds": float(sum(run.get("seconds", {}).get(part, 0) for run in runs) / share)
        for part, share in (("tokenizing", 1), ("training", len(runs)))  # Seeds share their tokens.
    }
    return {"status": "done", "note": "", "runs": runs, **scores, **seconds}
