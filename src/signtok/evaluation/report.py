"""An evaluation as one HTML file."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from signtok.config.settings import Settings
from signtok.core.score_names import SCORE_NAMES
from signtok.core.translation import NO_SIGNER
from signtok.evaluation import breakdown
from signtok.evaluation.breakdown import Groups, Result
from signtok.evaluation.filmstrip import filmstrip
from signtok.evaluation.pages import Html, table, tag, write_page
from signtok.metrics import score_texts
from signtok.text.scripts import lacks_spaces

WORST_CLIPS = 12
SCORES = {key: SCORE_NAMES[key] for key in ("bleu4", "chrf", "rouge_l", "exact", "wer", "cer")}


def write_report(
    path: Path,
    title: str,
    scores: Mapping[str, Any],
    results: Sequence[Result],
    settings: Settings,
    convention: str,
    overwrite: bool,
) -> None:
    def scored(groups: Groups) -> Iterable[list[object]]:
        for name, group in groups.items():
            texts = [one.text or "" for _, one in group], [clip.text for clip, _ in group]
            yield _score_row(name, score_texts(*texts, convention).to_json())

    columns = ["Clips", *SCORES.values()]
    overall = [
        _score_row("The model", scores),
        _score_row("Blind guess", {"count": len(results), **scores["blind"]}),
    ]
    signers, unsure = breakdown.by_signer(results), sum(one.unsure for _, one in results)
    reader = settings.tokenizers[0]
    worst = [
        _clip(result, reader.column.lower() if reader.kind == "symbols" else None)
        for result in breakdown.worst(results, WORST_CLIPS)
    ]
    body = [
        tag(
            "p",
            f"{len(results)} clips, of which {unsure} are unsure and {scores['no_signer']} show no signer.",
            f" {scores['seen_in_training']} more were seen in training, and are left out."
            if scores["seen_in_training"]
            else "",
        ),
        tag("h2", "Scores"),
        tag("p", "Lower is better for WER and CER. Under each score is its 95% interval."),
        table(["", *columns], overall),
        tag("p", f"The blind guess ignores the signing, and always says “{scores['blind']['text']}”."),
        tag("h2", "By signer"),
        table(["Signer", *columns], scored(signers)) if signers else tag("p", "The corpus names no signers."),
        tag("h2", "By length"),
        table(["Reference", *columns], scored(breakdown.by_length(results))),
        tag("h2", "By confidence"),
        tag("p", "Where confidence can be trusted, it is close to the share of words that are right."),
        table(["Confidence", "Clips", "Mean confidence", "Words right"], _confidence_rows(results)),
        tag("h2", "The worst clips"),
        *(worst or [tag("p", "Every clip is translated exactly.")]),
        tag("p", tag("small", scores["signature"])),
    ]
    write_page(path, title, body, overwrite=overwrite)


def _score_row(name: str, scores: Mapping[str, Any]) -> list[object]:
    def cell(key: str) -> Html:
        interval = "{:.1f}–{:.1f}".format(*scores["intervals"][key]) if "intervals" in scores else ""
        return tag("span", f"{scores[key]:.1f}", tag("small", interval))

    return [name, scores["count"], *map(cell, SCORES)]


def _confidence_rows(results: Sequence[Result]) -> Iterable[list[object]]:
    for name, group in breakdown.by_confidence(results).items():
        means = np.mean([(result[1].confidence, breakdown.words_right(result)) for result in group], axis=0)
        yield [name, len(group), *(f"{mean:.0%}" for mean in means)]


def _clip(result: Result, symbols_column: str | None) -> Html:
    clip, translation = result
    facts = [
        clip.signer,
        f"confidence {translation.confidence:.0%}",
        translation.doubt and f"unsure: {translation.doubt}",
    ]
    parts = [tag("h3", clip.id, " ", tag("small", " · ".join(filter(None, facts))))]
    rows: dict[str, list[str]] = {}
    if symbols_column:
        rows["Batch"] = [clip.columns[symbols_column]]
    elif translation.start is not None:
        picture = base64.b64encode(filmstrip(clip)).decode()
        parts.append(tag("img", src=f"data:image/jpeg;base64,{picture}", alt=f"Frames of {clip.id}"))
    rows["Reference"] = _marked(clip.text, translation.text or "")
    rows["Translation"] = [NO_SIGNER]
    if translation.text is not None:
        rows["Translation"] = [
            translation.line.removesuffix(translation.text),
            *_marked(translation.text, clip.text),
        ]
    if translation.alternatives:
        rows["Alternatives"] = [" · ".join(other.text for other in translation.alternatives)]
    cells = (cell for name, row in rows.items() for cell in (tag("dt", name), tag("dd", *row, dir="auto")))
    return tag("article", *parts, tag("dl", *cells))


def _marked(text: str, other: str) -> list[str]:
    """`text`, with marks on the words that `other` lacks; or on characters, where spaces part no words."""
    space = " " if " " in text + other and not lacks_spaces([text, other]) else ""
    own, others = (one.split() if space else list(one) for one in (text, other))
    parts = []
    for edit in Levenshtein.opcodes(own, others):
        if run := space.join(own[edit.src_start : edit.src_end]):
            parts += [run if edit.tag == "equal" else tag("mark", run), space]
    return parts[:-1]
