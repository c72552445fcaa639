"""Networks that turn tokens into a sentence."""

from signtok.core.settings import TranslatorSettings
from signtok.networks.source import SourceFormat
from signtok.translators.base import DecoderState, Memory, Translator
from signtok.translators.recurrent import Recurrent
from signtok.translators.transformer import Transformer

__all__ = ["DecoderState", "Memory", "Translator", "build_translator"]


def build_translator(settings: TranslatorSettings, source: SourceFormat, unit_count: int) -> Translator:
    kind = Transformer if settings.kind == "transformer" else Recurrent
    translator = kind(settings, source, unit_count)
    if settings.init == "glorot":
        translator.init_glorot()
    return translator
