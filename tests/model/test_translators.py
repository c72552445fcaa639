import math
from typing import NamedTuple

import numpy as np
import pytest
import torch
from support import QUICK, data_of

from signtok.config.reading import read_settings
from signtok.config.settings import SearchSettings, TranslatorSettings
from signtok.core.tokens import Span, Tokens
from signtok.decoders.recurrent import Cell, RecurrentDecoder
from signtok.decoders.transformer import TransformerDecoder
from signtok.encoders import layers
from signtok.encoders.batch import Batch, InputFormat
from signtok.encoders.layers import Dropout
from signtok.encoders.recurrent import RecurrentEncoder
from signtok.encoders.transformer import TransformerEncoder
from signtok.model.ensemble import Ensemble, batches_by_length
from signtok.model.translator import Translator, build_translator
from signtok.search.ngram import NgramModel
from signtok.search.ranking import choose
from signtok.text import SpecialIds, Vocabulary
from signtok.trainer.loop import Trainer
from signtok.trainer.task import Budget
from signtok.training.example import Example
from signtok.training.translation_task import TranslationTask

VOCABULARY = Vocabulary("word", list("abcdefg"))
START = VOCABULARY.special.start
SPANS = (
    Span("hand", "points", 84, "left"),
    Span("hand", "points", 84, "right"),
    Span("extra", "features", 5),
)
FORMAT = InputFormat(SPANS)
KINDS = [
    {"kind": "transformer"},
    {"kind": "bahdanau"},
    {"kind": "bahdanau", "cell": "gru", "input_feeding": False, "residual": False},
    {"kind": "luong", "encoder_layers": 1, "decoder_layers": 3},
    {"kind": "luong", "cell": "gru", "bidirectional": False, "reverse_source": True, "tie_output": False},
]


@pytest.fixture(params=KINDS, ids=lambda kind: "-".join(map(str, kind.values())))
def translator(request):
    torch.manual_seed(0)
    settings = TranslatorSettings(width=16, shorten=3, conv_blocks=2, ctc_weight=0.3, **request.param)
    return build_translator(settings, FORMAT, VOCABULARY).eval().requires_grad_(False)


def clips(*lengths):
    return [
        Tokens(array=np.random.default_rng(length).random((length, 173)).astype(np.float16), spans=SPANS)
        for length in lengths
    ]


def encode(translator, *lengths):
    return translator.encoder(Batch.collate([FORMAT.parts(tokens) for tokens in clips(*lengths)]))


def decode(translator, memory, units):
    """Logits (clips, length, vocabulary)."""
    return translator.decoder(memory, units, torch.ones_like(units, dtype=torch.bool)).unflatten(
        0, units.shape
    )


def test_stepwise_decoding_equals_the_full_pass(translator):
    memory, units = encode(translator, 7, 20), torch.randint(START, len(VOCABULARY), (2, 15))
    state = translator.decoder.start(memory)
    stepwise = torch.cat([translator.decoder.advance(state, units[:, [at]]) for at in range(15)], dim=1)
    torch.testing.assert_close(stepwise, decode(translator, memory, units), atol=1e-5, rtol=1e-4)


