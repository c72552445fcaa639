"""Words, in scripts that put no spaces between them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

HAN = "\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
KANA = "\u3040-\u30ff\u31f0-\u31ff\uff66-\uff9f"
# Thai, Lao, Tibetan and Burmese; Khmer; the Tai scripts; Balinese; Javanese and more of Burmese.
ABUGIDAS = "\u0e00-\u109f\u1780-\u17ff\u1950-\u19ff\u1a20-\u1aaf\u1b00-\u1b7f\ua980-\ua9ff\uaa60-\uaadf"
PUNCTUATION = "\u3001-\u303f\uff01-\uff0f\uff1a-\uff20\uff5b-\uff65"
UNSPACED = HAN + KANA + ABUGIDAS + PUNCTUATION

# Roughly how many words one character is worth.
HAN_WORDS, KANA_WORDS, ABUGIDA_WORDS = 0.6, 0.4, 0.2
MAX_WORD_LENGTH = 2.3  # In those words: three Han characters, five kana, or eleven letters of Thai.

_UNIT = re.compile(f"[{UNSPACED}]|[^{UNSPACED}\\s]+")
_SPACED_WORD = re.compile(f"[^{UNSPACED}\\s]+")
_INNER_SPACE = re.compile(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")
_SCRIPTS = [re.compile(f"[{script}]") for script in (HAN, KANA, ABUGIDAS)]


class ScriptCounts(NamedTuple):
    """Characters of each unspaced script, and the words of all others."""

    han: int
    kana: int
    abugida: int
    spaced_words: int

    @classmethod
    def of(cls, text: str) -> ScriptCounts:
        han, kana, abugida = (len(script.findall(text)) for script in _SCRIPTS)
        return cls(han, kana, abugida, len(_SPACED_WORD.findall(text)))

    @property
    def characters(self) -> int:
        return self.han + self.kana + self.abugida

    @property
    def words(self) -> float:
        """An estimate."""
        unspaced = HAN_WORDS * self.han + KANA_WORDS * self.kana + ABUGIDA_WORDS * self.abugida
        return unspaced + self.spaced_words


def scoring_units(text: str) -> list[str]:
    """Words; in an unspaced script, characters."""
    return _UNIT.findall(text)


def without_inner_spaces(text: str) -> str:
    """Some corpora put a space between all characters, which is no part of what was said."""
    return _INNER_SPACE.sub("", text)


def lacks_spaces(sentences: Sequence[str]) -> bool:
    """Whether splitting at spaces would mostly give whole phrases. Single signs and glosses are words."""
    if not ScriptCounts.of(" ".join(sentences)).characters:
        return False
    runs = [ScriptCounts.of(run) for sentence in sentences for run in sentence.split()]
    in_phrases = sum(run.words for run in runs if run.characters and run.words > MAX_WORD_LENGTH)
    return 3 * in_phrases > sum(run.words for run in runs)


def word_count(sentences: Sequence[str]) -> float:
    text = " ".join(sentences)
    return ScriptCounts.of(text).words if lacks_spaces(sentences) else len(text.split())
