"""Random changes to a clip's stored tokens that keep its meaning."""

import cv2
import numpy as np

from signtok.config.settings import AugmentSettings
from signtok.core.handedness import can_mirror, mirror
from signtok.core.tokens import Parts
from signtok.encoders.batch import InputFormat, token_count
from signtok.text.vocabulary import RESERVED, Vocabulary


def augment(parts: Parts, source: InputFormat, settings: AugmentSettings, rng: np.random.Generator) -> Parts:
    """The input is left as it is."""
    order = warp_time(token_count(parts), settings.speed, rng)
    parts = {name: part[order] for name, part in parts.items()}
    if source.symbols:
        return {"symbols": _disturb(parts["symbols"], len(source.symbols.units), settings.symbol_noise, rng)}
    if can_mirror(source.spans) and rng.random() < settings.mirror:
        parts = mirror(parts, source.spans)
    if settings.affine:
        _warp_points(parts, source, settings.affine, rng)
    if settings.jitter:
        _jitter_hands(parts, source, settings.jitter, rng)
    _drop_spans(parts, source, settings.drop_span, rng)
    for side in ("left", "right"):
        if rng.random() < settings.drop_hand:
            _blank(parts, [span.name for span in source.spans if span.side == side], 0.4, rng)
    _blank(parts, list(parts), 2 * settings.time_mask, rng)
    return parts


def warp_time(count: int, speed: float, rng: np.random.Generator) -> np.ndarray:
    """The tokens to take for another tempo, which also drifts within the clip."""
    if not speed:
        return np.arange(count)
    new_count = max(1, round(count * (1 + speed) ** rng.uniform(-1, 1)))
    times = (np.arange(new_count) + rng.random()) / new_count
    times += speed * rng.uniform(-1, 1) * np.sin(np.pi * times) / np.pi
    return np.minimum((times * count).astype(int), count - 1)


def _blank(parts: Parts, names: list[str], most: float, rng: np.random.Generator) -> None:
    """Erase one run of tokens, of at most this share of the clip."""
    count = token_count(parts)
    length = int(rng.uniform(0, min(most, 1)) * count)
    start = rng.integers(count - length + 1)
    for name in names:
        parts[name][start : start + length] = 0


def _drop_spans(parts: Parts, source: InputFormat, chance: float, rng: np.random.Generator) -> None:
    """Erase whole parts, so that none is relied on alone. One view of the hands always stays."""
    names = list(dict.fromkeys(span.part for span in source.spans))
    of_hands = list(dict.fromkeys(span.part for span in source.spans if span.side)) or names
    kept = of_hands[rng.integers(len(of_hands))]
    dropped = {name for name in names if name != kept and rng.random() < chance}
    for span in source.spans:
        if span.part in dropped:
            parts[span.name][:] = 0


def _jitter_hands(parts: Parts, source: InputFormat, strength: float, rng: np.random.Generator) -> None:
    """Another signer's hand: each is turned in space about its centre, and its joints sit a little apart."""
    for span in source.spans:
        if span.kind == "points" and span.side and (points := parts[span.name]).any():
            seen = points[..., 3:] > 0
            centre = points[..., :3].sum(axis=1, keepdims=True) / seen.sum(axis=1, keepdims=True).clip(1)
            offsets = (points[..., :3] - centre) * seen
            size = np.sqrt(np.square(offsets).sum() / seen.sum())
            turn = cv2.Rodrigues(rng.normal(0, 0.15 * strength, 3))[0].astype(np.float32)
            joints = rng.normal(0, 0.04 * strength * size, (points.shape[1], 3))
            points[..., :3] = (centre + offsets @ turn + joints) * seen


def _warp_points(parts: Parts, source: InputFormat, strength: float, rng: np.random.Generator) -> None:
    """Another camera: turn, stretch, shear and shift all points alike. Features are left alone."""
    angle = rng.normal(0, 0.12 * strength)
    turn = np.array([[np.cos(angle), -np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
    stretch = np.eye(3) + rng.normal(0, 0.1 * strength, (3, 3)) * [[1, 1, 0], [1, 1, 0], [1, 1, 1]]
    warp = np.eye(4, dtype=np.float32)
    warp[:3, :3] = turn @ stretch * np.exp(rng.normal(0, 0.1 * strength))
    shift = np.array([*rng.normal(0, 0.1 * strength, 2), 0, 0], np.float32)
    for span in source.spans:
        if span.kind == "points":
            points = parts[span.name]
            warped = (points.reshape(-1, 4) @ warp + shift).reshape(points.shape)
            parts[span.name] = warped * (points[..., 3:] > 0)


def _disturb(symbols: np.ndarray, kinds: int, share: float, rng: np.random.Generator) -> np.ndarray:
    """Mask, replace and drop symbols (time,), as a recognizer would."""
    draws = rng.random(len(symbols)) / max(share, 1e-12)
    if draws.min() >= 1:
        return symbols
    symbols[draws < 1 / 3] = Vocabulary.special.unknown
    replaced = (draws >= 1 / 3) & (draws < 2 / 3)
    # Symbols are numbered by frequency, so a log-uniform number is about as common as a real one.
    symbols[replaced] = RESERVED - 1 + np.floor((kinds + 1) ** rng.random(replaced.sum()))
    kept = (draws < 2 / 3) | (draws >= 1)
    return symbols[kept] if kept.any() else symbols