def test_reordered_beams_continue_their_parents(translator):
    state = translator.decoder.start(encode(translator, 7, 20))
    translator.decoder.advance(state, torch.tensor([[START], [START]]))
    state.select(None, torch.zeros(2, 2, dtype=torch.long))
    translator.decoder.advance(state, torch.tensor([[3, 4], [5, 6]]))
    state.select(torch.tensor([1]), torch.tensor([[1, 0]]))
    stepped = translator.decoder.advance(state, torch.tensor([[7, 8]]))[0]
    whole = decode(translator, encode(translator, 20, 20), torch.tensor([[START, 6, 7], [START, 5, 8]]))
    torch.testing.assert_close(stepped, whole[:, -1], atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("length", [1, 7, 9])
def test_padding_changes_nothing(translator, length):
    units = torch.tensor([[START, 3, 4, 5]])
    alone, padded = encode(translator, length), encode(translator, length, 20)
    steps = alone.lengths[0]
    torch.testing.assert_close(padded.states[0, :steps], alone.states[0], atol=1e-5, rtol=1e-4)
    together = decode(translator, padded, units.expand(2, -1))[:1]
    torch.testing.assert_close(together, decode(translator, alone, units), atol=1e-5, rtol=1e-4)


class Best(NamedTuple):
    text: str
    likelihood: float


def best_of(ensemble, batch, search):
    chosen = (
        choose(one.hypotheses, search.length_penalty, search.consensus)
        for one in ensemble.search(batch, search)
    )
    return [
        Best(ensemble.vocabulary.decode(one.units), math.exp(ensemble.likelihood(one, search)))
        for one in chosen
    ]


def test_a_clip_gives_the_same_sentence_alone_and_in_a_batch(translator):
    ensemble, batch = Ensemble([translator], FORMAT), clips(30, 1, 12, 19)
    search = SearchSettings(beam=4, ctc_weight=0.3, max_units=6)
    together = best_of(ensemble, batch, search)
    alone = [best_of(ensemble, [tokens], search)[0] for tokens in batch]
    assert [one.text for one in together] == [one.text for one in alone]
    assert [one.likelihood for one in together] == pytest.approx([one.likelihood for one in alone], rel=1e-3)


def test_an_ensemble_of_copies_equals_one(translator):
    search = SearchSettings(beam=3, ctc_weight=0.3, max_units=5)
    one, two = (best_of(Ensemble([translator] * count, FORMAT), clips(20), search)[0] for count in (1, 2))
    assert (one.text, one.likelihood) == (two.text, pytest.approx(two.likelihood, rel=1e-4))


@pytest.mark.parametrize("kind", ["lstm", "gru"])
def test_cells_equal_torchs(kind):
    ours, theirs = (
        Cell(kind, 4, has_input=True),
        (torch.nn.LSTMCell if kind == "lstm" else torch.nn.GRUCell)(4, 4),
    )
    # torch keeps an LSTM's output gate last; ours keeps the fresh values there.
    rows = torch.arange(ours.gate_size).view(-1, 4)[[0, 1, 3, 2] if kind == "lstm" else [0, 1, 2]].flatten()
    theirs.load_state_dict(
        {
            "weight_ih": ours.from_input.weight[rows],
            "weight_hh": ours.from_state.weight[rows],
            "bias_ih": torch.zeros(ours.gate_size),
            "bias_hh": ours.from_state.bias[rows],
        }
    )
    inputs, hidden, cell = torch.randn(3, 1, 2, 4)
    expected = theirs(inputs[0], (hidden[0], cell[0]))[0] if kind == "lstm" else theirs(inputs[0], hidden[0])
    torch.testing.assert_close(ours(ours.from_input(inputs), hidden, cell)[0][0], expected)


def test_a_part_that_training_never_showed_is_ignored(translator):
    parts = clips(9)[0].parts()
    without = Batch.collate([parts | {"extra": 0 * parts["extra"]}])
    translator.encoder.standardize_by([without])
    torch.testing.assert_close(
        translator.encoder(Batch.collate([parts])).states, translator.encoder(without).states
    )


def test_a_callers_autocast_changes_no_translation(translator):
    ensemble, search = Ensemble([translator], FORMAT), SearchSettings(beam=3, max_units=5)
    with torch.autocast("cpu", torch.bfloat16):
        inside = best_of(ensemble, clips(20), search)
    assert inside == best_of(ensemble, clips(20), search)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")
def test_onednn_gives_the_sentences_of_the_plain_layers(translator, monkeypatch):
    ensemble, batch = Ensemble([translator], FORMAT), clips(30, 1, 12, 19)
    search, found = SearchSettings(beam=4, ctc_weight=0.3, max_units=6), []
    monkeypatch.setattr(layers, "ONEDNN_ROWS", 1)
    for prefers in (False, True):
        monkeypatch.setattr(layers, "_PREFERS_ONEDNN", prefers)
        found.append(best_of(ensemble, batch, search))
    assert [(text, pytest.approx(likelihood, rel=1e-3)) for text, likelihood in found[0]] == found[1]


def test_pooled_dropout_keeps_the_mean_and_varies_its_mask():
    dropout, ones = Dropout(0.25), torch.ones(100_000)
    first, second = dropout(ones), dropout(ones)
    assert ((first == 0).float().mean(), first.mean()) == pytest.approx((0.25, 1), abs=0.02)
    assert not torch.equal(first, second)
    assert torch.equal(dropout.eval()(ones), ones)


def test_batches_hold_every_clip_within_the_budget():
    batches = batches_by_length(np.arange(6), np.array([2, 2, 3, 3, 5, 50]), 10)
    assert [batch.tolist() for batch in batches] == [[0, 1, 2], [3, 4], [5]]


class ForeignVocabulary(Vocabulary):
    """As a pretrained one may be: no special id is ours, and a sentence's start is not its end."""

    special = SpecialIds(pad=10, unknown=8, start=9, end=7)

    def __len__(self):
        return 11

    def encode(self, sentence):
        return [self.units.index(word) for word in sentence.split()]

    def decode(self, numbers):
        return " ".join(self.units[number] for number in numbers)


@pytest.mark.parametrize(
    ("encoder", "decoder"), [(TransformerEncoder, RecurrentDecoder), (RecurrentEncoder, TransformerDecoder)]
)
def test_any_encoder_trains_under_a_decoder_that_brings_its_own_special_ids(encoder, decoder):
    class Mixed(TranslationTask):
        def build(self, member):
            shape = self.settings.translator
            return Translator(encoder(FORMAT, shape), decoder(self.vocabulary, shape), with_ctc=True)

    vocabulary, sentences = ForeignVocabulary("word", list("abcdefg")), ["a b c", "c a", "g", "b b f"]
    examples = list(map(Example, clips(9, 10, 11, 12), sentences, strict=True))
    settings = read_settings(None, QUICK, {"translator.width": 32, "translator.ctc_weight": 0.3})
    trained = Trainer(Mixed(data_of(examples), FORMAT, vocabulary, settings, settings)).fit(Budget(steps=80))
    ngrams = NgramModel.learn(map(vocabulary.encode, sentences), vocabulary)
    search = SearchSettings(ctc_weight=0.3, ngram_weight=0.3, max_units=6)
    found = Ensemble([trained], FORMAT, ngrams=ngrams).translate([one.tokens for one in examples], search)
    assert found == sentences
