import itertools
import math

import numpy as np
import pytest
import torch
from torch.nn import functional

from signtok.config.settings import SearchSettings, TranslatorSettings
from signtok.core.tokens import Span, Tokens
from signtok.encoders.batch import Batch, InputFormat
from signtok.model.ensemble import Ensemble
from signtok.model.translator import build_translator
from signtok.search import CtcPrefixScorer, Hypothesis, beam_search
from signtok.search.ngram import NgramModel, NgramScorer
from signtok.search.ranking import choose
from signtok.text import Vocabulary

SPECIAL = Vocabulary.special
UNITS, LONGEST = (3, 4, 5), 3
SENTENCES = [list(units) for size in range(1, LONGEST + 1) for units in itertools.product(UNITS, repeat=size)]


def ctc_log_probability(log_probabilities, units):
    steps, length = [len(log_probabilities)], [len(units)]
    return -functional.ctc_loss(
        log_probabilities[:, None], torch.tensor([units]), steps, length, reduction="sum"
    )


@pytest.mark.parametrize("kind", ["transformer", "bahdanau", "luong"])
@pytest.mark.parametrize("ctc_weight", [0, 0.4])
@torch.no_grad()
def test_a_wide_beam_finds_what_exhaustive_search_finds(kind, ctc_weight):
    torch.manual_seed(1)
    source, vocabulary = InputFormat((Span("features", "features", 4),)), Vocabulary("word", list("abc"))
    translator = build_translator(
        TranslatorSettings(kind=kind, width=8, ctc_weight=0.3), source, vocabulary
    ).eval()
    clips = [
        Tokens(array=np.random.default_rng(size).normal(size=(size, 4)), spans=source.spans)
        for size in (6, 9)
    ]
    settings = SearchSettings(beam=64, ctc_weight=ctc_weight, max_units=LONGEST)

    for tokens, (found, *_) in zip(
        clips, Ensemble([translator], source).search(clips, settings), strict=True
    ):
        memory = translator.encoder(Batch.collate([source.parts(tokens)]))
        exhaustive = {}
        for units in SENTENCES:
            inputs = torch.tensor([[SPECIAL.start, *units]])
            scores = translator.decoder(memory, inputs, inputs >= 0)
            decoder = -functional.cross_entropy(scores, torch.tensor([*units, SPECIAL.end]), reduction="sum")
            spelled = ctc_log_probability(translator.ctc(memory.states)[0].log_softmax(dim=1), units)
            exhaustive[tuple(units)] = float((1 - ctc_weight) * decoder + ctc_weight * spelled)
        assert {tuple(units): score for units, score in found} == pytest.approx(exhaustive, abs=1e-3)
        for penalty in (0, 1):
            best = max(
                exhaustive, key=lambda units, penalty=penalty: exhaustive[units] / (len(units) + 1) ** penalty
            )
            assert tuple(choose(found, penalty, consensus=False).units) == best


def test_ctc_needs_a_blank_between_repeats():
    def best(path):
        scorer = CtcPrefixScorer(
            (10 * torch.eye(5)[path]).log_softmax(dim=1)[None],
            torch.ones(1, len(path), dtype=torch.bool),
            SPECIAL,
        )
        return choose(beam_search([(1.0, scorer)], 1, 3, 5, SPECIAL)[0], 0, consensus=False).units

    assert best([3, 3, 3, 4]) == [3, 4]
    assert best([3, 0, 3, 4]) == [3, 3, 4]


def test_ngrams_decide_a_doubtful_unit_and_score_as_in_the_search():
    ngrams = NgramModel.learn([[3, 4, 5]] * 9 + [[6, 6]], Vocabulary("word", list("abcd")))
    seen = torch.eye(7)[[3, 6, 5]] * 10
    seen[1, 4] = 9.5  # The second unit looks a little more like 6 than like 4.

    def best(weight):
        ctc = CtcPrefixScorer(seen.log_softmax(dim=1)[None], torch.ones(1, 3, dtype=torch.bool), SPECIAL)
        return choose(
            beam_search([(1.0, ctc), (weight, NgramScorer(ngrams, 1))], 1, 4, 5, SPECIAL)[0], 0, False
        )

    assert (best(0.0).units, best(0.5).units) == ([3, 6, 5], [3, 4, 5])
    expected = ctc_log_probability(seen.log_softmax(dim=1), [3, 4, 5]) + 0.5 * ngrams.total([3, 4, 5])
    assert best(0.5).log_probability == pytest.approx(float(expected), abs=1e-4)


def test_the_length_penalty_favours_longer_sentences():
    short, long = Hypothesis([3], -2.0), Hypothesis([3, 4, 5], -3.0)
    # Divided by their lengths with the end, they score -1 and -0.75.
    assert [choose([short, long], penalty, consensus=False) for penalty in (0, 1)] == [short, long]


def test_consensus_prefers_what_several_hypotheses_share():
    lone = Hypothesis([9, 10, 11, 12, 13], math.log(0.3))
    alike = [Hypothesis([3, 4, 5, 6, last], math.log(0.23)) for last in (7, 8, 14)]
    assert choose([lone, *alike], 0, consensus=False) == lone
    assert choose([lone, *alike], 0, consensus=True) in alike
