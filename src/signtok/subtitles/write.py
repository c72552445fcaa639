"""Translations as timed text. Whatever a sentence holds, it stays text."""

import csv
import html
import io
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from signtok.core.translation import Piece, Translation, without_marks

TimedFormat = Literal["srt", "vtt", "eaf"]
Format = Literal["text", TimedFormat]

JOINER = "\u2060"  # Invisible, and of no width.
# SRT has no escapes. Players act on <tags>, {overrides}, \N and &entities;, and parsers on an arrow.
_SRT_SYNTAX = re.compile(r"[<{\\]|&(?=#?\w+;)|-(?=>)")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def one_line(text: str) -> str:
    return " ".join(_CONTROLS.sub(" ", text).split())


def clock(seconds: float, point: str = ".") -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02}{point}{milliseconds % 1000:03}"


def as_cell(text: str) -> str:
    """After a space, a spreadsheet sees no formula. signtok's own reader drops the space again."""
    return f" {text}" if text.startswith(("=", "+", "-", "@")) else text


def text_lines(translations: Iterable[Translation], named: bool) -> Iterator[str]:
    for one in translations:
        cells = [_CONTROLS.sub(" ", one.input)] * named
        if isinstance(one, Piece):
            cells += [clock(one.start or 0), clock(one.end or 0)]
        cells.append(one_line(one.line))
        yield ("\t".join(map(as_cell, cells)) if len(cells) > 1 else cells[0]) + "\n"


def srt_lines(translations: Iterable[Translation]) -> Iterator[str]:
    return _cues(translations, ",", lambda text: _SRT_SYNTAX.sub(lambda found: found[0] + JOINER, text))


def vtt_lines(translations: Iterable[Translation]) -> Iterator[str]:
    yield "WEBVTT\n\n"
    yield from _cues(translations, ".", lambda text: html.escape(text, quote=False))


def is_label(translation: Translation) -> bool:
    """Whether a model may learn from it. A line with a mark is a guess, whoever put the mark there."""
    line = one_line(translation.line)
    return any(letter.isprintable() and letter != " " for letter in line) and without_marks(line) == line


def corpus_rows(translations: Iterable[Translation]) -> str:
    """A table of the labels, for the folder that holds the video. The byte-order mark is for Excel."""
    table, labels = io.StringIO(), filter(is_label, translations)
    rows = [(as_cell(one.input), one.start, one.end, as_cell(one_line(one.line))) for one in labels]
    csv.writer(table, quoting=csv.QUOTE_NONNUMERIC).writerows([("video", "start", "end", "text"), *rows])
    return "\ufeff" + table.getvalue()


def _cues(translations: Iterable[Translation], point: str, escape: Callable[[str], str]) -> Iterator[str]:
    for number, one in enumerate(translations, 1):
        times = " --> ".join(clock(time or 0, point) for time in (one.start, one.end))
        yield f"{number}\n{times}\n{escape(one_line(one.line))}\n\n"
