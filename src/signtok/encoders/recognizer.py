"""Reads glosses from tokens: the translators' front end, with a CTC head."""

from pathlib import Path

import torch
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_model
from torch import Tensor, nn

from signtok.config.settings import TranslatorSettings
from signtok.core.errors import SigntokError
from signtok.core.tokens import Span, Tokens
from signtok.encoders.batch import Batch, InputFormat
from signtok.encoders.front_end import FrontEnd
from signtok.runtime.devices import in_float32
from signtok.runtime.tensors import save_weights
from signtok.text import Vocabulary


class Facts(BaseModel):
    shape: TranslatorSettings
    spans: tuple[Span, ...]
    glosses: list[str]


class Recognizer(nn.Module):
    def __init__(self, facts: Facts) -> None:
        super().__init__()
        self.facts, self.source = facts, InputFormat(facts.spans)
        self.glosses = Vocabulary("word", facts.glosses)
        self.front = FrontEnd(self.source, facts.shape)
        self.norm = nn.LayerNorm(facts.shape.width)
        self.ctc = nn.Linear(facts.shape.width, len(self.glosses))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Scores (clips, time, glosses), and lengths (clips,)."""
        states, lengths = self.front(batch)
        return self.ctc(self.norm(states)), lengths

    @in_float32()
    def read(self, tokens: Tokens) -> str:
        """The best gloss of each step, without repeats and blanks."""
        scores, _ = self.eval()(Batch.collate([self.source.parts(tokens)], self.ctc.weight.device))
        return self.glosses.decode(scores[0].argmax(dim=1).unique_consecutive().tolist())

    def save(self, path: Path) -> None:
        save_weights(self, path, self.facts.model_dump_json())

    @classmethod
    def load(cls, path: Path) -> "Recognizer":
        try:
            with safe_open(path, "pt") as file:
                facts = Facts.model_validate_json(file.metadata()["facts"])
            least = InputFormat(facts.spans).min_weight_count(facts.shape) + facts.shape.width * len(
                facts.glosses
            )
            if 4 * least > path.stat().st_size:
                raise ValueError("too small for its own settings")
            with torch.random.fork_rng(devices=[]):
                recognizer = cls(facts)
            load_model(recognizer, path)
        except (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError) as error:
            raise SigntokError(f"{path} is missing, or is no gloss recognizer. Copy it again.") from error
        return recognizer.eval()
