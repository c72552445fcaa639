"""Run a recipe on a corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from signtok.config.reading import merge
from signtok.core import CorpusLike, CorpusSource, SigntokError, check_outputs, log, suggest
from signtok.corpora import corpus_files, select_split
from signtok.experiments.contents import Contents
from signtok.experiments.estimate import Estimator
from signtok.experiments.expansion import STEP_SETTINGS, Layout
from signtok.experiments.jobs import Job, Result
from signtok.experiments.recipe import Mode, read_recipe
from signtok.experiments.report import REPORTS, write_report
from signtok.experiments.summary import summarize
from signtok.parallel.cluster import on_cluster
from signtok.parallel.workers import core_count, run_jobs
from signtok.results import GridResult
from signtok.runtime.weights import weights_folder
from signtok.store import Store

MARKER = ".signtok-grid"


def grid(
    recipe: str | Path,
    corpus: CorpusLike,
    out: str | Path,
    *,
    inputs: Mapping[str, str | Path] | None = None,
    mode: str | None = None,
    only: Sequence[str] = (),
    seeds: int | None = None,
    minutes: float | None = None,
    settings: Mapping[str, Any] | None = None,
    jobs: int = 1,
    ray: str | None = None,
    dry_run: bool = False,
) -> GridResult:
    """Train and score each row, and write results.md, results.csv and results.html into `out`.

    Finished runs are kept, so the same call goes on after an interruption. `only` keeps the rows whose
    name or table holds one of its texts. `settings` and `minutes` are for every run.
    """
    plan, home = read_recipe(recipe)
    if mode is not None and mode not in plan.modes:
        raise SigntokError(
            f"{recipe} has no mode '{mode}'. {suggest(mode, plan.modes) if plan.modes else ''}"
        )
    if jobs < 1 or (seeds is not None and seeds < 1):
        raise SigntokError("--jobs and --seeds count from 1. Give a larger number.")

    def wanted(title: str) -> bool:
        return not only or any(text.casefold() in title.casefold() for text in only)

    rows = [row for row in plan.rows if wanted(f"{row.table} {row.name}")]
    steps = {
        name: step if wanted(f"{step.table} {step.name}") else step.model_copy(update={"evaluate": None})
        for name, step in plan.steps.items()
    }
    if not rows and not any(step.evaluate for step in steps.values()):
        raise SigntokError(f"No row of {recipe} matches {list(only)}. See its rows with --dry-run.")
    seed_list = list(range(seeds)) if seeds else plan.seeds
    defaults = {name: one.default for name, one in plan.inputs.items() if one.default}
    given = {name: _located(str(value), Path()) for name, value in (inputs or {}).items()}
    length = {"training.minutes": minutes, f"{STEP_SETTINGS}.training.minutes": minutes} if minutes else {}
    source = CorpusSource.of(corpus)
    layout = Layout(
        recipe=plan.model_copy(update={"rows": rows, "steps": steps, "seeds": seed_list}),
        corpus=replace(source, path=source.path.absolute(), media=source.media and source.media.absolute()),
        out=Path(out).absolute(),
        inputs={name: _located(value, home) for name, value in defaults.items()} | given,
        mode=plan.modes[mode] if mode else Mode(),
        user_settings=merge(settings or {}, length),
        contents=Contents(reads=not dry_run or Path(out, MARKER).is_dir()),
    )
    select_split(layout.clips, plan.split, corpus)
    if dry_run:
        return GridResult(_dry_run(layout))
    with on_cluster(ray, Store().root, weights_folder()):
        return GridResult(_run(layout, jobs))


def _located(value: str, folder: Path) -> str:
    """An input is a path if there is such a file; else a word, such as `random` or a column's name."""
    path = folder / Path(value).expanduser()
    return str(path.absolute()) if value and path.exists() else value


def _dry_run(layout: Layout) -> dict[str, Any]:
    estimator = Estimator(layout.clips)
    entries: list[tuple[str, str, Sequence[Job]]]
    entries = [(job.title, job.step.table, [job]) for job in layout.steps.values()]
    lines = [
        {
            "name": name,
            "table": table,
            "status": "skipped" if jobs[0].lacks else "done" if all(job.saved() for job in jobs) else "ready",
            "needs": sorted(set(jobs[0].needs)),
            "note": " ".join(jobs[0].lacks),
            "estimated_seconds": sum(map(estimator.seconds, jobs)),
        }
        for name, table, jobs in entries + [(row.name, row.table, jobs) for row, jobs in layout.rows]
    ]
    return {"dry_run": True, "rows": lines}


def _run(layout: Layout, at_once: int) -> dict[str, Any]:
    out = layout.out
    row_jobs = list({job.folder: job for _, jobs in layout.rows for job in jobs}.values())
    if not (out / MARKER).is_dir() and (out.is_file() or any(out.glob("results.*"))):
        raise SigntokError(
            f"{out} is a file, or holds results that are not a grid's. Give -o another folder."
        )
    inputs = corpus_files(layout.corpus, layout.clips)
    check_outputs([out / name for name in REPORTS], inputs, overwrite=True)
    (out / MARKER).mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / MARKER / "lock").acquire(timeout=0)
    except Timeout as error:
        raise SigntokError(f"Another grid is running in {out}. Wait, or use another folder.") from error
    with lock:
        everything: list[Job] = [*layout.steps.values(), *row_jobs]
        results: dict[Path, Result] = {job.folder: saved for job in everything if (saved := job.saved())}
        for job in everything:
            if job.lacks and job.folder not in results:
                log.warning("Skipping %s. %s", job.title, " ".join(job.lacks))
        try:
            _run_all(list(layout.steps.values()), results, at_once)
            for job in row_jobs:
                for step in filter(None, map(layout.steps.get, job.needs)):
                    if reason := results.get(step.folder, {}).get("error"):
                        results.setdefault(job.folder, {"error": f"{step.title} failed. {reason}"})
            _run_all(row_jobs, results, at_once)
        finally:  # An interrupted grid shows what it has.
            summary = summarize(layout, results)
            write_report(out, summary)
    log.info("The results are in %s, and beside it as Markdown and CSV", out / "results.html")
    return summary


def _run_all(jobs: Sequence[Job], results: dict[Path, Result], at_once: int) -> None:
    todo = [job for job in jobs if job.folder not in results and not job.lacks]
    for index, result in run_jobs(Job.run, todo, at_once, "isolated", max(1, core_count() // at_once)):
        results[todo[index].folder] = {"error": str(result)} if isinstance(result, SigntokError) else result
