"""The plot of a run."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from signtok.core import atomic_write, write_json

POINTS, PLOT = "curves.json", "curves.png"
LABELS = {
    "loss": "Training loss",
    "dev_loss": "Dev loss",
    "dev_bleu4": "Dev BLEU-4, greedy (higher is better)",
    "dev_wer": "Dev WER, greedy (lower is better)",
    "dev_top1": "Dev top-1 (higher is better)",
    "dev_cer": "Dev CER, greedy (lower is better)",
}


def save_curves(folder: Path, curves: Mapping[str, Sequence[dict[str, float]]]) -> None:
    write_json(folder / POINTS, list(curves.values()))
    if curves:
        with atomic_write(folder / PLOT) as scratch:
            draw_curves(curves).savefig(scratch, dpi=110)


def draw_curves(curves: Mapping[str, Sequence[dict[str, float]]]) -> Any:
    """A matplotlib figure of named curves."""
    from matplotlib.figure import Figure  # Slow to import, and workers never need it.

    names = [name for name in LABELS if any(name in curve[0] for curve in curves.values())]
    figure = Figure(figsize=(5 * len(names) + 2, max(3.6, 0.23 * len(curves))), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        for number, curve in enumerate(curves.values()):
            epochs = [point["epoch"] for point in curve]
            values = [point.get(name, math.nan) for point in curve]
            style = ("-", "--", ":")[number // 10 % 3]  # The colours repeat after ten.
            axes.plot(epochs, values, marker=".", color=f"C{number}", linestyle=style)
        axes.set(title=LABELS[name], xlabel="Epoch", ylim=(0, None))
        axes.grid(alpha=0.3)
    labels = [label.replace("$", r"\$") for label in curves]  # Not mathematics.
    figure.legend(figure.axes[0].lines, labels, loc="outside right upper", frameon=False, fontsize=9)
    return figure


def describe_point(point: dict[str, float]) -> str:
    scores = [
        f"{name.replace('_', ' ')} {point[name]:.{2 if name == 'dev_loss' else 1}f}"
        for name in point
        if name.startswith("dev")
    ]
    return ", ".join([f"epoch {point['epoch']:.0f}", f"loss {point['loss']:.2f}", *scores])
