"""Which linked video shows a tier's signer. ELAN does not record it, so only names can tell."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from signtok.subtitles.links import Link
from signtok.subtitles.read_elan import ElanFile

Words = tuple[str, ...]


def cameras_of(document: ElanFile, tier: str, links: Sequence[Link]) -> list[Link]:
    """The links that are named after the tier's signer. None, where the names do not tell or disagree."""
    names = [_words(PurePosixPath(link.name).stem) for link in links]
    if len(set(names)) < len(names):  # As with A/video.mp4 and B/video.mp4.
        names = [_words(one.addresses[0].parent.name) + name for one, name in zip(links, names, strict=True)]
    signer = _words(document.participants[tier])
    others = {_words(name) for name in document.participants.values()} - {signer}
    candidates = [_named(signer, others, names)]
    for code, alternatives in _codes(document, tier):
        # In talk_b.mp4 and talk_f.mp4, b is the body: the code of every other signer must fit as well.
        codes = {code, *alternatives} if alternatives or len(code) > 1 else {code, ("a",), ("b",)}
        if all(_named(one, codes - {one}, names) for one in codes):
            candidates.append(_named(code, codes - {code}, names))
    candidates = [candidate for candidate in candidates if candidate]
    return [links[at] for at in sorted(set.intersection(*candidates))] if candidates else []


def shows_another(document: ElanFile, tier: str, link: Link) -> bool:
    """Whether a video is named after another signer, and not after this tier's."""
    names, signer = [_words(PurePosixPath(link.name).stem), ()], _words(document.participants[tier])
    codes = _codes(document, tier)
    own = {signer, *(code for code, _ in codes)}
    others = set(map(_words, document.participants.values()))
    others.update(*(alternatives for _, alternatives in codes))
    return any(_named(other, own, names) for other in others - own)


def has_several_signers(document: ElanFile, tier: str) -> bool:
    signers = set(filter(None, document.participants.values()))
    return len(signers) > 1 or any(others and _is_code(code) for code, others in _codes(document, tier))


def _codes(document: ElanFile, tier: str) -> list[tuple[Words, set[Words]]]:
    """Each part of the tier's name that may stand for its signer, with what other tiers have in its place."""
    signer, own, found = document.participants[tier], _parts(tier), []
    tiers = [(_parts(name), participant) for name, participant in document.participants.items()]
    for at, code in enumerate(own):
        alternatives = {
            parts[at]: participant
            for parts, participant in tiers
            if len(parts) == len(own)
            and [index for index, part in enumerate(parts) if part != own[index]] == [at]
            and _is_code(parts[at]) == _is_code(code)
        }
        # Tiers of one participant differ in something else, such as the hand or the language.
        if signer and signer in alternatives.values():
            continue
        if alternatives or (_is_code(code) and at in (0, len(own) - 1)):
            found.append((code, set(alternatives)))
    return found


def _named(code: Words, alternatives: Collection[Words], names: Sequence[Words]) -> set[int]:
    """Which names have the code and none of its alternatives. What all names share tells nothing."""

    def having(words: Words) -> set[int]:
        counts = [sum(name[at : at + len(words)] == words for at in range(len(name))) for name in names]
        return {at for at, count in enumerate(counts) if count > min(counts)}

    if re.fullmatch(r"\d{0,2}", "".join(code)):  # Camera 1 need not show signer 1.
        return set()
    return having(code).difference(*(having(other) for other in alternatives if other))


def _is_code(words: Words) -> bool:
    """Such as A, S003 or Signer 1, as against a name or a word."""
    return len("".join(words)) == 1 or words[-1].isdecimal()


def _parts(name: str) -> list[Words]:
    """Its words, each with the number that follows it."""
    parts: list[Words] = []
    for word in _words(name):
        if parts and word.isdecimal():
            parts[-1] += (word,)
        else:
            parts.append((word,))
    return parts


def _words(name: str) -> Words:
    """Runs of letters and of digits: camA_1b gives cam, a, 1 and b."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", name[-255:]))
    return tuple(re.findall(r"\d+|[^\W\d_]+", spaced.casefold()))
