"""Long recordings with ELAN, SRT or VTT files: each cue is a clip."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from signtok.core import Clip, CorpusSource, Problems, SigntokError
from signtok.core.problems import some_of
from signtok.core.translation import without_marks
from signtok.corpora.disk import kind_of
from signtok.corpora.recordings import Recordings
from signtok.corpora.rows import timed_name
from signtok.corpora.signing import make_clip
from signtok.corpora.splits import SPLITS, split_name
from signtok.subtitles.cue import Cue
from signtok.subtitles.read import ELAN
from signtok.subtitles.read_elan import ElanFile
from signtok.subtitles.read_subtitles import read_subtitles


class _Track(NamedTuple):
    """One signer's cues."""

    path: Path
    recording: Path | None
    cues: dict[int, Cue]
    tier: str = ""  # Only where the file may give several.
    signer: str = ""
    linked: str = ""  # The names of the videos that were looked for.


def segment_clips(paths: Sequence[Path], source: CorpusSource, problems: Problems) -> list[Clip]:
    """Files below a folder named train, dev or test are in that split."""
    root = source.path if source.path.is_dir() else source.path.parent
    noted, clips, owners = Problems(), list[Clip](), dict[Path, Path]()
    for track in _tracks(paths, source, noted):
        if track.recording and (other := owners.setdefault(track.recording, track.path)) != track.path:
            noted.error("", f"Both {other} and {track.path} annotate {track.recording}. Move one elsewhere.")
        else:
            clips += _clips(track, track.path.relative_to(root), noted)
    hint = " With --partial, it is left out." if clips and not source.partial else ""
    problems += [replace(one, message=one.message + hint) if one.level == "error" else one for one in noted]
    return clips


def _tracks(paths: Sequence[Path], source: CorpusSource, problems: Problems) -> Iterator[_Track]:
    recordings = Recordings(source, problems)
    options = [source.tier] if isinstance(source.tier, str) else list(source.tier or ())
    lacking = {option: list[Path]() for option in options}
    document, documents = None, 0
    for path in paths:
        try:
            if path.suffix.lower() != ELAN:
                cues = read_subtitles(path, source.encoding, problems)
                _check_speakers(path, cues.values(), problems)
                yield _Track(path, recordings.same_stem(path), cues)
                continue
            document, documents = ElanFile(path), documents + 1
        except SigntokError as error:
            problems.error("", error)
            continue
        tiers = {} if options else document.tiers_for(None)
        for option in options:
            if not (found := document.tiers_for(option)):
                lacking[option].append(path)
            tiers |= {tier: video or tiers.get(tier, "") for tier, video in found.items()}
        if not tiers:
            problems.error("", document.tier_needed(f"no annotations in a tier '{some_of(options)}'"))
        yield from _tier_tracks(document, tiers, options, recordings, problems)
    for option, files in lacking.items():
        if document and len(files) == documents:
            raise document.tier_needed(f"no annotations in a tier '{option}'")
        if files and len(options) > 1:
            problems.warn(str(source), f"a tier '{option}' has no annotations in {some_of(files)}.")


def _tier_tracks(
    document: ElanFile, tiers: dict[str, str], options: list[str], recordings: Recordings, problems: Problems
) -> Iterator[_Track]:
    # The options decide whether ids name the tier, so that annotating a second signer changes no id.
    normalized = [unicodedata.normalize("NFC", option) for option in options]
    for tier, video in tiers.items():
        with problems.at():
            recording, links = recordings.of_tier(document, tier, video, alone=len(tiers) == 1)
            cues = document.cues(tier, document.origin(tier, recording, links, problems), problems)
            is_sole = all(option in (tier, f"{tier}={video}") for option in normalized)
            linked = " or ".join(link.name for link in links)
            yield _Track(
                document.path, recording, cues, "" if is_sole else tier, document.participants[tier], linked
            )


def _check_speakers(path: Path, cues: Iterable[Cue], problems: Problems) -> None:
    """The DGS Corpus's SRT files hold both signers' sentences, glosses and mouthings, each after A: or B:."""
    cues = [cue for cue in cues if cue.text]
    if len(cues) < 2 or not all(re.match(r"[A-Z]\w{0,2}: ", cue.text) for cue in cues):
        return
    latest_ends = accumulate((cue.end for cue in cues), max)
    if 3 * sum(cue.end <= end for cue, end in zip(cues[1:], latest_ends, strict=False)) >= len(cues):
        raise SigntokError(
            f"{path} mixes signers, or sentences and glosses: its labelled cues lie within each other. "
            "Read the ELAN file with --tier instead, and move this file elsewhere."
        )
    problems.warn(
        str(path),
        f"each cue starts with a label, as in '{cues[0].text[:40]}', which is read as part of the text.",
    )


def _clips(track: _Track, name: Path, problems: Problems) -> list[Clip]:
    path, recording, cues, tier, signer, linked = track
    split = next((split for split in map(split_name, name.parent.parts) if split in SPLITS), None)
    stem = name.with_suffix("").as_posix() + (f"/{tier}" if tier else "")
    kind = kind_of(recording) if recording else "video"
    why = (
        f"The video of {path} was not found. "
        f"Put it beside that file, {f'as {linked}' if linked else 'with the same name'}, or give --media."
    )
    clips, empty, of_tier = [], [], f" of '{tier}'" if tier else ""
    for number, (start, end, text) in cues.items():
        if not without_marks(text):
            empty.append(start)
            continue
        origin, own_name = f"{path}, cue {number}{of_tier}", timed_name(stem, start, end)
        clip = make_clip(origin, split, start, end, id=own_name, text=text, signer=signer)
        clips.append(replace(clip.with_file(kind, recording or path), missing="" if recording else why))
    if empty:
        problems.warn(
            str(path),
            f"{len(empty)} cues{of_tier} have no text and are left out, the first at {empty[0]:g} s.",
        )
    return clips
