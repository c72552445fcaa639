"""The lines of a grid's tables: means over seeds, intervals, and significance against the first row."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from signtok.corpora import select_split
from signtok.corpora.seen import require_unseen
from signtok.experiments.expansion import Layout
from signtok.experiments.jobs import Job, Result
from signtok.experiments.recipe import BLIND, Entry, Row
from signtok.metrics import blind_guess
from signtok.metrics.measures import measures_of
from signtok.metrics.scores import signature
from signtok.metrics.significance import interval, p_value
from signtok.training.defaults import choose_metric, choose_unit

# In the order of the CSV file's columns. A text score is computed here, on the clips that all rows share.
TEXT_SCORES = ("rouge_l", "bleu1", "bleu2", "bleu3", "bleu4", "chrf", "wer", "cer", "exact")
OTHER_SCORES = ("gloss_wer", "top1", "top5")
SAMPLES = 5


def summarize(layout: Layout, results: Mapping[Path, Result]) -> dict[str, Any]:
    recipe, out = layout.recipe, layout.out
    rows = [_line(row.name, row, jobs, results, out) for row, jobs in layout.rows]
    translations = [[_by_id(run) for run in line.get("runs", ())] for line in rows]
    # Rows can be compared only on the clips that none of them has seen.
    in_split = select_split(layout.clips, recipe.split, layout.corpus)
    clips = [clip for clip in in_split if all(clip.id in run for runs in translations for run in runs)]
    require_unseen(len(clips), len(in_split), layout.corpus, recipe.split)
    sentences = [clip.text for clip in layout.clips if clip.split == "train"]
    references = [clip.text for clip in clips]
    metric, guess = choose_metric(sentences, choose_unit(sentences)), blind_guess(sentences)
    rows.append(_line(BLIND, Row(name=BLIND), [], {}, out) | _means([{"scores": {}}]))
    translations.append([{clip.id: guess for clip in clips}])

    baseline, shown = None, range(0, len(clips), 1 + (len(clips) - 1) // SAMPLES)
    for line, runs in zip(rows, translations, strict=True):
        if runs:
            texts = [[run[clip.id] for clip in clips] for run in runs]
            each = [measures_of(one, references, recipe.convention) for one in texts]
            line |= {name: float(np.mean([one[name].value for one in each])) for name in each[0]}
            main = [one[metric] for one in each]
            line["interval"] = list(interval(main))
            line["spread"] = float(np.std([one.value for one in main], ddof=1)) if main[1:] else None
            line["p"] = baseline and p_value(main, baseline)
            line["samples"] = [texts[0][index] for index in shown]
            line["curves"] = line.pop("runs")[0].get("curves", [])
            baseline = baseline or main
    steps = [
        _line(job.step.name or name, job.step, [job], results, out) for name, job in layout.steps.items()
    ]
    return {
        "title": recipe.title,
        "about": " ".join(f"{recipe.about} {layout.mode.about}".split()),
        "corpus": layout.corpus.path.name,
        "split": recipe.split,
        "count": len(clips),
        "seen_in_training": len(in_split) - len(clips),
        "signature": signature(references, recipe.convention),
        "metric": metric,
        "seeds": recipe.seeds,
        "references": [references[index] for index in shown],
        "rows": rows,
        "steps": [{key: value for key, value in line.items() if key != "runs"} for line in steps],
    }


def _by_id(run: Result) -> dict[str, str]:
    return {one["id"]: one["hypothesis"] for one in run["scores"]["translations"]}


def _line(
    name: str, entry: Entry, jobs: Sequence[Job], results: Mapping[Path, Result], out: Path
) -> dict[str, Any]:
    line: dict[str, Any] = {"name": name, "table": entry.table, "published": entry.published}
    line["folders"] = [job.folder.relative_to(out).as_posix() for job in jobs]
    runs = [results.get(job.folder, {}) for job in jobs]
    if jobs and all("scores" in run for run in runs):
        return line | _means(runs)
    lacks = [one for job in jobs[:1] for one in job.lacks]
    errors = [run["error"] for run in runs if "error" in run]
    status = "skipped" if lacks else "failed" if errors else "waiting"
    return line | {"status": status, "note": " ".join(lacks or errors[:1])}


def _means(runs: Sequence[Result]) -> dict[str, Any]:
    scores = {
        name: float(np.mean([run["scores"][name] for run in runs]))
        for name in OTHER_SCORES
        if name in runs[0]["scores"]
    }
    seconds = {
        f"{part}_seconds": float(sum(run.get("seconds", {}).get(part, 0) for run in runs) / share)
        for part, share in (("tokenizing", 1), ("training", len(runs)))  # Seeds share their tokens.
    }
    return {"status": "done", "note": "", "runs": runs, **scores, **seconds}
