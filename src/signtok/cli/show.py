"""Results as text for people, or as JSON."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from signtok.core import write_json
from signtok.core.score_names import SCORE_NAMES
from signtok.core.translation import UNSURE_MARK, Translation


def result(value: Any, as_json: bool, as_text: Callable[[Any], str]) -> None:
    if value:  # Under torchrun, only the first process has one.
        print(json.dumps(value) if as_json else as_text(value))


def json_value(value: Any, path: Path | None, overwrite: bool) -> None:
    if path:
        write_json(path, value, overwrite=overwrite)
    else:
        print(json.dumps(value))


def scores(values: dict[str, Any]) -> str:
    blind = values.get("blind")
    lines = [f"{'':8}{'Score':>8}   95% interval" + (f"{'Blind':>10}" if blind else "")]
    for key, name in SCORE_NAMES.items():
        if key not in values["intervals"]:
            lines += [f"{name} {values[key]:.2f}"] if key in values else []
            continue
        low, high = values["intervals"][key]
        baseline = f"{blind[key]:8.2f}" if blind else ""
        lines.append(f"{name:8}{values[key]:8.2f}   {low:5.1f} to {high:5.1f}{baseline}")
    lines.append(f"Split '{values['split']}': {values['count']} clips. {values['signature']}")
    lines += left_out(values, "clips")
    if blind:
        lines.append(f'Blind ignores the signing, and always says "{blind["text"]}".')
    return "\n".join(lines)


def left_out(values: dict[str, Any], things: str) -> list[str]:
    count = values["seen_in_training"]
    return [f"{count} more {things} were seen in training, and are left out."] if count else []


def dev_scores(values: dict[str, Any]) -> str:
    if not values["count"]:
        return "Trained, without clips to score."
    return f"{values['split'].capitalize()} scores\n{scores(values)}"


def doubts(translations: Sequence[Translation]) -> None:
    for doubt, count in Counter(one.doubt for one in translations if one.doubt).items():
        warning = f"Warning: unsure of {count} of {len(translations)}, marked {UNSURE_MARK}: {doubt}."
        print(warning, file=sys.stderr)


def tracking(found: dict[str, Any]) -> str:
    return (
        f"{found['frames']} frames. Left hand found in {found['left_found']:.0%}, "
        f"right in {found['right_found']:.0%}, either in {found['any_hand_found']:.0%}."
    )


def tokenizing(summary: dict[str, Any]) -> str:
    spans = ", ".join(f"{name} ({size})" for name, size in summary["spans"].items())
    lines = [f"{summary['clips']} clips, {summary['tokens']} tokens: {spans}."]
    return "\n".join(lines + [f"No signer found in {name}" for name in summary["no_signer"]])


def cache(info: dict[str, Any]) -> str:
    return (
        f"Store: {info['path']} "
        f"({info['tracks']} tracks, {info['tokens']} token arrays, {info['bytes'] / 1e6:.0f} MB)\n"
        f"Weights: {info['weights']} ({'at hand' if info['has_weights'] else 'not fetched yet'})"
    )


def demo(values: dict[str, Any]) -> str:
    samples = "\n".join(
        f"  {one['id']}  signed: {one['reference']:36} read: {one['hypothesis']}"
        for one in values["translations"][:5]
    )
    return f"""Unseen sentences:
{samples}

{scores(values)}

This corpus is drawn and its language is made up: real signing is far harder.
With a table of your own videos (columns: video, text), run:
  signtok train corpus.csv -o model
  signtok evaluate model corpus.csv
  signtok translate model new.mp4"""
