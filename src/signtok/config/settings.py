"""Every setting. Those that a user leaves out follow from the corpus (`training.defaults`)."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, StringConstraints

Share = Annotated[float, Field(ge=0, lt=1)]
Weight = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class TrackerSettings(Section):
    body_every: PositiveInt = 5
    thrifty: bool = True
    close_ups: bool = True


Kind = Annotated[str, StringConstraints(to_lower=True)]  # Of a tokenizer. Its registry knows the names.
PictureSize = Annotated[int, Field(ge=32, le=1024)]


class TokenizerSettings(Section):
    kind: Kind | None = None
    version: PositiveInt = 1  # Of a model that names none. A new model gets the kind's newest.
    region: Literal["full", "both", "dominant"] = "full"
    fps: Annotated[float, Field(ge=1, le=120)] = 25.0
    normalize: Literal["signer", "object2d"] = "signer"
    mirror: bool = True
    column: str = "gloss"
    tracker: TrackerSettings = TrackerSettings()
    fill_gaps: Annotated[float, Field(ge=0, le=10)] = 0.0
    smooth: Annotated[float, Field(ge=0, le=10)] = 0.0
    # Networks that read pictures.
    backbone: str | None = None
    size: PictureSize | None = None
    weights: str | None = None
    frame_budget: PositiveInt = 128
    # The gloss recognizer.
    reads: Kind | None = None
    recognizer: str | None = None
    options: dict[str, Any] = {}  # Those of a kind from another package.

    @property
    def paths(self) -> list[Path]:
        return [Path(path).expanduser() for path in (self.weights, self.recognizer) if path]


class TextSettings(Section):
    unit: Literal["word", "char", "subword"] = "word"
    subwords: PositiveInt = 2000
    single_signs: bool = False


class TranslatorSettings(Section):
    kind: Literal["transformer", "bahdanau", "luong"] = "transformer"
    width: Annotated[int, Field(ge=8, le=8192, multiple_of=2)] = 128
    encoder_layers: Annotated[int, Field(ge=1, le=64)] = 2
    decoder_layers: Annotated[int, Field(ge=1, le=64)] = 2
    dropout: Share = 0.2
    tie_output: bool = True
    init: Literal["default", "glorot"] = "default"
    # The front end.
    mend_hands: bool = False
    shorten: Annotated[int, Field(ge=1, le=64)] = 1
    conv_blocks: Annotated[int, Field(ge=0, le=64)] = 0
    feature_dropout: Share = 0.6
    ctc_weight: Share = 0.0
    # The Transformer.
    heads: PositiveInt = 4
    expansion: Annotated[int, Field(ge=1, le=16)] = 2
    # The recurrent translators.
    cell: Literal["lstm", "gru"] = "lstm"
    bidirectional: bool = True
    residual: bool = True
    input_feeding: bool = True
    reverse_source: bool = False


class AugmentSettings(Section):
    enabled: bool = True
    speed: Share = 0.3
    time_mask: Share = 0.1
    mirror: Weight = 0.1
    affine: Amount = 1.0
    drop_hand: Share = 0.1
    drop_span: Share = 0.5
    jitter: Amount = 0.7
    symbol_noise: Share = 0.06
    unit_mask: Share = 0.05
    splice: Weight = 0.0


class TrainingSettings(Section):
    minutes: PositiveFloat | None = None
    epochs: PositiveInt | None = None
    steps: PositiveInt | None = None
    patience: Annotated[int, Field(ge=0)] = 2
    members: Annotated[int, Field(ge=1, le=64)] = 2
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    split_seed: int = 0
    optimizer: Literal["muon", "adam", "sgd"] = "muon"
    learning_rate: PositiveFloat = 5e-3
    schedule: Literal["linear", "constant", "ganin"] = "linear"
    backbone_rate: Amount = 0.1
    weight_decay: Amount = 0.1
    clip_norm: PositiveFloat = 1.0
    batch_steps: PositiveInt = 3000
    batch_clips: PositiveInt | None = None
    loss_per: Literal["unit", "clip"] = "unit"
    label_smoothing: Share = 0.1
    average: Share = 0.1
    precision: Literal["auto", "float32"] = "auto"
    device: Literal["auto", "cpu", "cuda"] = "auto"

    @property
    def later_device(self) -> str:
        """Where the trained network runs. One from a GPU must also run where there is none."""
        return "cpu" if self.device == "cpu" else "auto"


class SearchSettings(Section):
    beam: Annotated[int, Field(ge=1, le=256)] = 5
    length_penalty: Amount = 1.0
    ctc_weight: Weight = 0.0
    ngram_weight: Amount = 0.0
    hmm_weight: Amount = 0.0
    consensus: bool = False
    max_units: Annotated[int, Field(ge=1, le=10_000)] = 100


class Settings(Section):
    preset: Literal["camgoz"] | None = None
    tokenizer: TokenizerSettings | Annotated[list[TokenizerSettings], Field(min_length=1)] = (
        TokenizerSettings()
    )
    text: TextSettings = TextSettings()
    translator: TranslatorSettings = TranslatorSettings()
    augment: AugmentSettings = AugmentSettings()
    training: TrainingSettings = TrainingSettings()
    search: SearchSettings = SearchSettings()

    @property
    def tokenizers(self) -> list[TokenizerSettings]:
        return self.tokenizer if isinstance(self.tokenizer, list) else [self.tokenizer]


class HandshapeSettings(Section):
    """Those of `signtok handshape`. `handshape.defaults` fills in `training`."""

    preset: Literal["paper"] | None = None
    backbone: str = "tracker"
    size: PictureSize | None = None
    weights: str | None = None
    batch: Annotated[int, Field(ge=2, le=4096)] = 32
    colour: bool = True
    geometry: Amount = 1.5
    mirror: Weight = 0.3
    dropout: Share = 0.3
    also_weight: Amount = 0.1
    domain_weight: Amount = 0.1
    labels: list[str] | None = None
    sources: list[str] | None = None
    rounds: Annotated[int, Field(ge=1, le=100)] = 3
    training: TrainingSettings = TrainingSettings()
