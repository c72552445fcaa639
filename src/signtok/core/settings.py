"""Every setting. Those that a user leaves out follow from the corpus (`training.defaults`)."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

Share = Annotated[float, Field(ge=0, lt=1)]
Weight = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class TrackerSettings(Section):
    body_every: PositiveInt = 3


class TokenizerSettings(Section):
    kind: Literal["fused", "keypoints", "symbols", "features"] | None = None
    region: Literal["full", "both", "dominant"] = "full"
    fps: Annotated[float, Field(ge=1, le=120)] = 25.0
    normalize: Literal["signer", "object2d"] = "signer"
    column: str = "gloss"
    tracker: TrackerSettings = TrackerSettings()


class TextSettings(Section):
    unit: Literal["word", "char", "subword"] = "word"
    subwords: PositiveInt = 2000


class TranslatorSettings(Section):
    kind: Literal["transformer", "bahdanau", "luong"] = "transformer"
    width: Annotated[int, Field(ge=8, le=8192, multiple_of=2)] = 128
    encoder_layers: Annotated[int, Field(ge=1, le=64)] = 2
    decoder_layers: Annotated[int, Field(ge=1, le=64)] = 2
    dropout: Share = 0.2
    tie_output: bool = True
    init: Literal["default", "glorot"] = "default"
    # The front end.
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


class TrainingSettings(Section):
    minutes: PositiveFloat | None = None
    epochs: PositiveInt | None = None
    steps: PositiveInt | None = None
    members: Annotated[int, Field(ge=1, le=64)] = 2
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    optimizer: Literal["muon", "adam"] = "muon"
    learning_rate: PositiveFloat = 5e-3
    schedule: Literal["linear", "constant"] = "linear"
    weight_decay: Amount = 0.1
    clip_norm: PositiveFloat = 1.0
    batch_steps: PositiveInt = 3000
    batch_clips: PositiveInt | None = None
    loss_per: Literal["unit", "clip"] = "unit"
    label_smoothing: Share = 0.1
    average: Share = 0.1
    precision: Literal["auto", "float32"] = "auto"
    device: Literal["auto", "cpu", "cuda"] = "auto"


class SearchSettings(Section):
    beam: Annotated[int, Field(ge=1, le=256)] = 5
    length_penalty: Amount = 1.0
    ctc_weight: Weight = 0.0
    ngram_weight: Amount = 0.0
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
