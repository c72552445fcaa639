"""The plot of a run."""

from collections.abc import Sequence
from pathlib import Path

from signtok.core.files import replacing, write_json

LABELS = {
    "loss": "Training loss",
    "dev_bleu4": "Dev BLEU-4, greedy (higher is better)",
    "dev_wer": "Dev WER, greedy (lower is better)",
    "dev_top1": "Dev top-1 (higher is better)",
    "dev_cer": "Dev CER, greedy (lower is better)",
}


def save_curves(folder: Path, curves: Sequence[Sequence[dict[str, float]]], each: str = "Member") -> None:
    """curves: each member's points."""
    from matplotlib.figure import Figure  # Slow to import, and workers never need it.

    write_json(folder / "curves.json", curves)
    names = [name for name in LABELS if name in curves[0][0]]
    figure = Figure(figsize=(5 * len(names), 3.6), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        for number, curve in enumerate(curves, 1):
            epochs, values = [point["epoch"] for point in curve], [point[name] for point in curve]
            axes.plot(epochs, values, marker=".", label=f"{each} {number}")
        axes.set(title=LABELS[name], xlabel="Epoch", ylim=(0, None))
        axes.grid(alpha=0.3)
    figure.axes[0].legend(frameon=False)
    with replacing(folder / "curves.png") as scratch:
        figure.savefig(scratch, dpi=110)


def describe_point(point: dict[str, float]) -> str:
    scores = [
        f"{name.replace('_', ' ')} {value:.1f}" for name, value in point.items() if name.startswith("dev")
    ]
    return ", ".join([f"epoch {point['epoch']:.0f}", f"loss {point['loss']:.2f}", *scores])
