"""An evaluation as one HTML file."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from signtok.config.settings import Settings
from signtok.core.score_names import SCORE_NAMES
from signtok.evaluation import breakdown
from signtok.evaluation.breakdown import Groups, Result
from signtok.evaluation.filmstrip import filmstrip
from signtok.evaluation.pages import write_page
from signtok.metrics import score_texts
from signtok.text.scripts import lacks_spaces

WORST_CLIPS = 12
SCORES = ("bleu4", "chrf", "rouge_l", "exact", "wer", "cer")


def write_report(
    path: Path,
    title: str,
    scores: Mapping[str, Any],
    results: Sequence[Result],
    settings: Settings,
    convention: str,
    overwrite: bool,
) -> None:
    tokenizer, systems = settings.tokenizers[0], {"The model": scores, "Blind guess": scores["blind"]}
    write_page(
        path,
        "evaluation/report.html",
        overwrite=overwrite,
        title=title,
        scores=scores,
        unsure=sum(one.unsure for _, one in results),
        columns=["Clips", *(SCORE_NAMES[key] for key in SCORES)],
        overall=[_score_row(name, results, one) for name, one in systems.items()],
        by_signer=list(_score_rows(breakdown.by_signer(results), convention)),
        by_length=_score_rows(breakdown.by_length(results), convention),
        by_confidence=_confidence_rows(results),
        worst=breakdown.worst(results, WORST_CLIPS),
        symbols_column=tokenizer.column.lower() if tokenizer.kind == "symbols" else None,
        filmstrip=filmstrip,
        diff=_diff,
    )


def _score_rows(groups: Groups, convention: str) -> Iterator[list[object]]:
    for name, group in groups.items():
        hypotheses, references = [one.text or "" for _, one in group], [clip.text for clip, _ in group]
        yield _score_row(name, group, score_texts(hypotheses, references, convention))


def _score_row(name: str, group: Sequence[Result], scores: Mapping[str, Any]) -> list[object]:
    intervals = {key: f"{low:.1f}–{high:.1f}" for key, (low, high) in scores.get("intervals", {}).items()}
    return [name, str(len(group)), *((f"{scores[key]:.1f}", intervals.get(key, "")) for key in SCORES)]


def _confidence_rows(results: Sequence[Result]) -> Iterator[list[str]]:
    for name, group in breakdown.by_confidence(results).items():
        means = np.mean([(result[1].confidence, breakdown.words_right(result)) for result in group], axis=0)
        yield [name, str(len(group)), *(f"{mean:.0%}" for mean in means)]


def _diff(text: str, other: str) -> list[tuple[str, bool]]:
    """`text` in runs of words (or characters, in a script without spaces), and whether `other` lacks each."""
    space = " " if " " in text + other and not lacks_spaces([text, other]) else ""
    own, others = (one.split() if space else list(one) for one in (text, other))
    runs = []
    for edit in Levenshtein.opcodes(own, others):
        if run := space.join(own[edit.src_start : edit.src_end]):
            runs += [(run, edit.tag != "equal"), (space, False)]
    return runs[:-1]
