"""Translating inputs of any length, sentence by sentence."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from signtok.core import Clip, Problems, SigntokError, log
from signtok.core.messages import duration_text
from signtok.core.translation import Piece, Translation
from signtok.model.model import Pipeline
from signtok.parallel.workers import core_count, map_clips
from signtok.runtime.weights import fetch_weights
from signtok.segmentation.long_input import Recording
from signtok.segmentation.sentences import sentences
from signtok.store import Store
from signtok.tokenizers.runner import tokenize_clips
from signtok.tokenizers.work import check_clip

CUES_A_CORE = 4  # Translated together, before any of their lines appear.


@dataclass(frozen=True)
class Transcript:
    """One input's translations. They are made while they are read, and can be read once."""

    clip: Clip
    translations: Iterable[Translation]
    seconds: float | None = None


def whole_transcripts(model: Pipeline, clips: Sequence[Clip]) -> list[Transcript]:
    return [Transcript(clip, [one]) for clip, one in zip(clips, model.translate_clips(clips), strict=True)]


def transcripts_by_pauses(model: Pipeline, clips: Sequence[Clip], pause: float | None) -> list[Transcript]:
    """All inputs are checked before any is translated."""
    if pause is not None and not 0.1 <= pause < math.inf:
        raise SigntokError(f"--pause is {pause:g}. Give the shortest pause between sentences: 0.1 s or more.")
    recordings = map_clips(lambda clip: Recording.open(clip, model, Store()), clips)
    short = [one.clip for one in recordings if one.is_short]
    tokenize_clips(model.tokenizer, short, warn=False)  # On all cores. Each warns beside its lines.
    return [Transcript(one.clip, _by_pauses(model, one, pause), one.seconds) for one in recordings]


def transcript_by_cues(model: Pipeline, clip: Clip, path: Path, tier: str | None) -> Transcript:
    """One translation for each cue of a subtitle or ELAN file that lies within the clip's times."""
    from signtok.subtitles.read import numbered_cues

    problems = Problems()
    cues = numbered_cues(path, tier, clip.files[0], problems, "latin-1")  # Any bytes do: the text is ignored.
    if not cues:
        problems.report()
    for problem in problems:  # A cue without a stretch of time need not stop the others.
        log.warning("%s%s", problem, " It is not translated." if problem.level == "error" else "")
    pieces = [
        replace(clip, start=cue.start, end=cue.end, origin=f"{path}, cue {number}")
        for number, cue in cues.items()
        if (clip.start or 0) <= cue.start and cue.end <= (clip.end or math.inf)
    ]
    if not pieces:
        raise SigntokError(f"No cue of {path} lies between --start and --end. Widen them.")
    # A bad file is one fault, not one for each cue.
    check_clip(model.tokenizer, replace(clip, start=None, end=0.01))
    map_clips(partial(check_clip, model.tokenizer), pieces)
    size = CUES_A_CORE * core_count()
    batches = (model.translate_clips(pieces[at : at + size]) for at in range(0, len(pieces), size))
    translations = (Piece(**vars(one)) for batch in batches for one in batch)
    return Transcript(clip, translations, (pieces[-1].end or 0) - (clip.start or 0))


def _by_pauses(model: Pipeline, recording: Recording, pause: float | None) -> Iterator[Translation]:
    clip, translation = recording.clip, None
    if not recording.is_short:
        log.info("Cutting %s (%s) at its pauses", clip.id, duration_text(recording.seconds))
        if clip.video:
            fetch_weights()
    for utterance, translation in sentences(model, recording, pause):
        yield translation if utterance.clip is clip else Piece(**vars(translation))
    if recording.warning:
        log.warning("%s", recording.warning)
    if translation is None:
        start = clip.start or 0.0
        end = round(start + recording.seconds, 3)
        yield Translation(input=clip.id, start=start, end=end, text=None, confidence=0.0, unsure=True)
