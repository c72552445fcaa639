"""A model's scores on the clips of a corpus that it has not seen."""

from pathlib import Path
from typing import Any

from signtok.core import Clip, CorpusLike, SigntokError, check_outputs, log
from signtok.core.tokens import Tokens
from signtok.core.translation import Translation
from signtok.corpora.corpus import corpus_files, read_corpus
from signtok.corpora.seen import (
    clips_to_score,
    copied_from_training,
    is_leak,
    require_unseen,
    with_saved_splits,
)
from signtok.corpora.splits import CROSS_VALIDATION, split_name
from signtok.metrics.scores import check_convention, quick_score, score_texts, score_values
from signtok.model.confidence import Verdict
from signtok.model.model import Pipeline, translation_of
from signtok.tokenizers.footage import footage_in, tokens_key
from signtok.tokenizers.runner import tokenize_clips


def evaluate(
    model: Pipeline, corpus: CorpusLike, split: str, convention: str, report: Path | None, overwrite: bool
) -> dict[str, Any]:
    check_convention(convention)
    if report and (report.suffix.lower() not in (".html", ".htm") or report.is_dir()):
        raise SigntokError(
            f"The report is a web page, so {report} cannot hold it. Name a file such as report.html."
        )
    every = read_corpus(corpus)
    check_outputs([report] if report else [], corpus_files(corpus, every), overwrite)
    split = split_name(split)
    if _means_cross_validation(model, every, split):
        split = CROSS_VALIDATION
        clips, tokens, translations, seen_count = _cross_validated(model, every, corpus)
    else:
        clips, tokens, seen_count = _unseen(model, every, split, corpus)
        translations = model.translate_tokens(clips, tokens)
    if empty := [one.input for one in translations if one.text is None]:
        log.warning("%d clips show no signer and count as wrong, such as '%s'.", len(empty), empty[0])
    results = list(zip(clips, translations, strict=True))
    references, settings = [clip.text for clip in clips], model.config.settings
    blind = score_values([model.config.blind_guess] * len(clips), references, convention)
    scores = score_texts([one.text or "" for one in translations], references, convention) | {
        "split": split,
        "seen_in_training": seen_count,
        "no_signer": len(empty),
        "blind": {"text": model.config.blind_guess, **blind},
        "translations": [
            {"id": clip.id, "hypothesis": one.text or "", "reference": clip.text} for clip, one in results
        ],
    }
    glosses = [clip.columns.get(settings.tokenizers[0].column.lower(), "") for clip in clips]
    if settings.tokenizers[0].kind == "glosses" and all(glosses):
        scores["gloss_wer"] = quick_score("gloss_wer", [" ".join(one.values) for one in tokens], glosses)
    if report:
        from signtok.evaluation.report import write_report  # Translating should not wait for this import.

        title = f"{Path(str(corpus)).name}, {split}"
        write_report(report, title, scores, results, settings, convention, overwrite)
    return scores


def _means_cross_validation(model: Pipeline, every: list[Clip], split: str) -> bool:
    """Whether it is asked for, or stands in for a split that has no clip of its own."""
    if split == CROSS_VALIDATION or not model.config.cross_validation:
        return split == CROSS_VALIDATION
    if every[0].split:
        return split in ("dev", "test") and all(clip.split != split for clip in every)
    return split in ("dev", "test", "all") and all(model.seen_in(clip) == "train" for clip in every)


def _cross_validated(
    model: Pipeline, every: list[Clip], corpus: CorpusLike
) -> tuple[list[Clip], list[Tokens], list[Translation], int]:
    """As training read each clip while it was left out. The last is how many it could not leave out."""
    trained = [clip for clip in every if clip.split in (None, "train") and model.seen_in(clip) == "train"]
    clips, tokens, translations = [], [], []
    for clip, own in zip(trained, tokenize_clips(model.tokenizer, trained), strict=True):
        if (key := tokens_key(own)) in model.config.cross_validation:
            read = model.config.cross_validation[key]
            clips.append(clip)
            tokens.append(own)
            translations.append(translation_of(clip, own, Verdict(*read, (), ()) if read else None))
    if not clips:
        raise SigntokError(
            f"This model has no cross-validation of {corpus}. Name the corpus that it was trained on, or "
            "another --split."
        )
    return clips, tokens, translations, len(trained) - len(clips)


def _unseen(
    model: Pipeline, every: list[Clip], split: str, corpus: CorpusLike
) -> tuple[list[Clip], list[Tokens], int]:
    """The clips that may be scored, their tokens, and how many are left out."""
    seen, known = model.seen, dict[str, str | None]()

    def seen_in(clip: Clip) -> str | None:
        if clip.id not in known:
            known[clip.id] = model.seen_in(clip)
        return known[clip.id]

    chosen = clips_to_score(every, split, corpus, seen_in)
    # Where a model does not know all that it saw, the corpus's own training clips stand in.
    copies = set() if seen.is_complete else copied_from_training(with_saved_splits(every, seen_in))
    clips = [clip for clip in chosen if not is_leak(seen_in(clip), split) and clip.id not in copies]
    if not seen.is_complete and not every[0].split and any(seen_in(clip) is None for clip in clips):
        log.warning(
            "This model, or one that it came from, is of format 1 and knows its clips at most by their "
            "ids. If it was trained on any of these clips, the scores are too good."
        )
    pairs = zip(clips, tokenize_clips(model.tokenizer, clips), strict=True)
    kept = [pair for pair in pairs if not is_leak(seen.split_of(pair[0].id, footage_in(pair[1])), split)]
    require_unseen(len(kept), len(chosen), corpus, split)
    return [clip for clip, _ in kept], [tokens for _, tokens in kept], len(chosen) - len(kept)
