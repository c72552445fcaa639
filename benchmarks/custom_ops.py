"""Our dropout, losses and recurrent cells beside torch's own: forward and backward, on one thread.

    python benchmarks/custom_ops.py [--seconds 25]

Unless a row says otherwise, the sizes are those of a PHOENIX batch. Each operation runs with the layers next
to it, which both sides share, so a ratio includes the cost of passing its gradient on. The sides take turns.
As in training, they run in bfloat16 where the processor has it, unless SIGNTOK_FLOAT32 is set. Needs Linux.
"""

import argparse
import ctypes
import os
import statistics
import time
from functools import partial
from pathlib import Path

import torch
from measure import machine
from torch import nn
from torch.nn import functional

from signtok.decoders.recurrent import Cell
from signtok.encoders.layers import Dropout
from signtok.training.losses import ctc_loss, unit_loss

WIDTH, VOCABULARY = 192, 2900
CLIPS, UNITS, FRAMES = 100, 15, 30  # 1,500 target units, and two encoder states for each.
DROPOUT, SMOOTHING = 0.15, 0.5
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def states(*shape):
    return torch.randn(*shape, WIDTH, requires_grad=True)


def dropout_pair():
    """A Transformer's feed-forward block, with dropout inside it and after it."""
    inputs, expand, project = states(CLIPS, UNITS), nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)

    def loss(dropout):
        return (inputs + dropout(project(dropout(expand(inputs).relu())))).square().sum()

    leaves = [inputs, *expand.parameters(), *project.parameters()]
    return (partial(loss, Dropout(DROPOUT)), leaves), (partial(loss, nn.Dropout(DROPOUT)), leaves)


def unit_loss_pair():
    inputs, output = states(CLIPS * UNITS), nn.Linear(WIDTH, VOCABULARY)
    targets = torch.randint(VOCABULARY, (CLIPS * UNITS,))

    def ours():
        return unit_loss(output(inputs), targets, SMOOTHING)

    def theirs():
        return functional.cross_entropy(output(inputs), targets, label_smoothing=SMOOTHING, reduction="sum")

    return same_gradients(ours, theirs, [inputs, *output.parameters()])


def ctc_loss_pair():
    inputs, output = states(CLIPS, FRAMES), nn.Linear(WIDTH, VOCABULARY)
    # Ours gains from a batch that uses few distinct units, so they follow Zipf's law, as words do.
    frequencies = 1 / torch.arange(1, VOCABULARY)
    targets = 1 + frequencies.multinomial(CLIPS * UNITS, replacement=True).view(CLIPS, UNITS)  # 0 is blank.
    frames, lengths = torch.full((CLIPS,), FRAMES), torch.full((CLIPS,), UNITS)

    def ours():
        return ctc_loss(output(inputs), frames, targets, lengths, blank=0)

    def theirs():
        log_probs = output(inputs).log_softmax(dim=2, dtype=torch.float32).transpose(0, 1)
        return functional.ctc_loss(log_probs, targets, frames, lengths, reduction="sum", zero_infinity=True)

    return same_gradients(ours, theirs, [inputs, *output.parameters()])


def same_gradients(ours, theirs, leaves):
    """The two sides, once they are shown to do the same work."""
    gradients = [torch.autograd.grad(side(), leaves) for side in (ours, theirs)]
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)
    return (ours, leaves), (theirs, leaves)


def cell_pair(kind, clips=CLIPS, width=WIDTH):
    """A decoder layer with input feeding, which rules out nn.LSTM. One linear layer stands for attention."""
    embedded, attend = torch.randn(UNITS, clips, width, requires_grad=True), nn.Linear(width, width)
    own = Cell(kind, width, has_input=True)
    from_unit = nn.Linear(width, own.gate_size, bias=False)
    stock = (nn.LSTMCell if kind == "lstm" else nn.GRUCell)(2 * width, width)

    def ours():
        unit_gates = from_unit(embedded)[:, :, None]  # For all positions at once.
        fed = hidden = memory = unit_gates.new_zeros(clips, 1, width)
        outputs = []
        for gates in unit_gates.unbind():
            hidden, memory = own(own.from_input(fed) + gates, hidden, memory)
            outputs.append(fed := attend(hidden).tanh())
        return torch.stack(outputs).sum()

    def theirs():
        dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else torch.float32
        fed, state, outputs = torch.zeros(clips, width, dtype=dtype), None, []
        for unit in embedded.to(dtype).unbind():
            state = stock(torch.cat([unit, fed], dim=1), state)
            outputs.append(fed := attend(state[0] if kind == "lstm" else state).tanh())
        return torch.stack(outputs).sum()

    shared = [embedded, *attend.parameters()]
    return (ours, [*shared, *own.parameters(), from_unit.weight]), (theirs, [*shared, *stock.parameters()])


def timed(loss, leaves, bfloat16):
    began = time.process_time()
    with torch.autocast("cpu", torch.bfloat16, bfloat16):
        value = loss()
    torch.autograd.grad(value, leaves)
    return time.process_time() - began


def compare(name, sides, seconds, bfloat16):
    for side in sides * 2:  # The first calls draw the mask pool and build oneDNN's kernels.
        timed(*side, bfloat16)
    times, deadline = ([], []), time.monotonic() + seconds
    while len(times[0]) < 5 or time.monotonic() < deadline:
        for at in (0, 1) if len(times[0]) % 2 else (1, 0):
            times[at].append(timed(*sides[at], bfloat16))
    ours, theirs = (1000 * statistics.median(side) for side in times)
    low, middle, high = statistics.quantiles([theirs / ours for ours, theirs in zip(*times, strict=True)])
    gain = f"{middle:.2f}x ({low:.2f} to {high:.2f})"
    print(f"| {name} | {ours:.1f} | {theirs:.1f} | {gain} | {len(times[0])} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=25, help="of timing, in all")
    args = parser.parse_args()

    torch.set_num_threads(1)
    torch.manual_seed(0)
    # Training keeps freed memory. Without that, page faults would count against the side that allocates more.
    ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 512 << 20)
    ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 32 << 20)
    bfloat16 = "bf16" in Path("/proc/cpuinfo").read_text() and not os.environ.get("SIGNTOK_FLOAT32")
    pairs = {
        "Dropout, in a feed-forward block": dropout_pair(),
        "Cross-entropy, with the output layer": unit_loss_pair(),
        "CTC, with the output layer": ctc_loss_pair(),
        "LSTM cell, unrolled": cell_pair("lstm"),
        "GRU cell, unrolled": cell_pair("gru"),
        "LSTM cell, 8 clips of width 128, as in a small corpus": cell_pair("lstm", 8, 128),
        "GRU cell, 1 clip of width 1,000, as in the camgoz preset": cell_pair("gru", 1, 1000),
        "GRU cell, 16 clips of width 1,000, as in the paper": cell_pair("gru", 16, 1000),
    }
    print(f"{machine()}; torch {torch.__version__}, {'bfloat16' if bfloat16 else 'float32'}\n")
    print("| Operation | Ours (CPU ms) | torch's (CPU ms) | Speed-up (quartiles) | Pairs |")
    print("|---|---|---|---|---|")
    for name, sides in pairs.items():
        compare(name, sides, args.seconds / len(pairs), bfloat16)


if __name__ == "__main__":
    main()
