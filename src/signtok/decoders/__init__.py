"""Networks that turn tokens into a sentence."""

from signtok.config.settings import TranslatorSettings
from signtok.decoders.base import DecoderState, Memory, Translator
from signtok.decoders.recurrent import Recurrent
from signtok.decoders.transformer import Transformer
from signtok.encoders.batch import InputFormat

__all__ = ["DecoderState", "Memory", "Translator", "build_translator"]


def build_translator(settings: TranslatorSettings, source: InputFormat, unit_count: int) -> Translator:
    kind = Transformer if settings.kind == "transformer" else Recurrent
    translator = kind(settings, source, unit_count)
    if settings.init == "glorot":
        translator.init_glorot()
    return translator
