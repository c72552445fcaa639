"""Translations as an ELAN file that is linked to their video."""

import mimetypes
import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from pympi import Eaf

from signtok.core.translation import Translation
from signtok.subtitles.write import one_line

TIER = "translation"


def elan_document(translations: Iterable[Translation], video: Path | None, folder: Path | None) -> str:
    """`folder` is where the file will lie. Without one, it is to lie beside a video of unknown place."""
    document = Eaf(author="signtok")
    document.remove_tier("default")
    if video:
        address, relative = video.absolute().as_uri() if folder else quote(video.name), None
        with suppress(ValueError):  # On Windows, no relative path leads to another drive.
            relative = "./" + (Path(os.path.relpath(video, folder)).as_posix() if folder else video.name)
        document.add_linked_file(address, relative, mimetypes.guess_type(video)[0] or "video/*")
    # A tier's annotations must not overlap, but cues from a subtitle file may.
    ends: list[int] = []
    for one in translations:
        start, end = (round(1000 * (time or 0)) for time in (one.start, one.end))
        free = next((number for number, last in enumerate(ends) if last <= start), len(ends))
        tier = f"{TIER} {free + 1}" if free else TIER
        if free == len(ends):
            document.add_tier(tier)
        ends[free : free + 1] = [max(end, start + 1)]
        document.add_annotation(tier, start, ends[free], one_line(one.line))
    with tempfile.TemporaryDirectory() as scratch:  # pympi writes only to a named file.
        document.to_file(str(path := Path(scratch, "document.eaf")))
        return path.read_text(encoding="utf-8")
