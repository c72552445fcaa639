"""Fit a trained model's out-of-distribution detector and its confidence."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from signtok.metrics import shared_words
from signtok.model.confidence import EVEN, Calibration, Candidates, Evidence, sigmoid
from signtok.model.ensemble import Ensemble
from signtok.model.ood import Gaussian, OodDetector, Views
from signtok.training.example import Example
from signtok.training.tuning import Tuned

SAMPLE_CLIPS = 400
FOLDS = 10
USUAL = 95  # Percent of held-out clips.
MARGIN, WIDE_MARGIN = 1.12, 1.4  # Room for one more new signer; and for a first, or where word models help.
FALSE_ALARMS = 10  # Percent of right translations. People stop heeding a mark that is often on those.
UNSURE_BELOW = (0.3, 0.85)  # The range within which dev places the line.
PRIOR_CLIPS, FIRM_PRIOR_CLIPS = 2.0, 30.0  # How firmly a calibration holds to its starting point.


def with_ood_detector(
    ensemble: Ensemble, train: Sequence[Example], dev: Sequence[Example], known: OodDetector | None
) -> Ensemble:
    """`known` is the detector of the model that is being fine-tuned."""
    seen, unseen = _views(ensemble, train), _views(ensemble, dev)
    if not seen:
        return replace(ensemble, ood_detector=known)
    new_signers = {example.signer for example in dev} - {example.signer for example in train}
    margin = MARGIN if new_signers and not ensemble.word_models else WIDE_MARGIN
    states, tokens = (
        _gaussian([one[view] for one in seen], [one[view] for one in unseen], before, margin)
        for view, before in enumerate((known.states, known.tokens) if known else (None, None))
    )
    return replace(ensemble, ood_detector=OodDetector(states, tokens))


def _gaussian(seen: list[Tensor], unseen: list[Tensor], known: Gaussian | None, margin: float) -> Gaussian:
    """seen, unseen: each training and dev clip's vectors."""

    def fit(clips: list[Tensor]) -> Gaussian:
        own = Gaussian.fit(torch.cat(clips))
        return known.joined(own) if known else own

    def usual(distances: list[float]) -> float:
        # Among few clips, the percentile is the one clip that the tracker got wrong.
        return margin * float(min(np.percentile(distances, USUAL), 2 * np.median(distances)))

    # A Gaussian lies too close to the clips that it was fitted on, most of all when they are few.
    left_out = []
    for fold in range(min(FOLDS, len(seen))):
        others = fit([clip for number, clip in enumerate(seen) if number % FOLDS != fold] or seen)
        left_out += [others.distance(clip)[0] for clip in seen[fold::FOLDS]]
    whole = fit(seen)
    limits = usual(left_out), usual([whole.distance(clip)[0] for clip in unseen] or [0.0])
    return replace(whole, limit=max(*limits, known.limit if known else 1.0))


def calibrate(ensemble: Ensemble, dev: Sequence[Example], tuned: Tuned, start: Calibration) -> Calibration:
    """Fit confidence to the share of right words in the dev translations."""
    if not tuned.nbest_lists:
        return start
    found = [Candidates(ensemble, nbest, tuned.settings) for nbest in tuned.nbest_lists]
    references = [example.text for example in dev if example.tokens.has_signer]
    evidence = np.array([one.evidence(one.best) for one in found])
    right = [shared_words(one.text(one.best), text) for one, text in zip(found, references, strict=True)]
    if tuned.settings.hmm_weight:
        fitted = fit_calibration(evidence, np.array(right), start, FIRM_PRIOR_CLIPS)
        return fitted.model_copy(update={"unsure_below": start.unsure_below})
    return fit_calibration(evidence, np.array(right), start)


def fit_calibration(
    evidence: np.ndarray, right: np.ndarray, start: Calibration, prior_clips: float = PRIOR_CLIPS
) -> Calibration:
    """evidence: (clips, kinds). right: (clips,), from 0 to 1. Few clips move it little from `start`.

    No weight may be negative. One dev signer's habits can make worse evidence look better, and a model
    that learned this would trust nonsense most.
    """
    centre, scale = evidence.mean(axis=0), np.maximum(evidence.std(axis=0), 0.1)
    inputs = np.column_stack([(evidence - centre) / scale, np.ones(len(evidence))])
    prior = np.append(start.weights * scale, start.bias + centre @ start.weights)
    lowest = np.append(np.zeros(len(scale)), -np.inf)
    # Projected gradient descent, with a step that the loss's greatest curvature allows.
    step, weights = 1 / (np.linalg.norm(inputs, 2) ** 2 / 4 + prior_clips), prior
    for _ in range(2000):
        errors = sigmoid(inputs @ weights) - right
        weights = np.maximum(weights - step * (errors @ inputs + prior_clips * (weights - prior)), lowest)
    plain = weights[:-1] / scale
    of_right = sigmoid(inputs @ weights)[right == 1]
    enough = len(of_right) >= 200 / FALSE_ALARMS
    line = np.percentile(of_right, FALSE_ALARMS).clip(*UNSURE_BELOW) if enough else start.unsure_below
    if 2 * len(of_right) < len(right):
        # Where few translations are wholly right, most of the useful ones lie below them.
        line = min(line, EVEN)
    bias = float(weights[-1] - centre @ plain)
    return Calibration(weights=Evidence(*plain.tolist()), bias=bias, unsure_below=float(line))


def _views(ensemble: Ensemble, examples: Sequence[Example]) -> list[Views]:
    clips = [example.tokens for example in examples if example.tokens.has_signer]
    sample = np.random.default_rng(0).permutation(len(clips))[:SAMPLE_CLIPS]
    return ensemble.views([clips[index] for index in sample])
