"""The recording that a subtitle file, or a tier of an ELAN file, annotates."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from signtok.core import CorpusSource, Problems, SigntokError, log
from signtok.corpora.disk import KINDS, locate, walk
from signtok.corpora.signing import FileIndex, single_match
from signtok.subtitles.cameras import cameras_of, has_several_signers, shows_another
from signtok.subtitles.links import Link, links_of
from signtok.subtitles.read_elan import ElanFile, tier_options


class Recordings:
    """They are at --media if it is given, else near the annotations."""

    def __init__(self, source: CorpusSource, problems: Problems) -> None:
        self.media, self.problems, folder = source.media, problems, source.media or source.path
        self.index = FileIndex(walk(folder) if folder.is_dir() else walk(folder.parent, max_depth=0))
        # --media may be one recording: a file, or a folder of frames, which holds no other recordings.
        is_one = not (source.path.is_dir() or (folder.is_dir() and self.index.by_stem))
        self.named = source.media if is_one else None
        self.shown = set[str]()  # Tiers whose pairing the user has seen.

    def same_stem(self, path: Path) -> Path | None:
        """talk.mp4, for talk.srt or talk.en.srt."""
        plain = path.with_suffix("")
        untagged = plain.with_suffix("") if plain.suffix[1:2].isalpha() else plain
        return self.named or self._find(plain) or self._find(untagged)

    def of_tier(
        self, document: ElanFile, tier: str, video: str, alone: bool
    ) -> tuple[Path | None, list[Link]]:
        """With the links that it may be. `video` is from --tier; `alone` says that no other tier is read."""
        links = document.links_for(video)
        if alone and self.named:
            return self.named, links
        cameras = cameras_of(document, tier, links) if len(links) > 1 else []
        links = cameras or links
        found = list(dict.fromkeys(filter(None, (self._linked(document, link) for link in links))))
        is_dialogue = not alone or (len(document.links) > 1 and has_several_signers(document, tier))
        if not (found or cameras or is_dialogue):
            found = list(filter(None, [self.same_stem(document.path)]))
        # That only one video of a dialogue is there does not make it this signer's.
        is_paired = cameras or (video and len(links) == 1) or not is_dialogue or (alone and self.media)
        if len(found) > 1 or (found and not is_paired) or not (links or alone):
            raise _unpaired(document, tier, links)
        if found and not (cameras or video) and len(links) == 1 and shows_another(document, tier, links[0]):
            self.problems.warn(
                str(document.path),
                f"tier '{tier}' is read with the only linked video, {links[0].name}, which is named after "
                f"another signer. Link the right one, or give {tier_options(tier, [links[0].name])}.",
            )
        if cameras and found and tier not in self.shown:
            log.info("Going by their names, tier '%s' belongs to videos such as %s", tier, found[0].name)
            self.shown.add(tier)
        return (found[0] if found else None), links

    def _linked(self, document: ElanFile, link: Link) -> Path | None:
        folder = document.path.parent
        if self.named:
            return self.named if link in links_of(self.named, document.links, folder) else None
        is_shared = sum(other.name == link.name for other in document.links) > 1
        found = next(filter(None, (self._at(folder, one, 1 + is_shared) for one in link.addresses)), None)
        if found and not link.has_name_of(found):
            self.problems.warn(
                str(document.path),
                f"{link.name} was not found, so {found} is read, which the same link also names. "
                "Link the right one in ELAN.",
            )
        return found

    def _at(self, folder: Path, address: PurePosixPath, parts: int) -> Path | None:
        """A file that has moved, or a web address, counts only for the last `parts` of its path."""
        local = locate(folder, str(address))
        if not self.media and not local.drive.startswith("\\") and os.path.isfile(local):  # noqa: PTH113
            return local
        return self._find(folder.joinpath(*local.parts[-parts:]), parts)

    def _find(self, beside: Path, min_parts: int = 1) -> Path | None:
        found = self.index.find(beside.as_posix(), min_parts)
        return next((single_match(found[kind]) for kind in KINDS if kind in found), None)


def _unpaired(document: ElanFile, tier: str, links: Sequence[Link]) -> SigntokError:
    if not links:
        return SigntokError(f"{document.path} links no video for tier '{tier}'. Link each signer's in ELAN.")
    names = [link.name for link in links]
    # Where they tell the videos apart, the endings hold for the other sessions too.
    endings = [re.sub("^.*_", "*_", name) for name in names]
    choices = tier_options(tier, endings if len(set(endings)) == len(names) else names)
    return SigntokError(
        f"{document.path} does not show which video has the signer of tier '{tier}'. "
        f"Say it with {choices}, or name one signer's file or folder with --media."
    )
