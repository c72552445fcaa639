"""Fit the confidence of a model of single signs, and the line below which it calls a sign unknown."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from signtok.matching.templates import Match
from signtok.model.confidence import Verdict, shift_to_mean, sigmoid
from signtok.model.single_signs import Judgement, SignCalibration, SignReader
from signtok.training.example import Example

NETWORK_WEIGHTS = (1.0, 0.5, 2.0, 0.0)  # The first wins ties.
PRIOR_CLIPS = 8  # How firmly a calibration holds to its starting point.
# Percent of right answers that fall below the line. A fold lacks some templates, so fewer will in use.
FALSE_ALARMS = {"dev": 10, "folds": 18}
# The top is low enough for a new signer, even where all clips are of one.
UNKNOWN_BELOW = (-0.5, -0.22)


class Trial(NamedTuple):
    """A held-out clip, as a reader that lacks it has read it. Without a signer, it has no matches."""

    example: Example
    reader: SignReader
    matches: list[Match]
    opinion: np.ndarray | None

    def verdict(self, calibration: SignCalibration) -> Verdict | None:
        if not self.matches:
            return None
        return self.reader.verdict(self.example.tokens, self.matches, self.opinion, calibration)

    def judged(self, weight: float) -> tuple[Judgement, bool]:
        """Of a clip with one match; and whether it is right."""
        (judgement,) = self.reader.judge(self.matches, self.opinion, weight)
        return judgement, self.reader.names[judgement.ranking[0]] == self.example.text


def keep_signers_apart(trials: Sequence[Trial]) -> bool:
    """Whether, in cross-validation, each clip was read without any other of its signer's."""
    pairs = {(one.example.signer, one.example.fold) for one in trials}
    signers = {signer for signer, _ in pairs}
    return all(signers) and len(signers) == len(pairs) > 1


def calibrate_signs(
    trials: Sequence[Trial], start: SignCalibration, earlier_clips: int, are_dev: bool, may_weigh: bool
) -> SignCalibration:
    """`start` rests on `earlier_clips`, those of the first model, and holds the more firmly for them.

    `may_weigh` says that the translator is new, so that its weight is still to be chosen.
    """
    trials = [trial for trial in trials if len(trial.matches) == 1]
    weight = start.network_weight
    if may_weigh:
        weight = max(NETWORK_WEIGHTS, key=lambda weight: sum(one.judged(weight)[1] for one in trials))
    if not trials:
        return start.model_copy(update={"network_weight": weight})
    judgements, are_right = zip(*(one.judged(weight) for one in trials), strict=True)
    log_odds, right = np.array([one.log_odds[0] for one in judgements]), np.array(are_right)

    expected, prior = sigmoid(log_odds + start.bias).mean(), PRIOR_CLIPS + earlier_clips
    bias = shift_to_mean(log_odds, (right.sum() + prior * expected) / (len(right) + prior))
    if not are_dev and not keep_signers_apart(trials):
        bias = min(bias, start.bias)  # These may all be of one signer, and a new one is harder.

    line, likeness = start.unknown_below, np.array([one.likeness for one in judgements])[right]
    if len(likeness):
        own = np.percentile(likeness, FALSE_ALARMS["dev" if are_dev else "folds"])
        line = np.clip(np.average([own, line], weights=[len(likeness), prior / 2]), *UNKNOWN_BELOW)
    return SignCalibration(bias=bias, unknown_below=float(line), network_weight=weight)
