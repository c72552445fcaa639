import numpy as np
import pytest
import torch

from signtok.config.settings import SearchSettings, TranslatorSettings
from signtok.core.tokens import Span, Tokens
from signtok.decoders import build_translator
from signtok.decoders.recurrent import Cell
from signtok.encoders import layers
from signtok.encoders.batch import Batch, InputFormat
from signtok.encoders.layers import Dropout
from signtok.model.ensemble import Ensemble
from signtok.text import END, Vocabulary

VOCABULARY = Vocabulary("word", list("abcdefg"))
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
    return build_translator(settings, FORMAT, len(VOCABULARY)).eval().requires_grad_(False)


def clips(*lengths):
    return [
        Tokens(array=np.random.default_rng(length).random((length, 173)).astype(np.float16), spans=SPANS)
        for length in lengths
    ]


def encode(translator, *lengths):
    return translator.encode(Batch.collate([FORMAT.parts(tokens) for tokens in clips(*lengths)]))


def test_stepwise_decoding_equals_the_full_pass(translator):
    memory, units = encode(translator, 7, 20), torch.randint(END, len(VOCABULARY), (2, 15))
    state = translator.start(memory)
    stepwise = torch.cat([translator.step(state, units[:, [at]]) for at in range(15)], dim=1)
    torch.testing.assert_close(stepwise, translator.decode(memory, units), atol=1e-5, rtol=1e-4)


def test_reordered_beams_continue_their_parents(translator):
    state = translator.start(encode(translator, 7, 20))
    translator.step(state, torch.tensor([[END], [END]]))
    state.select(None, torch.zeros(2, 2, dtype=torch.long))
    translator.step(state, torch.tensor([[3, 4], [5, 6]]))
    state.select(torch.tensor([1]), torch.tensor([[1, 0]]))
    stepped = translator.step(state, torch.tensor([[7, 8]]))[0]
    whole = translator.decode(encode(translator, 20, 20), torch.tensor([[END, 6, 7], [END, 5, 8]]))
    torch.testing.assert_close(stepped, whole[:, -1], atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("length", [1, 7, 9])
def test_padding_changes_nothing(translator, length):
    units = torch.tensor([[END, 3, 4, 5]])
    alone, padded = encode(translator, length), encode(translator, length, 20)
    steps = alone.lengths[0]
    torch.testing.assert_close(padded.states[0, :steps], alone.states[0], atol=1e-5, rtol=1e-4)
    together = translator.decode(padded, units.expand(2, -1))[:1]
    torch.testing.assert_close(together, translator.decode(alone, units), atol=1e-5, rtol=1e-4)


def test_a_clip_gives_the_same_sentence_alone_and_in_a_batch(translator):
    ensemble, batch = Ensemble([translator], FORMAT, VOCABULARY), clips(30, 1, 12, 19)
    search = SearchSettings(beam=4, ctc_weight=0.3, max_units=6)
    together = ensemble.translate(batch, search)
    alone = [ensemble.translate([tokens], search)[0] for tokens in batch]
    assert [one.text for one in together] == [one.text for one in alone]
    assert [one.confidence for one in together] == pytest.approx([one.confidence for one in alone], rel=1e-3)


def test_an_ensemble_of_copies_equals_one(translator):
    search = SearchSettings(beam=3, ctc_weight=0.3, max_units=5)
    one, two = (
        Ensemble([translator] * count, FORMAT, VOCABULARY).translate(clips(20), search)[0] for count in (1, 2)
    )
    assert (one.text, one.confidence) == (two.text, pytest.approx(two.confidence, rel=1e-4))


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
    translator.front.standardize_by([without])
    torch.testing.assert_close(
        translator.encode(Batch.collate([parts])).states, translator.encode(without).states
    )


def test_a_callers_autocast_changes_no_translation(translator):
    ensemble, search = Ensemble([translator], FORMAT, VOCABULARY), SearchSettings(beam=3, max_units=5)
    with torch.autocast("cpu", torch.bfloat16):
        inside = ensemble.translate(clips(20), search)
    assert inside == ensemble.translate(clips(20), search)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")
def test_onednn_gives_the_sentences_of_the_plain_layers(translator, monkeypatch):
    ensemble, batch = Ensemble([translator], FORMAT, VOCABULARY), clips(30, 1, 12, 19)
    search, found = SearchSettings(beam=4, ctc_weight=0.3, max_units=6), []
    monkeypatch.setattr(layers, "ONEDNN_ROWS", 1)
    for prefers in (False, True):
        monkeypatch.setattr(layers, "_PREFERS_ONEDNN", prefers)
        found.append(ensemble.translate(batch, search))
    assert [(text, pytest.approx(confidence, rel=1e-3)) for text, confidence in found[0]] == found[1]


def test_pooled_dropout_keeps_the_mean_and_varies_its_mask():
    dropout, ones = Dropout(0.25), torch.ones(100_000)
    first, second = dropout(ones), dropout(ones)
    assert ((first == 0).float().mean(), first.mean()) == pytest.approx((0.25, 1), abs=0.02)
    assert not torch.equal(first, second)
    assert torch.equal(dropout.eval()(ones), ones)
