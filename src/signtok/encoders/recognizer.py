"""Reads glosses from tokens: an encoder of convolutions alone, with a CTC head."""

from pathlib import Path

import torch
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_model
from torch import Tensor, nn

from signtok.config.settings import TranslatorSettings
from signtok.core import SigntokError
from signtok.core.errors import DAMAGE
from signtok.core.tokens import Span, Tokens
from signtok.encoders.base import Encoder, Memory
from signtok.encoders.batch import Batch, InputFormat
from signtok.encoders.layers import OutputLayer
from signtok.runtime.devices import seeded, without_autocast
from signtok.runtime.tensors import save_weights
from signtok.text import Vocabulary


class RecognizerConfig(BaseModel):
    shape: TranslatorSettings
    spans: tuple[Span, ...]
    glosses: list[str]
    may_mirror: bool = True


class Recognizer(Encoder):
    def __init__(self, config: RecognizerConfig) -> None:
        source = InputFormat(config.spans, may_mirror=config.may_mirror)
        super().__init__(source, config.shape)
        self.config, self.source, self.glosses = config, source, Vocabulary("word", config.glosses)
        self.norm = nn.LayerNorm(self.width)
        self.ctc = OutputLayer(self.width, len(self.glosses))

    def encode(self, states: Tensor, lengths: Tensor) -> Memory:
        return Memory(self.norm(states), lengths)

    @torch.inference_mode()
    @without_autocast()
    def read(self, tokens: Tokens) -> str:
        """Greedy CTC decoding."""
        memory = self.eval()(Batch.collate([self.source.parts(tokens)], self.ctc.weight.device))
        return self.glosses.decode(self.ctc(memory.states)[0].argmax(dim=1).unique_consecutive().tolist())

    def save(self, path: Path) -> None:
        save_weights(self, path, self.config.model_dump_json())

    @classmethod
    def load(cls, path: Path) -> Recognizer:
        try:
            with safe_open(path, "pt") as file:
                config = RecognizerConfig.model_validate_json(file.metadata()["facts"])
            front = InputFormat(config.spans).min_weight_count(config.shape)
            if 4 * (front + config.shape.width * len(config.glosses)) > path.stat().st_size:
                raise ValueError("too small for its own settings")
            with seeded():
                recognizer = cls(config)
            load_model(recognizer, path)
        except (OSError, *DAMAGE, SafetensorError) as error:
            raise SigntokError(f"{path} is missing, or is no gloss recognizer. Copy it again.") from error
        return recognizer.eval()
