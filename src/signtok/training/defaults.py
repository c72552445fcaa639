"""Settings that follow from the corpus. One set of rules serves every corpus."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from signtok.core.config import with_defaults
from signtok.core.settings import Settings
from signtok.networks.source import run_starts
from signtok.text import Vocabulary
from signtok.training.task import Example

FEWEST_STEPS = 500
LARGE_CORPUS = 30_000  # Units of text.
LARGE_VOCABULARY = 100
# With many units, most are rare, and a model soon learns their few examples by heart.
STRONG_REGULARIZATION = {
    "translator.dropout": 0.15,
    "training.learning_rate": 0.01,
    "training.weight_decay": 0.4,
    "training.label_smoothing": 0.5,
}
# A letter lasts a moment, and context cannot restore it. Erasing one would teach the model to invent.
SPELLING = {"augment.time_mask": 0, "augment.drop_hand": 0, "augment.speed": 0.1, "search.ngram_weight": 0.6}


def choose_unit(sentences: Sequence[str]) -> str:
    """By how often a new sentence will hold an unseen word, which the share of one-off words estimates."""
    counts = Counter(word for sentence in sentences for word in sentence.split())
    unseen = sum(count == 1 for count in counts.values()) / counts.total()
    if unseen > 0.5:
        return "char"
    return "subword" if unseen > 0.1 or len(counts) > 5000 else "word"


def choose_metric(sentences: Sequence[str], unit: str) -> str:
    """What dev is judged by. BLEU-4 needs sentences of some length."""
    if np.mean([len(sentence.split()) for sentence in sentences]) >= 6:
        return "bleu4"
    return "cer" if unit == "char" else "wer"


def complete_settings(settings: Settings, examples: Sequence[Example]) -> tuple[Settings, Vocabulary]:
    sentences = [example.text for example in examples]
    # Few enough subwords that each is seen several times.
    subwords = int(np.clip(sum(len(sentence.split()) for sentence in sentences) / 10, 100, 4000))
    settings = with_defaults(settings, {"text": {"unit": choose_unit(sentences), "subwords": subwords}})
    vocabulary = Vocabulary.learn(sentences, settings.text.unit, settings.text.subwords)
    units = np.array([len(vocabulary.encode(sentence)) for sentence in sentences])
    symbolic = examples[0].tokens.spans[0].kind == "symbols"
    settings, steps = _shorten(settings, examples, units, symbolic)

    # CTC needs a step for each unit. It guides training even where only some clips have enough.
    can_spell = np.mean(steps >= units)
    is_large, is_recurrent = units.sum() > LARGE_CORPUS, settings.translator.kind != "transformer"
    layers = 2 if is_large and not is_recurrent else 1
    rules = {
        "translator.width": 192 if is_large else 128,
        "translator.encoder_layers": layers,
        "translator.decoder_layers": layers,
        "translator.conv_blocks": 1 if symbolic else 3,
        "translator.ctc_weight": 0.3 if can_spell > 0.9 else 0.2 if can_spell > 0.4 else 0,
        "training.batch_steps": min(round(6 * math.sqrt((steps + units + 1).sum())), 4000),
        "search.max_units": min(int(1.5 * units.max()) + 5, 10_000),
    }
    settings = with_defaults(
        settings, rules | (STRONG_REGULARIZATION if len(vocabulary) > LARGE_VOCABULARY else {})
    )
    if settings.translator.ctc_weight and can_spell > 0.9:
        spelling = SPELLING if vocabulary.unit == "char" else {}
        settings = with_defaults(settings, {"search.ctc_weight": 0.5, **spelling})
    return settings, vocabulary


def useful_epochs(batches_an_epoch: int, symbolic: bool) -> int:
    """Past this, one network gains little, and time is better spent on another member."""
    # Vectors are augmented far more than symbols, and take longer to wear out.
    return max(28 if symbolic else 50, math.ceil(FEWEST_STEPS / batches_an_epoch))


def _shorten(
    settings: Settings, examples: Sequence[Example], units: np.ndarray, symbolic: bool
) -> tuple[Settings, np.ndarray]:
    """Settle how the front end shortens clips. Also gives each clip's steps after that."""
    steps = np.array([len(example.tokens) for example in examples])
    if symbolic:
        runs = np.array([len(run_starts(example.tokens.values)) for example in examples])
        settings = with_defaults(settings, {"translator.merge_repeats": bool(steps.sum() > 2 * runs.sum())})
        steps = runs if settings.translator.merge_repeats else steps
    # Leave even the hurried clips two steps for each unit.
    shorten = int(np.clip(np.quantile(steps / units, 0.05) / 2, 1, 4))
    settings = with_defaults(settings, {"translator.shorten": shorten})
    return settings, np.ceil(steps / settings.translator.shorten)
