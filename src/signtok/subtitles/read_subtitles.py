"""Cues from SRT and WebVTT files."""

import html
import re
from itertools import islice
from pathlib import Path

from signtok.core import Problems, SigntokError, limits
from signtok.core.text_files import read_text
from signtok.core.timing import parse_time
from signtok.subtitles.cue import Cue
from signtok.subtitles.rolling import Caption, unrolled

MAX_LINES = 1_000_000
MAX_CUES = 250_000
MAX_CUE_LENGTH = 100_000  # Bytes, with any notes after it.
SPLIT_IT = "Split it, with its video."

_TIMES = re.compile(r"(-?\d+:[\d:.,]+)\s*-->\s*(\S+).*")
_BROKEN_TIMES = re.compile(
    r".{0,20}\d:\d\d.{0,10}-->|.{0,20}-->\s*\d+:\d\d|\d+:\d\d:\d\d[.,]\d+\D{1,5}\d+:\d\d"
)
_SRT_NEXT_NUMBER = re.compile(r"\n\d+\Z|\n\n\d+\n\Z")
_VTT_NEXT_NAME = re.compile(r"\n\n.+\Z")
_VTT_ASIDE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
_VTT_MARKUP = re.compile(r"<rt>[^<>]*</rt>|</?[a-zA-Z\d][^<>]*>")
# SRT has no escapes, so anything but its few tags, and VTT's after a conversion, is the user's text.
_SRT_MARKUP = re.compile(
    r"</?(?:[ibus]|c(?:\.[\w.-]+)?|font(?:\s[^<>]*)?)>|<[\d:]+:\d\d\.\d{3}>|\{\\[^{}]*\}", re.IGNORECASE
)


def read_subtitles(path: Path, encoding: str | None, problems: Problems) -> dict[int, Cue]:
    """By their number in the file, and in order of time."""
    cues = {}
    for number, line, start, end, rows in unrolled(_captions(path, encoding, problems)):
        if start < end:
            cues[number] = Cue(start, end, " ".join(rows))
        else:
            problems.error(
                f"{path}, line {line}",
                f"cue {number} ('{' '.join(rows)[:40]}') does not end after its start. Correct the times.",
            )
    return cues


def _captions(path: Path, encoding: str | None, problems: Problems) -> list[Caption]:
    # Not by pysubs2, which takes VTT's notes and cue names, and lines with mistyped times, for text.
    _check_size(path)
    lines = [line.strip() for line in re.split(r"\r{0,3}\n|\r", read_text(path, encoding))]
    is_vtt = path.suffix.lower() == ".vtt" or lines[0].startswith("WEBVTT")
    timed = (at for at, line in enumerate(lines) if _TIMES.fullmatch(line) or _BROKEN_TIMES.match(line))
    if len(starts := list(islice(timed, MAX_CUES + 1))) > MAX_CUES:
        raise limits.exceeded(path, f"{MAX_CUES:,} cues", SPLIT_IT)
    if not starts:
        raise SigntokError(f"{path} holds no cues. Each needs a line such as 00:00:01,500 --> 00:00:03,000.")
    captions = []
    for number, (at, following) in enumerate(zip(starts, [*starts[1:], None], strict=True), 1):
        body = "\n".join(["", *lines[at + 1 : following]])
        if following:
            body = (_VTT_NEXT_NAME if is_vtt else _SRT_NEXT_NUMBER).sub("", body)
        with problems.at(f"{path}, line {at + 1}"):
            captions.append(Caption(number, at + 1, *_times(lines[at]), _rows(body, is_vtt)))
    return sorted(captions, key=lambda caption: (caption.start, caption.end))


def _check_size(path: Path) -> None:
    """On the bytes, because the text and its lines take several times their memory."""
    limits.check_bytes(path, limits.MAX_ANNOTATION_BYTES, SPLIT_IT)
    content = path.read_bytes()
    if max(map(content.count, (b"\n", b"\r"))) > MAX_LINES:
        raise limits.exceeded(path, f"{MAX_LINES:,} lines", SPLIT_IT)
    ends = range(MAX_CUE_LENGTH, len(content), MAX_CUE_LENGTH)
    if any(content.find(b">", end - MAX_CUE_LENGTH, end) < 0 for end in ends):
        raise limits.exceeded(path, f"{MAX_CUE_LENGTH:,} bytes without a cue's -->", "Shorten it.")


def _times(line: str) -> tuple[float, float]:
    match = _TIMES.fullmatch(line)
    if not match or ":" not in match[2]:
        raise SigntokError(
            f"'{line[:60]}' is not a cue's times. Write them as 00:00:01,500 --> 00:00:03,000."
        )
    return round(parse_time(match[1]), 6), round(parse_time(match[2]), 6)


def _rows(text: str, is_vtt: bool) -> tuple[str, ...]:
    if is_vtt:
        first, *others = re.split(r"\n\n+", text)
        text = "\n".join([first, *(block for block in others if not _VTT_ASIDE.match(block))])
    plain = html.unescape(_VTT_MARKUP.sub("", text)) if is_vtt else _SRT_MARKUP.sub("", text)
    return tuple(" ".join(words) for row in plain.split("\n") if (words := row.split()))
