"""An ELAN file: its tiers as cues, and the recordings that it links."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

from signtok.core import limits
from signtok.core.cue import Cue
from signtok.core.errors import SigntokError, raise_all


class Link(NamedTuple):
    """A recording. Its addresses are only ever taken for paths on this machine."""

    addresses: tuple[str, ...]
    origin: float  # The second of the recording at which the annotations' clock starts.


class ElanFile:
    # Not by pympi, which fails on references to a time-aligned child tier, and on files without a schema.

    def __init__(self, path: Path) -> None:
        limits.check_bytes(path, limits.ANNOTATION_BYTES, "Save a copy with only the tier that is needed.")
        try:
            root = ElementTree.fromstring(path.read_bytes())
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise SigntokError(f"{path} is not an ELAN file ({error}). Save it again from ELAN.") from error
        self.path = path
        self.slots = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in root.iter("TIME_SLOT")}
        self.annotations = {one.get("ANNOTATION_ID"): one for one in root.iterfind("TIER/ANNOTATION/*")}
        self.tiers = {tier.get("TIER_ID", ""): tier for tier in root.iterfind("TIER[ANNOTATION]")}
        self.links = [
            Link(
                tuple(
                    unquote(media.attrib[key])
                    for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL")
                    if media.get(key)
                ),
                _seconds(media.get("TIME_ORIGIN")) or 0.0,
            )
            for media in root.iterfind("HEADER/MEDIA_DESCRIPTOR")
            if not media.get("MIME_TYPE", "").startswith("audio")
        ]

    def choose_tier(self, asked: str | None) -> str:
        if not self.tiers:
            raise SigntokError(f"{self.path} holds no annotations. Mark the sentences in ELAN.")
        if asked is None and len(self.tiers) == 1:
            return next(iter(self.tiers))
        if asked is not None and asked in self.tiers:
            return asked
        listed = ", ".join(f"'{name}' ({len(tier)})" for name, tier in self.tiers.items())
        fault = "several tiers" if asked is None else f"no annotations in a tier '{asked}'"
        raise SigntokError(f"{self.path} has {fault}. Name the one with the sentences by --tier: {listed}.")

    def participant(self, tier: str) -> str | None:
        return self.tiers[tier].get("PARTICIPANT") or None

    def cues(self, tier: str, origin: float) -> list[Cue]:
        """Annotations that subdivide one parent have only its times, and become one cue."""
        words, problems = defaultdict[tuple[float, float], list[str]](list), []
        for annotation in self.tiers[tier].iterfind("ANNOTATION/*"):
            aligned, text = self._aligned(annotation), annotation.findtext("ANNOTATION_VALUE") or ""
            start, end = (_seconds(self.slots.get(aligned.get(f"TIME_SLOT_REF{n}", ""))) for n in (1, 2))
            if start is None or end is None or not 0 <= start + origin < end + origin:
                problems.append(
                    f"{self.path}, tier '{tier}': '{text[:40]}' ({annotation.get('ANNOTATION_ID')}) "
                    "has no start and end of its own. Align it in ELAN, or name another --tier."
                )
            else:
                words[round(start + origin, 3), round(end + origin, 3)] += text.split()
        raise_all(problems)
        return sorted(Cue(*times, " ".join(text)) for times, text in words.items())

    def _aligned(self, annotation: ElementTree.Element) -> ElementTree.Element:
        for _ in range(min(len(self.tiers), 100)):  # A damaged file may refer in a circle.
            annotation = self.annotations.get(annotation.get("ANNOTATION_REF", ""), annotation)
        return annotation


def _seconds(milliseconds: str | None) -> float | None:
    digits = (milliseconds or "").strip()
    return int(digits) / 1000 if digits.removeprefix("-").isdecimal() and len(digits) < 13 else None
