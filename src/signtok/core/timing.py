"""Time ranges within a recording."""

from pathlib import Path

from signtok.core.errors import SigntokError
from signtok.core.limits import MAX_CLIP_SECONDS, MAX_FPS, MIN_FPS
from signtok.core.records import Clip

END_TOLERANCE = 0.5  # Seconds; annotators often round the last time up.


def check_range(clip: Clip, path: Path | None, seconds: float) -> None:
    if (clip.start or 0) >= seconds or (clip.end or 0) > seconds + END_TOLERANCE:
        raise SigntokError(
            f"{path} lasts {seconds:.2f} s, but the clip runs to {clip.end or clip.start or 0:g} s. "
            "Correct 'start' and 'end', which are in seconds."
        )


def check_length(path: Path | None, seconds: float) -> None:
    if seconds > MAX_CLIP_SECONDS:
        raise SigntokError(
            f"{path} runs for {seconds:.0f} s, but a clip may last at most {MAX_CLIP_SECONDS:.0f} s. "
            "Give each sentence's start and end."
        )


def parse_time(text: str) -> float:
    """Seconds from 62.5, 62,5, 01:02.5 or 00:01:02,500."""
    try:
        fields = [float(field) for field in text.replace(",", ".").split(":")]
    except ValueError:
        fields = []
    if not 1 <= len(fields) <= 3 or text.startswith("-") or not all(0 <= field < 1e9 for field in fields):
        raise SigntokError(f"'{text}' is not a time. Write seconds (62.5) or 00:01:02.5, or leave it empty.")
    return sum(field * 60**power for power, field in enumerate(reversed(fields)))


def parse_range(start: str, end: str, ordered: bool = True) -> tuple[float | None, float | None]:
    """An empty text is an open end."""
    first, last = (parse_time(text) if text else None for text in (start, end))
    if ordered:
        check_order(first, last)
    return first, last


def check_order(start: float | None, end: float | None) -> None:
    if end is not None and end <= (start or 0):
        raise SigntokError(f"'end' ({end:g}) is not after 'start' ({start or 0:g}). Correct the times.")


def checked_rate(rate: float | None) -> float | None:
    if rate is not None and not MIN_FPS <= rate <= MAX_FPS:
        raise SigntokError(f"--rate is {rate:g}. Give frames a second, from {MIN_FPS} to {MAX_FPS}.")
    return rate
