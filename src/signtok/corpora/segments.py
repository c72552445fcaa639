"""Long recordings with ELAN, SRT or VTT files: each cue is a clip."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from signtok.core.cue import Cue
from signtok.core.errors import SigntokError
from signtok.core.problems import Problems
from signtok.core.records import Clip
from signtok.core.source import CorpusSource
from signtok.core.translation import without_marks
from signtok.corpora.disk import KINDS, kind_of, locate, walk
from signtok.corpora.rows import timed_name
from signtok.corpora.signing import Index, annotated, only
from signtok.corpora.splits import SPLITS, split_name
from signtok.subtitles.read import read_cues
from signtok.subtitles.read_elan import ElanFile, Link


def segment_clips(paths: Sequence[Path], source: CorpusSource, problems: Problems) -> list[Clip]:
    """Files below a folder named train, dev or test are in that split."""
    root = source.path if source.path.is_dir() else source.path.parent
    finder, clips, owners = _Finder(source), [], dict[Path, Path]()
    tier = source.tier if isinstance(source.tier, str | None) else source.tier[0]
    for path in paths:
        with problems.at():
            recording, cues, signer = _read(path, tier, finder)
            if recording and (other := owners.setdefault(recording, path)) != path:
                raise SigntokError(f"Both {other} and {path} annotate {recording}. Move one elsewhere.")
            if empty := [cue for cue in cues if not without_marks(cue.text)]:
                problems.warn(
                    str(path),
                    f"{len(empty)} cues have no text and are left out, the first at {empty[0].start:g} s.",
                )
            clips += _clips(path, path.relative_to(root), recording, cues, signer)
    return clips


def _clips(path: Path, name: Path, recording: Path | None, cues: Sequence[Cue], signer: str) -> list[Clip]:
    split = next((split for split in map(split_name, name.parent.parts) if split in SPLITS), None)
    kind = kind_of(recording) if recording else "video"
    why = f"The video of {path} was not found. Put it beside that file, with the same name, or give --media."
    clips = []
    for number, (start, end, text) in enumerate(cues, 1):
        if without_marks(text):
            own_name = timed_name(name.with_suffix("").as_posix(), start, end)
            clip = annotated(
                f"{path}, cue {number}", split, start, end, id=own_name, text=text, signer=signer
            )
            clips.append(replace(clip.with_file(kind, recording or path), missing="" if recording else why))
    return clips


def _read(path: Path, tier: str | None, finder: "_Finder") -> tuple[Path | None, list[Cue], str]:
    if path.suffix.lower() != ".eaf":
        return finder.namesake(path), read_cues(path), ""
    document = ElanFile(path)
    tier = document.choose_tier(tier)
    origins = {found: link.origin for link in document.links if (found := finder.linked(path, link))}
    # Which camera shows this tier's signer is not in the file.
    recording = only(list(origins)) if origins else finder.namesake(path)
    first_origin = document.links[0].origin if document.links else 0.0
    origin = origins.get(recording, first_origin) if recording else first_origin
    return recording, document.cues(tier, origin), document.participant(tier) or ""


class _Finder:
    """Recordings: at --media if it is given, else near the annotations."""

    def __init__(self, source: CorpusSource) -> None:
        self.media, folder = source.media, source.media or source.path
        self.named = (
            source.media if source.media and not source.path.is_dir() and _is_one(source.media) else None
        )
        self.index = Index(walk(folder) if folder.is_dir() else walk(folder.parent, deepest=0))

    def linked(self, path: Path, link: Link) -> Path | None:
        """A web address counts only for its file name."""
        for address in link.addresses:
            if self.named:
                if locate(path.parent, address).stem == self.named.stem:
                    return self.named
                continue
            local = locate(path.parent, re.sub("^file:/*(?=/|[a-zA-Z]:|\\.)", "", address))
            if not self.media and not local.drive.startswith("\\") and os.path.isfile(local):  # noqa: PTH113
                return local
            if found := self._find(path.parent / local.name):
                return found
        return None

    def namesake(self, path: Path) -> Path | None:
        """talk.mp4, for talk.srt or talk.en.srt."""
        plain = path.with_suffix("")
        untagged = plain.with_suffix("") if plain.suffix[1:2].isalpha() else plain
        return self.named or self._find(plain) or self._find(untagged)

    def _find(self, beside: Path) -> Path | None:
        found = self.index.find(beside.as_posix())
        return next((only(found[kind]) for kind in KINDS if kind in found), None)


def _is_one(media: Path) -> bool:
    """A recording, as against a folder of them."""
    return not media.is_dir() or not Index(walk(media)).by_stem
