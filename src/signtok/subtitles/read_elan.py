"""An ELAN file: its tiers as cues, and the videos that it links."""

import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from signtok.core import Problems, SigntokError, limits
from signtok.core.problems import some_of
from signtok.subtitles.cue import Cue
from signtok.subtitles.links import Link, is_like, links_like, links_of
from signtok.subtitles.read_xml import read_xml

MAX_LINKS = 100
MAX_TIERS = 5000


class ElanFile:
    # Not by pympi, which fails on references to a time-aligned child tier, and on files without a schema.

    def __init__(self, path: Path) -> None:
        limits.check_bytes(
            path, limits.MAX_ANNOTATION_BYTES, "Save a copy with only the tier that is needed."
        )
        root = read_xml(path, "Save it again from ELAN.")
        tiers, media = root.findall("TIER"), root.findall("HEADER/MEDIA_DESCRIPTOR")
        if len(tiers) > MAX_TIERS or len(media) > MAX_LINKS:
            limit = f"{MAX_TIERS:,} tiers and {MAX_LINKS} linked files"
            raise limits.exceeded(path, limit, "Save a copy with only those that are needed.")
        self.path = path
        self.slots = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in root.iter("TIME_SLOT")}
        self.annotations = {one.get("ANNOTATION_ID"): one for one in root.iterfind("TIER/ANNOTATION/*")}
        named = {unicodedata.normalize("NFC", tier.get("TIER_ID", "")): tier for tier in tiers}
        self.participants = {name: tier.get("PARTICIPANT", "").strip() for name, tier in named.items()}
        self.tiers = {name: tier for name, tier in named.items() if tier.find("ANNOTATION") is not None}
        self.links = [
            Link.of(*urls, _seconds(one.get("TIME_ORIGIN")) or 0.0)
            for one in media
            if any(urls := (one.get("MEDIA_URL", ""), one.get("RELATIVE_MEDIA_URL", "")))
            and not one.get("MIME_TYPE", "").startswith("audio")
        ]
        if not self.tiers:
            raise SigntokError(f"{path} holds no annotations. Mark the sentences in ELAN.")

    def tiers_for(self, option: str | None) -> dict[str, str]:
        """The annotated tiers that one --tier TIER[=VIDEO] names, each with its VIDEO or ""."""
        if option is None:
            if len(self.tiers) > 1:
                raise self.tier_needed("several tiers")
            return dict.fromkeys(self.tiers, "")
        option = unicodedata.normalize("NFC", option)
        # A tier's own name may hold = or *, so real names come first, and of those the longest.
        ends = [len(option), *(at for at in reversed(range(len(option))) if option[at] == "=")]
        parses = [(option[:end], option[end + 1 :]) for end in ends]
        for name, video in parses:
            if name in self.participants:
                return {name: video} if name in self.tiers else {}
        for pattern, video in parses:
            if found := [name for name in self.tiers if is_like(name, pattern)]:
                return dict.fromkeys(found, video)
        return {}

    def tier_needed(self, problem: str) -> SigntokError:
        listed = ", ".join(f"'{name}' ({len(tier)})" for name, tier in self.tiers.items())
        return SigntokError(f"{self.path} has {problem}. Name each one with sentences by --tier: {listed}.")

    def links_for(self, video: str) -> list[Link]:
        """Those that the VIDEO of --tier TIER=VIDEO allows."""
        links = links_like(video.replace("{name}", self.path.stem), self.links) if video else self.links
        if video and not links:
            linked = some_of([link.name for link in self.links]) or "none"
            raise SigntokError(
                f"{self.path} links no video like '{video}' (it links {linked}). "
                "Correct --tier, or link the video in ELAN."
            )
        return links

    def origin(self, tier: str, recording: Path | None, links: Sequence[Link], problems: Problems) -> float:
        """The offset of that one of `links` which the recording is, or was made from."""
        own = links_of(recording, links, self.path.parent) if recording else links[:1]
        origins = {link.origin for link in own or links}
        if len(origins) > 1:
            listed = some_of([f"{link.name} ({link.origin:g} s)" for link in own or links])
            raise SigntokError(
                f"{self.path} links videos with different offsets: {listed}. Say which of them {recording} "
                f"was made from: {tier_options(tier, (link.name for link in own or links))}."
            )
        origin = origins.pop() if origins else 0.0
        if origin and not own:
            problems.warn(
                str(self.path),
                f"{recording} is taken for a copy of {links[0].name}, and gets its offset of {origin:g} s. "
                "If it is not, link it in ELAN.",
            )
        return origin

    def cues(self, tier: str, origin: float, problems: Problems) -> dict[int, Cue]:
        """By their number in the tier. Annotations that share one parent's times become one cue."""
        spans = dict[tuple[float, float], tuple[int, list[str]]]()
        for number, annotation in enumerate(self.tiers[tier].iterfind("ANNOTATION/*"), 1):
            words = (annotation.findtext("ANNOTATION_VALUE") or "").split()
            try:
                spans.setdefault(self._times(annotation, origin), (number, []))[1].extend(words)
            except SigntokError as error:
                name = f"'{' '.join(words)[:40]}' ({annotation.get('ANNOTATION_ID')})"
                problems.error(f"{self.path}, tier '{tier}'", f"{name} {error}")
        return {number: Cue(*times, " ".join(words)) for times, (number, words) in sorted(spans.items())}

    def _times(self, annotation: Element, origin: float) -> tuple[float, float]:
        for _ in range(min(len(self.tiers), 100)):  # A damaged file may refer in a circle.
            if (parent := self.annotations.get(annotation.get("ANNOTATION_REF", ""))) is None:
                break
            annotation = parent
        start, end = (_seconds(self.slots.get(annotation.get(f"TIME_SLOT_REF{n}", ""))) for n in (1, 2))
        # ELAN draws unaligned parts of a parent at equal widths, but those are not their real times.
        if start is None or end is None or end <= start:
            raise SigntokError("has no start and end of its own. Align it in ELAN, or name another --tier.")
        if start + origin < 0:
            raise SigntokError("starts before its video. Correct its time, or the video's offset, in ELAN.")
        return round(start + origin, 3), round(end + origin, 3)


def tier_options(tier: str, videos: Iterable[str]) -> str:
    """All the choices, because a single example would be copied. Double quotes work in every shell."""
    return " or ".join(f'--tier "{tier}={video}"' for video in videos)


def _seconds(milliseconds: str | None) -> float | None:
    digits = (milliseconds or "").strip()
    return int(digits) / 1000 if digits.removeprefix("-").isdecimal() and len(digits) < 13 else None
