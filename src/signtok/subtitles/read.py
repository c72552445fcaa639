"""One recording's cues, from an SRT, WebVTT or ELAN file."""

from pathlib import Path

from signtok.core import Problems, SigntokError
from signtok.subtitles.cue import Cue
from signtok.subtitles.read_elan import ElanFile
from signtok.subtitles.read_subtitles import read_subtitles

ELAN = ".eaf"
SUBTITLES = (ELAN, ".srt", ".vtt")


def numbered_cues(
    path: Path, tier: str | None, recording: Path | None, problems: Problems, encoding: str | None = None
) -> dict[int, Cue]:
    """The valid cues by their number, in order of time, on the recording's clock. Empty ones are kept."""
    if not path.is_file() or path.suffix.lower() not in SUBTITLES:
        raise SigntokError(f"There is no ELAN, SRT or VTT file at {path}. Correct the path.")
    if path.suffix.lower() != ELAN:
        return read_subtitles(path, encoding, problems)
    document = ElanFile(path)
    if len(tiers := document.tiers_for(tier)) != 1:
        raise document.tier_needed(
            f"several tiers like '{tier}'" if tiers else f"no annotations in a tier '{tier}'"
        )
    ((tier, video),) = tiers.items()
    origin = document.origin(tier, recording, document.links_for(video), problems)
    return document.cues(tier, origin, problems)
