"""The videos that an ELAN file links, and which of them a given file is."""

import re
import unicodedata
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote


class Link(NamedTuple):
    """Its addresses are only ever taken for paths on this machine."""

    name: str  # Of the file.
    addresses: tuple[PurePosixPath, ...]  # The likeliest first.
    origin: float  # The second of the video at which the annotations' clock starts.

    @classmethod
    def of(cls, absolute: str, relative: str, origin: float) -> Link:
        # Some programs escape a space as %20 and others do not, so "%20" may also be part of a name.
        near, far = (
            [_path(spelling) for spelling in (url, unquote(url)) if url] for url in (relative, absolute)
        )
        name = _path(unquote(absolute or relative)).name
        # A file that was copied from another session can keep that session's name in its relative address.
        if near and far and not {_stem(one.name) for one in near} & {_stem(one.name) for one in far}:
            near = [*far, near[-1].parent / name, *near]
        return cls(name, tuple(dict.fromkeys(near + far)), origin)

    def has_name_of(self, file: Path) -> bool:
        """Whether the file has the video's own name, as against that of a stale address."""
        return _stem(unquote(file.name)) in (_stem(self.name), _stem(unquote(self.name)))


def links_of(file: Path, links: Sequence[Link], folder: Path) -> list[Link]:
    """The links that are most like `file`, which may be a converted copy. `folder` is the ELAN file's."""

    def likeness(address: PurePosixPath) -> tuple[bool, bool, int]:
        if _stem(address.name) not in (_stem(file.name), _stem(_stem(file.name))):  # As in talk.mp4.pose.
            return False, False, 0
        pairs = zip((folder / address).parents, file.absolute().parents, strict=False)
        shared = next((at for at, (ours, theirs) in enumerate(pairs) if ours.name != theirs.name), 99)
        return True, _plain(address.name) in (_plain(file.name), _stem(file.name)), shared

    folder = folder.absolute()
    scores = [max(map(likeness, link.addresses)) for link in links]
    return [link for link, score in zip(links, scores, strict=True) if score[0] and score == max(scores)]


def links_like(pattern: str, links: Sequence[Link]) -> list[Link]:
    """The pattern is for the end of an address, with or without the suffix."""
    pattern = "*/" + _plain(pattern).replace("\\", "/")
    return [
        link
        for link in links
        if any(
            is_like(_plain(f"/{one.parent}/{name}"), pattern)
            for one in link.addresses
            for name in (one.name, one.stem)
        )
    ]


def is_like(name: str, pattern: str) -> bool:
    """Only * and ? stand for other characters: brackets are common in names."""
    return fnmatchcase(name, pattern.replace("[", "[[]"))


def _path(url: str) -> PurePosixPath:
    return PurePosixPath(re.sub(r"^file:/*(?=/|[a-zA-Z]:|\.)", "", url.replace("\\", "/")))


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _stem(name: str) -> str:
    return PurePosixPath(_plain(name)).stem
