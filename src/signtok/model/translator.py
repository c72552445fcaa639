"""A translator: an encoder and a decoder, and perhaps a CTC head on the encoder."""

import torch
from torch import nn

from signtok.config.settings import TranslatorSettings
from signtok.decoders.base import Decoder
from signtok.decoders.recurrent import RecurrentDecoder
from signtok.decoders.transformer import TransformerDecoder
from signtok.encoders.base import Encoder
from signtok.encoders.batch import InputFormat
from signtok.encoders.layers import OutputLayer
from signtok.encoders.recurrent import RecurrentEncoder
from signtok.encoders.transformer import TransformerEncoder
from signtok.text.vocabulary import Vocabulary


class Translator(nn.Module):
    def __init__(self, encoder: Encoder, decoder: Decoder, with_ctc: bool = False) -> None:
        super().__init__()
        self.encoder, self.decoder = encoder, decoder
        self.ctc = OutputLayer(encoder.width, len(decoder.vocabulary)) if with_ctc else None

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device


def build_translator(settings: TranslatorSettings, source: InputFormat, vocabulary: Vocabulary) -> Translator:
    is_recurrent = settings.kind != "transformer"
    encoder = (RecurrentEncoder if is_recurrent else TransformerEncoder)(source, settings)
    decoder = (RecurrentDecoder if is_recurrent else TransformerDecoder)(vocabulary, settings)
    translator = Translator(encoder, decoder, with_ctc=settings.ctc_weight > 0)
    if settings.init == "glorot":
        for weight in translator.parameters():
            if weight.ndim == 2:
                nn.init.xavier_normal_(weight)
    return translator
