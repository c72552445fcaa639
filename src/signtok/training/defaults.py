"""Settings that follow from the corpus. One set of rules serves every corpus."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from signtok.config.reading import with_defaults
from signtok.config.settings import Settings
from signtok.text import Vocabulary
from signtok.text.scripts import ScriptCounts, lacks_spaces, word_count
from signtok.training.example import Example

MIN_STEPS = 500
SPLICED_STEPS = 1000  # Spliced sentences are new each time, and take longer to wear out.
MIN_DEV = 30  # Clips. A choice that rests on fewer is mostly chance.
LARGE_CORPUS = 30_000  # Units of text.
LARGE_VOCABULARY = 100
BATCH_FACTOR = 6
# With many units, most are rare, and a model soon learns their few examples by heart.
STRONG_REGULARIZATION = {
    "translator.dropout": 0.15,
    "training.learning_rate": 0.01,
    "training.weight_decay": 0.4,
    "training.label_smoothing": 0.5,
}
# A letter lasts a moment, and context cannot restore it. Erasing one would teach the model to invent.
SPELLING = {"augment.time_mask": 0, "augment.drop_hand": 0, "augment.speed": 0.1, "search.ngram_weight": 0.6}
# The word models choose among many of the translator's sentences, and judge their lengths themselves.
IN_ORDER = {
    "translator.mend_hands": True,
    "augment.splice": 0.8,
    "search": {"hmm_weight": 0.04, "beam": 24, "ctc_weight": 0.3, "length_penalty": 0},
}


def choose_unit(sentences: Sequence[str]) -> str:
    if not lacks_spaces(sentences):
        return unit_for_words(sentences)
    # A Han character means something by itself. A letter of Thai does not.
    counts = ScriptCounts.of(" ".join(sentences))
    return "char" if counts.han + counts.kana > counts.abugida else "subword"


def unit_for_words(sentences: Sequence[str]) -> str:
    """By how often a new sentence will hold an unseen word, which the share of one-off words estimates."""
    counts = Counter(word for sentence in sentences for word in sentence.split())
    unseen = sum(count == 1 for count in counts.values()) / counts.total()
    if unseen > 0.5:
        return "char"
    return "subword" if unseen > 0.1 or len(counts) > 5000 else "word"


def subwords_for(words: float) -> int:
    """Few enough that each is seen several times."""
    return int(np.clip(words / 10, 100, 4000))


def choose_metric(sentences: Sequence[str], unit: str) -> str:
    """What dev is judged by. BLEU-4 needs sentences of some length."""
    if word_count(sentences) >= 6 * len(sentences):
        return "bleu4"
    return "cer" if unit == "char" else "wer"


def complete_settings(settings: Settings, examples: Sequence[Example]) -> tuple[Settings, Vocabulary]:
    sentences = [example.text for example in examples]
    # Repeats of a sentence would let its phrases pass for common words.
    subwords = subwords_for(word_count(sorted(set(sentences)) if lacks_spaces(sentences) else sentences))
    settings = with_defaults(settings, {"text": {"unit": choose_unit(sentences), "subwords": subwords}})
    vocabulary = Vocabulary.learn(sentences, settings.text.unit, settings.text.subwords)
    units = np.array([len(vocabulary.encode(sentence)) for sentence in sentences])
    lengths = np.array([len(example.tokens) for example in examples])
    # Leave a typical clip two tokens for each unit.
    shorten = int(np.clip(np.median(lengths / units) / 2, 1, 4))
    settings = with_defaults(settings, {"translator.shorten": shorten})
    lengths = np.ceil(lengths / settings.translator.shorten)

    can_spell = np.mean(lengths >= units) > 0.9  # CTC needs a token for each unit.
    framed = is_framed(examples)
    is_large, is_recurrent = units.sum() > LARGE_CORPUS, settings.translator.kind != "transformer"
    layers = 2 if is_large and not is_recurrent else 1
    rules = {
        "translator.width": 192 if is_large else 128,
        "translator.encoder_layers": layers,
        "translator.decoder_layers": layers,
        "translator.conv_blocks": 3 if framed else 1,
        "translator.ctc_weight": 0.3 if can_spell else 0,
        "training.batch_steps": min(batch_size((lengths + units + 1).sum(), BATCH_FACTOR), 4000),
        "search.max_units": max_units(units.max()),
    }
    if examples[0].tokens.spans[0].kind == "pixels":
        # A frame costs a thousand times what a stored token does, so batches must be small and members few.
        frames = settings.tokenizers[0].frame_budget
        rules |= {"training.members": 1, "training.batch_steps": frames // settings.translator.shorten + 1}
    if len(vocabulary) > LARGE_VOCABULARY:
        rules |= STRONG_REGULARIZATION
    if not settings.tokenizers[0].mirror:
        rules["augment.mirror"] = 0
    if not framed:
        rules["augment.speed"] = 0
    settings = with_defaults(settings, rules)
    if settings.translator.ctc_weight and can_spell:
        spelling = SPELLING if vocabulary.unit == "char" else {}
        settings = with_defaults(settings, {"search.ctc_weight": 0.5, **spelling})
    return settings, vocabulary


def batch_size(corpus_size: float, factor: float) -> int:
    """Batches grow with the square root of the corpus. Both are counted in tokens and units, or in clips."""
    return round(factor * math.sqrt(corpus_size))


def max_units(longest: int) -> int:
    return min(int(1.5 * longest) + 5, 10_000)


def useful_epochs(batches_an_epoch: int, framed: bool, min_steps: int = MIN_STEPS) -> int:
    """Past this, one network gains little, and time is better spent on another member."""
    # Frames are augmented far more than glosses, and take longer to wear out.
    return max(50 if framed else 28, math.ceil(min_steps / batches_an_epoch))


def is_framed(examples: Sequence[Example]) -> bool:
    """Whether tokens come at a fixed rate, as frames do. Symbols do if they mostly repeat."""
    if examples[0].tokens.spans[0].kind != "symbols":
        return True
    repeats = np.concatenate([one.tokens.values[1:] == one.tokens.values[:-1] for one in examples])
    return bool(2 * repeats.sum() > len(repeats))
