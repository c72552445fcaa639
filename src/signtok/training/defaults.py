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

LARGE_CORPUS = 30_000  # Units of text.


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
    settings = with_defaults(settings, {"text.unit": choose_unit(sentences)})
    vocabulary = Vocabulary.learn(sentences, settings.text.unit, settings.text.subwords)
    units = np.array([len(vocabulary.encode(sentence)) for sentence in sentences])
    steps = np.array([len(example.tokens) for example in examples])

    symbolic = examples[0].tokens.spans[0].kind == "symbols"
    if symbolic:
        runs = np.array([len(run_starts(example.tokens.values)) for example in examples])
        settings = with_defaults(settings, {"translator.merge_repeats": bool(steps.sum() > 2 * runs.sum())})
        steps = runs if settings.translator.merge_repeats else steps
    # Leave the hurried clips two steps for each unit.
    shorten = int(np.clip(np.quantile(steps / units, 0.05) / 2, 1, 4))
    settings = with_defaults(settings, {"translator.shorten": shorten})
    steps = np.ceil(steps / settings.translator.shorten)

    can_spell = np.mean(steps >= 1.2 * units) > 0.9
    large = units.sum() > LARGE_CORPUS
    size = int((steps + units + 1).sum())
    batch_steps = int(np.clip(size / 40, 200, 3000))
    recurrent = settings.translator.kind != "transformer"
    layers = 2 if large and not recurrent else 1
    settings = with_defaults(
        settings,
        {
            "translator": {
                "width": 192 if large else 128,
                "encoder_layers": layers,
                "decoder_layers": layers,
                "conv_blocks": 1 if symbolic else 3,
                "ctc_weight": 0.3 if can_spell else 0,
            },
            "training.batch_steps": batch_steps,
            "search.max_units": int(1.5 * units.max()) + 5,
        },
    )
    return with_defaults(
        settings, {"search.ctc_weight": 0.5 if settings.translator.ctc_weight else 0}
    ), vocabulary


def useful_epochs(batches_an_epoch: int, symbolic: bool) -> int:
    """Past this, one network gains little, and time is better spent on another member."""
    return max(20 if symbolic else 40, math.ceil(600 / batches_an_epoch))
