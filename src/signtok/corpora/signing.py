"""Finding each clip's video or keypoints by name, for corpora whose annotations give no usable paths."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from signtok.core import Clip, SigntokError
from signtok.corpora.disk import KINDS, PICKLES, SIGNING, Kind, is_signing, kind_of
from signtok.corpora.header import tidy

BY_GLOSSES = "To translate from the glosses instead, add --set tokenizer.column=gloss."


class ClipRef(NamedTuple):
    clip: Clip
    name: str  # Of the clip's own file, with the folders that usually hold it: "dev/clip-1".
    recording: str | None = None  # Of the uncut file that the clip's times refer to. It is preferred.


def make_clip(
    origin: str, split: str | None, start: float | None = None, end: float | None = None, /, **cells: str
) -> Clip:
    """A clip from its id, text, and any signer and gloss."""
    columns = {name: tidy(cell) for name, cell in cells.items()}
    return Clip(
        id=columns["id"],
        text=columns["text"],
        split=split,
        signer=columns.get("signer") or None,
        start=start,
        end=end,
        columns=columns,
        origin=origin,
    )


class FileIndex:
    """Files of signing, by name."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.by_stem = defaultdict(list)
        for file in files:
            if is_signing(file):
                self.by_stem[_parts(file.name)[-1]].append(file)

    def find(self, name: str, min_parts: int = 1) -> dict[Kind, list[Path]]:
        """For each kind, the files whose paths end most like `name`."""
        parts, matches = _parts(name), dict[Kind, dict[int, list[Path]]]()
        if parts[-1] not in self.by_stem:  # AUTSL's files end in _color, and OpenASL's have % for a colon.
            spellings = [*(parts[-1] + end for end in ("_color", "_rgb")), parts[-1].replace(":", "%")]
            parts[-1] = next((one for one in spellings if one in self.by_stem), parts[-1])
        for file in self.by_stem.get(parts[-1], ()):
            pairs = zip(reversed(parts), reversed(_parts(file.as_posix())), strict=False)
            shared = next((at for at, (ours, theirs) in enumerate(pairs) if ours != theirs), len(parts))
            if shared >= min(min_parts, len(parts)):
                matches.setdefault(kind_of(file), {}).setdefault(shared, []).append(file)
        return {kind: by_shared[max(by_shared)] for kind, by_shared in matches.items()}


def single_match(files: Sequence[Path]) -> Path:
    if len(files) > 1:
        raise SigntokError(
            f"Both {files[0]} and {files[1]} could be one clip's signing. "
            "Say with --media which file or folder to use."
        )
    return files[0]


def attach_signing(
    refs: Sequence[ClipRef], files: Iterable[Path], place: Path, rate: float | None = None, reason: str = ""
) -> list[Clip]:
    """All clips get the kind of signing that most of them have, and the others say what is missing.

    `rate` is for files that state none. `reason` explains a corpus without any signing.
    """
    index, stems = FileIndex(files), Counter(_parts(one.name)[-1] for one in refs)
    # Where train/1 and dev/1 are both needed, neither may match the other's file.
    own = [index.find(one.name, 1 + (stems[_parts(one.name)[-1]] > 1)) for one in refs]
    uncut = [index.find(one.recording) if one.recording else {} for one in refs]
    counts = Counter(kind for pair in zip(own, uncut, strict=True) for kind in pair[0] | pair[1])
    kind = max(KINDS, key=lambda kind: counts[kind])

    clips = []
    for (clip, _, _), cut, whole in zip(refs, own, uncut, strict=True):
        if kind not in whole:
            clip = replace(clip, start=None, end=None)  # A clip is never cut twice.
        if found := whole.get(kind) or cut.get(kind):
            path = single_match(found)
            states_no_rate = path.suffix.lower() == ".npy" or path.is_dir()
            clip = replace(clip.with_file(kind, path), rate=rate if states_no_rate else None)
        clips.append(clip)
    return mark_missing(clips, place, reason)


def mark_missing(clips: Sequence[Clip], place: Path, reason: str = "") -> list[Clip]:
    """A clip without a file still has its text, so it is refused only when its signing is needed."""
    if present := [clip for clip in clips if clip.files]:
        why = (
            f"{place} holds {coverage(clips, present)}. "
            "Add --partial to go on with those, or say with --media where all of them are."
        )
    else:
        why = reason or f"{place} holds no video or keypoints for any of the {len(clips)} clips."
        why += " Say with --media where the videos or keypoints are."
        why += f" {BY_GLOSSES}" if any(clip.columns.get("gloss") for clip in clips) else ""
    # With no file at all, training would take the glosses for the signing, and say nothing.
    kind = next((kind for kind in KINDS if present and getattr(present[0], kind)), "video")
    return [one if one.files else replace(one.with_file(kind, place / one.id), missing=why) for one in clips]


def coverage(clips: Sequence[Clip], present: Sequence[Clip]) -> str:
    """Such as "3 of the 9 clips (train 0 of 6, dev 3 of 3)"."""
    totals, there = (Counter(clip.split for clip in some if clip.split) for some in (clips, present))
    splits = ", ".join(f"{split} {there[split]} of {total}" for split, total in totals.items())
    return f"{len(present)} of the {len(clips)} clips" + (f" ({splits})" if splits else "")


def _parts(name: str) -> list[str]:
    """A path's folders and stem, as any system may spell them."""
    plain = unicodedata.normalize("NFC", name).replace("\\", "/").rstrip("/")
    stem, dot, suffix = plain.rpartition(".")
    return (stem if dot + suffix.lower() in (*SIGNING, *PICKLES) else plain).split("/")
