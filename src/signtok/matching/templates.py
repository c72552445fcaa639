"""Signs read by their likeness to the clips that taught them, under dynamic time warping.

Nothing is trained by gradient, so one clip can teach a sign, and adding signs takes none away.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from signtok.core.handedness import can_mirror, mirror, right_handed, swap_sides
from signtok.core.tokens import Tokens
from signtok.matching.alignment import best_sequence, warped_distances
from signtok.matching.features import Features, describe, resample

LENGTH = 12  # Steps of a template.
WIDTH = 96  # Of the space in which steps are compared.
WHITENING = 0.02  # Directions with more than this share of the variance are shrunk.
FIT_TEMPLATES = 300  # The space is fitted on no more than these.
NEIGHBOURS, HUB_WEIGHT = 10, 0.5
CLOSE, UNRELATED = 0.85, 1.15  # The usual distance of a good match, and that between two signs.
COUNT_WEIGHT = 0.1
SOFTNESS = 0.05  # How much nearer one template must be to outvote another of its sign.
# Costs in a row of signs: of a step between two, beyond its nearest state's; of a skipped state; of a sign.
TRANSITION, SKIP, PENALTY = 0.6, 0.1, 1.7
MISFIT, SAMPLE_STEPS = 0.55, 16
MAX_TRANSITION = 0.5  # Seconds.
# How much nearer than the whole clip its signs must be: several of them, or one that is only part of it.
ROW_GAIN, PART_GAIN = 0.02, 0.12
LOW_SIGN = 0.1  # How much further than the whole clip a sign at either end may be.
BLOCK = 4_000_000  # Costs that are held at once.


class Match(NamedTuple):
    """One sign of a clip."""

    distances: np.ndarray  # To each taught sign, (signs,).
    start: int  # In tokens.
    stop: int


def variants(tokens: Tokens, may_mirror: bool) -> list[Features]:
    """The clip as by a right-handed signer; its mirror image; and both with the hands' sides mistaken."""
    spans, clips = tokens.spans, [right_handed(tokens.parts(), tokens.spans, may_mirror)]
    if may_mirror and can_mirror(spans):
        clips.append(mirror(clips[0], spans))
        clips += [swap_sides(parts, spans) for parts in clips]
    return [describe(parts, spans, tokens.rate) for parts in clips]


def as_templates(clip: Sequence[Features]) -> np.ndarray:
    """A clip of one sign in its variants, (variants, LENGTH, features)."""
    return np.stack([resample(one.values[one.signing], LENGTH) for one in clip])


