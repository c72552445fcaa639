"""Cues from SRT, WebVTT and ELAN files."""

import html
import re
from pathlib import Path

from signtok.core import limits
from signtok.core.cue import Cue
from signtok.core.errors import SigntokError, raise_all
from signtok.core.files import read_text
from signtok.core.timing import parse_time
from signtok.subtitles.read_elan import ElanFile

SUFFIXES = (".eaf", ".srt", ".vtt")

_TIMES = re.compile(r"(-?\d+:[\d:.,]+)\s*-->\s*(\S+).*")
_BROKEN_TIMES = re.compile(
    r".{0,20}\d:\d\d.{0,10}-->|.{0,20}-->\s*\d+:\d\d|\d+:\d\d:\d\d[.,]\d+\D{1,5}\d+:\d\d"
)
_SRT_NEXT_NUMBER = re.compile(r"\n\d+\Z|\n\n\d+\n\Z")
_VTT_NEXT_NAME = re.compile(r"\n\n.+\Z")
_VTT_ASIDE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
_VTT_MARKUP = re.compile(r"<rt>[^<>]*</rt>|</?[a-zA-Z\d][^<>]*>")
# SRT has no escapes, so anything but its few tags is the user's text.
_SRT_MARKUP = re.compile(r"</?(?:[ibus]|font(?:\s[^<>]*)?)>|\{\\[^{}]*\}", re.IGNORECASE)


def read_cues(path: Path, tier: str | None = None) -> list[Cue]:
    """In order of time, with plain text on one line. Empty cues are kept: they still mark a segment.

    `tier` is for ELAN files, and needed where several tiers hold annotations.
    """
    if not path.is_file() or path.suffix.lower() not in SUFFIXES:
        raise SigntokError(f"There is no ELAN, SRT or VTT file at {path}. Correct the path.")
    if path.suffix.lower() == ".eaf":
        document = ElanFile(path)
        return document.cues(document.choose_tier(tier), document.links[0].origin if document.links else 0.0)
    return _read_subtitles(path)


def _read_subtitles(path: Path) -> list[Cue]:
    # Not by pysubs2, which takes VTT's notes and cue names, and lines with mistyped times, for text.
    limits.check_bytes(path, limits.ANNOTATION_BYTES, "Split it, with its video.")
    lines = [line.strip() for line in re.split(r"\r*\n|\r", read_text(path))]
    is_vtt = path.suffix.lower() == ".vtt" or lines[0].startswith("WEBVTT")
    starts = [at for at, line in enumerate(lines) if _TIMES.fullmatch(line) or _BROKEN_TIMES.match(line)]
    if not starts:
        raise SigntokError(f"{path} holds no cues. Each needs a line such as 00:00:01,500 --> 00:00:03,000.")
    cues, problems = [], []
    for at, following in zip(starts, [*starts[1:], None], strict=True):
        body = "\n".join(["", *lines[at + 1 : following]])
        if following:
            body = (_VTT_NEXT_NAME if is_vtt else _SRT_NEXT_NUMBER).sub("", body)
        try:
            cues.append(Cue(*_times(lines[at]), _plain_text(body, is_vtt)))
        except SigntokError as error:
            problems.append(f"{path}, line {at + 1}: {error}")
    raise_all(problems)
    return sorted(cues)


def _times(line: str) -> tuple[float, float]:
    match = _TIMES.fullmatch(line)
    if not match or ":" not in match[2]:
        raise SigntokError(
            f"'{line[:60]}' is not a cue's times. Write them as 00:00:01,500 --> 00:00:03,000."
        )
    start, end = (round(parse_time(time), 6) for time in match.groups())
    if end <= start:
        raise SigntokError("the cue's end is not after its start. Correct the times.")
    return start, end


def _plain_text(text: str, is_vtt: bool) -> str:
    if is_vtt:
        first, *others = re.split(r"\n\n+", text)
        text = " ".join([first, *(block for block in others if not _VTT_ASIDE.match(block))])
    return " ".join(
        (html.unescape(_VTT_MARKUP.sub("", text)) if is_vtt else _SRT_MARKUP.sub("", text)).split()
    )
