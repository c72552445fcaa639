"""What the public functions return. Each is a dict, as `--json` prints it, whose keys are attributes too."""

from typing import TYPE_CHECKING, Any


class Result(dict[str, Any]):
    if not TYPE_CHECKING:  # So that a type checker knows only the declared names.

        def __getattr__(self, name: str) -> Any:
            if name not in self:
                raise AttributeError(f"{type(self).__name__} has no '{name}'. It has: {', '.join(self)}.")
            return self[name]


class Scores(Result):
    bleu1: float
    bleu2: float
    bleu3: float
    bleu4: float
    rouge_l: float
    chrf: float
    wer: float
    cer: float
    exact: float
    gloss_wer: float  # Only where a recognizer reads glosses.
    intervals: dict[str, list[float]]
    count: int
    signature: str
    split: str
    seen_in_training: int


class TrainResult(Scores):
    """Without dev clips, `count` is 0 and there are no scores."""

    resumed_from_step: int


class Evaluation(Scores):
    no_signer: int
    blind: dict[str, Any]
    translations: list[dict[str, str]]


class CheckResult(Result):
    clips: int
    splits: dict[str, int]
    problems: list[dict[str, str]]


class TrackResult(Result):
    frames: int
    left_found: float
    right_found: float
    any_hand_found: float


class TokenizeResult(Result):
    clips: int
    tokens: int
    spans: dict[str, int]
    no_signer: list[str]


class CacheInfo(Result):
    path: str
    tracks: int
    tokens: int
    bytes: int
    weights: str
    has_weights: bool


class HandshapeScores(Result):
    top1: float
    top5: float
    count: int
    seen_in_training: int


class HandshapeTrainResult(HandshapeScores):
    steps: int
    images_a_second: float
    resumed_from_step: int


class HandshapeEvaluation(HandshapeScores):
    split: str
    signature: str
    unknown_classes: list[str]
    confusion: str
    mistakes: str


class RefineResult(Result):
    clips: int
    frames: int
    classes: int
    unaligned: list[str]
    changed: list[float]
    resumed_from_step: int


class GridResult(Result):
    """A dry run has only `rows`."""

    rows: list[dict[str, Any]]
    steps: list[dict[str, Any]]
    metric: str
    split: str
    count: int
    seen_in_training: int
    signature: str