@dataclass(frozen=True)
class Templates:
    clips: np.ndarray  # (templates, LENGTH, features), float16.
    signs: np.ndarray  # (templates,): each one's sign.
    mean: np.ndarray  # (features,)
    projection: np.ndarray  # (features, WIDTH)
    offsets: np.ndarray  # (templates,)

    @classmethod
    def fit(cls, taught: Sequence[np.ndarray], signs: np.ndarray) -> Templates:
        """Each is what `as_templates` gives. Its first variant is kept."""
        clips, signs = np.stack([one[0] for one in taught], dtype=np.float16), signs.astype(np.int64)
        sample = np.random.default_rng(0).permutation(len(clips))[:FIT_TEMPLATES]
        steps = clips[sample].reshape(-1, clips.shape[2]).astype(np.float32)
        # The mean of a few signs is much like each of them, so less of it is taken away.
        mean = steps.mean(axis=0) * (1 - 3 / (len(set(signs)) + 3))
        variances, axes = np.linalg.eigh((steps - mean).T @ (steps - mean))
        scales = (1 + variances.clip(0) / (WHITENING * variances.sum() + 1e-9)) ** -0.5
        plain = cls(clips, signs, mean, (axes * scales)[:, -WIDTH:], np.zeros(len(clips), np.float32))
        # A template that lies near many other signs would be chosen too often.
        distances = np.stack([plain._warped(taught[index]) for index in sample])
        of_others = np.where(signs[sample, None] == signs, np.nan, distances)
        nearest = np.nan_to_num(np.sort(of_others, axis=0)[:NEIGHBOURS], nan=UNRELATED).mean(axis=0)
        return cls(clips, signs, mean, plain.projection, HUB_WEIGHT * (nearest - np.median(nearest)))

    def check(self, signs: int, features: int) -> None:
        """Of what a file held."""
        count, width = len(self.clips), min(WIDTH, features)
        shapes = (count, LENGTH, features), (count,), (features,), (features, width), (count,)
        arrays = self.clips, self.signs, self.mean, self.projection, self.offsets
        are_whole = all(
            one.shape == shape and np.isfinite(one).all() for one, shape in zip(arrays, shapes, strict=True)
        )
        if not are_whole or signs < 2 or self.signs.dtype != np.int64 or set(self.signs) != set(range(signs)):
            raise ValueError("its templates do not fit its signs")

    def distances(self, clips: np.ndarray) -> np.ndarray:
        """From one sign in its variants (variants, LENGTH, features) to each taught sign (signs,)."""
        votes = np.exp(-(self._warped(clips) - self.offsets).astype(float) / SOFTNESS)
        counts = np.bincount(self.signs)
        # Among more templates, one is bound to lie nearer. Only a difference beyond twofold is made up for,
        # or cross-validation would favour the sign that it has taken a clip from.
        excess = np.log(counts / np.median(counts))
        excess -= excess.clip(-np.log(2), np.log(2))
        return COUNT_WEIGHT * excess - SOFTNESS * np.log(np.bincount(self.signs, votes) / counts + 1e-30)

    def read(self, clip: Sequence[Features]) -> list[Match]:
        """The signs of a clip, which is given in its variants."""
        whole = Match(self.distances(as_templates(clip)), clip[0].signing.start, clip[0].signing.stop)
        if not (row := self._row(clip)):
            return [whole]
        each, limit = [one.distances.min() for one in row], whole.distances.min()
        # A low sign before or after a high one was taken for rest, and so is no part of `whole`.
        is_beyond = row[0].stop - whole.start < whole.start - row[0].start
        is_beyond |= whole.stop - row[-1].start < row[-1].stop - whole.stop
        has_low_sign = len(row) > 1 and is_beyond and max(each) < max(limit + LOW_SIGN, CLOSE)
        nearest = np.average(each, weights=[one.stop - one.start for one in row])
        if not has_low_sign and limit - nearest < (ROW_GAIN if len(row) > 1 else PART_GAIN):
            return [whole]
        # A sign that fits no template lies beside the others, and must not be passed over.
        row += [self._match(clip, start, stop) for start, stop in _unread(clip[0], row)]
        return sorted(row, key=lambda one: one.start)

    def _row(self, clip: Sequence[Features]) -> list[Match]:
        """One pass over the clip finds the signs' borders. Each stretch is then read as a clip is."""
        steps = self._embed(np.stack([one.steps() for one in clip]))
        row, scale = list[Match](), len(clip[0].values) / steps.shape[1]
        for _, first, last in best_sequence(self._step_scores(steps, clip[0].resting), SKIP, PENALTY):
            own = self._match(clip, start := int(first * scale), max(int(last * scale), start + 1))
            # Many signs repeat their movement, so without a rest between, the same sign twice counts once.
            is_same = bool(row) and row[-1].distances.argmin() == own.distances.argmin()
            if is_same and not clip[0].resting[row[-1].stop - 1 : own.start + 1].any():
                before = row.pop()
                own = Match((before.distances + own.distances) / 2, before.start, own.stop)
            row.append(own)
        return row

    def _match(self, clip: Sequence[Features], start: int, stop: int) -> Match:
        stretch = np.stack([resample(one.values[start:stop], LENGTH) for one in clip])
        return Match(self.distances(stretch), start, stop)

    def _step_scores(self, steps: np.ndarray, resting: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
        """For `best_sequence`. steps: embedded, (variants, time, WIDTH). Rest between signs costs nothing."""
        shares = resample(resting[:, None].astype(np.float32), steps.shape[1])[:, 0]
        size = max(1, BLOCK // (len(steps) * LENGTH * len(self.clips)))

        def scores(times: np.ndarray | slice) -> np.ndarray:
            return self.offsets - self._costs(steps[:, times]).min(axis=0)  # (time, LENGTH, templates)

        # A step that fits far worse than the clip's others belongs to no taught sign.
        active = np.flatnonzero(shares <= shares.min() + 0.5)
        floor = (
            np.percentile(scores(active[:: 1 + len(active) // SAMPLE_STEPS]).max(axis=(1, 2)), 70) - MISFIT
        )
        for first in range(0, len(shares), size):
            for own, rest in zip(scores(slice(first, first + size)), shares[first:], strict=False):
                yield own.T, max(own.max() - TRANSITION * (1 - rest), floor)

    def _warped(self, clip: np.ndarray) -> np.ndarray:
        """From a clip (variants, LENGTH, features) to each template (templates,), by its nearest variant."""
        return warped_distances(self._costs(self._embed(clip)).transpose(1, 2, 0, 3)).min(axis=0)

    def _costs(self, steps: np.ndarray) -> np.ndarray:
        """Embedded steps (..., WIDTH) to their distances from each template's, (..., LENGTH, templates)."""
        cosines = steps.reshape(-1, steps.shape[-1]) @ self._embedded
        np.subtract(2.01, np.multiply(cosines, 2, out=cosines), out=cosines)
        return np.sqrt(cosines, out=cosines).reshape(*steps.shape[:-1], LENGTH, -1)

    def _embed(self, steps: np.ndarray) -> np.ndarray:
        """(..., features) to (..., WIDTH). What lies outside that space shortens a step."""
        rows = steps.reshape(-1, steps.shape[-1]) - self.mean
        inside = rows @ self.projection
        shrunk = np.square(inside) @ (1 / np.square(self.projection).sum(axis=0) - 1)
        lengths = np.sqrt((np.square(rows).sum(axis=1) - shrunk).clip(0)) + 1e-3
        return (inside / lengths[:, None]).reshape(*steps.shape[:-1], -1)

    @cached_property
    def _embedded(self) -> np.ndarray:
        """(WIDTH, LENGTH * templates)."""
        return np.ascontiguousarray(self._embed(self.clips).transpose(2, 1, 0)).reshape(
            self.projection.shape[1], -1
        )


def _unread(clip: Features, row: Sequence[Match]) -> list[tuple[int, int]]:
    """The stretches of signing outside these matches that are too long for a transition."""
    unread = np.zeros(len(clip.values), bool)
    unread[clip.signing] = ~clip.resting[clip.signing]
    for one in row:
        unread[one.start : one.stop] = False
    stretches = np.flatnonzero(np.diff(unread, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [(start, stop) for start, stop in stretches if stop - start > MAX_TRANSITION * clip.rate]
