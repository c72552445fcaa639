"""Words, characters or subwords, learned from the training sentences."""

import base64
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import sentencepiece

RESERVED = 3


class SpecialIds(NamedTuple):
    pad: int = 0  # Also CTC's blank.
    unknown: int = 1
    start: int = 2
    end: int = 2


@dataclass(frozen=True)
class Vocabulary:
    unit: str
    units: Sequence[str]  # Without the reserved three, so that no user's word can be taken for one.
    subword_model: str | None = None  # SentencePiece's, in base64.
    special: ClassVar[SpecialIds] = SpecialIds()

    @classmethod
    def learn(cls, sentences: Iterable[str], unit: str, subwords: int = 0) -> Vocabulary:
        if unit == "subword":
            return cls._learn_subwords(list(sentences), subwords)
        counts = Counter(piece for sentence in sentences for piece in _split(sentence, unit))
        return cls(unit, sorted(counts, key=lambda piece: (-counts[piece], piece)))

    @classmethod
    def _learn_subwords(cls, sentences: list[str], size: int) -> Vocabulary:
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(sentences),
            model_writer=model,
            model_type="bpe",
            vocab_size=max(size, len(set("".join(sentences))) + RESERVED + 1),
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            max_sentence_length=1 << 20,
            pad_id=cls.special.pad,
            unk_id=cls.special.unknown,
            eos_id=cls.special.end,
            bos_id=-1,
            # Sentences have no tabs, so none of their words can be taken for these three.
            pad_piece="\tpad",
            unk_piece="\tunknown",
            eos_piece="\tend",
            minloglevel=2,
        )
        pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
        units = [pieces.id_to_piece(number) for number in range(RESERVED, len(pieces))]
        return cls("subword", units, base64.b64encode(model.getvalue()).decode())

    def __len__(self) -> int:
        return RESERVED + len(self.units)

    def extended(self, sentences: Iterable[str]) -> Vocabulary:
        """With the sentences' new units at the end, so that the old ones keep their numbers."""
        new = {unit for sentence in sentences for unit in self._units_of(sentence)} - set(self.units)
        return replace(self, units=[*self.units, *sorted(new)])

    def encode(self, sentence: str) -> list[int]:
        return self.numbers(self._units_of(sentence))

    def numbers(self, units: Iterable[str]) -> list[int]:
        return [self._numbers.get(unit, self.special.unknown) for unit in units]

    def decode(self, numbers: Iterable[int]) -> str:
        units = [self.units[number - RESERVED] for number in numbers if number >= RESERVED]
        text = (" " if self.unit == "word" else "").join(units)
        return " ".join((text.replace("▁", " ") if self.subword_model else text).split())

    def _units_of(self, sentence: str) -> list[str]:
        if not self.subword_model:
            return _split(sentence, self.unit)
        # Characters that no subword holds stand alone.
        pieces = self._pieces.encode(sentence, out_type=str)
        return [unit for piece in pieces for unit in ([piece] if piece in self._numbers else piece)]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {unit: number for number, unit in enumerate(self.units, RESERVED)}

    @cached_property
    def _pieces(self) -> Any:
        return sentencepiece.SentencePieceProcessor(model_proto=base64.b64decode(self.subword_model or ""))


def _split(sentence: str, unit: str) -> list[str]:
    return sentence.split() if unit == "word" else list(sentence)
