import shutil

import numpy as np
import pytest
import torch
from support import QUICK, write_table

import signtok
from signtok.config.settings import SearchSettings
from signtok.model.confidence import Calibration, Candidates, Evidence
from signtok.model.ensemble import NBest
from signtok.model.ood import Gaussian
from signtok.search import Hypothesis
from signtok.training.calibration import fit_calibration


def confidences(calibration, evidence):
    return np.array([calibration.confidence(Evidence(*row)) for row in evidence])


def test_calibration_finds_the_true_chances():
    rng = np.random.default_rng(0)
    evidence = rng.normal(size=(2000, 5))
    chances = 1 / (1 + np.exp(1 - 2 * evidence[:, 0] - evidence[:, 3]))
    fitted = fit_calibration(evidence, rng.random(2000) < chances, Calibration())
    assert np.abs(confidences(fitted, evidence) - chances).mean() < 0.03


def test_worse_evidence_never_raises_confidence():
    evidence = np.random.default_rng(0).normal(size=(200, 5))
    assert fit_calibration(evidence, evidence[:, 1] < 0, Calibration()).weights.likelihood == 0


def test_two_right_dev_clips_do_not_make_a_toss_up_certain():
    fitted = fit_calibration(np.array([[4.0, 0, 0, -2, 0]] * 2), np.ones(2), Calibration())
    assert fitted.confidence(Evidence(0, -0.7, 0, -2, 0)) < 0.5


def test_distance_counts_in_standard_deviations():
    gaussian = Gaussian.fit(torch.tensor([[2.0, 1], [2, -1], [-2, 1], [-2, -1]]))
    # Vectors at 0 and at 3 deviations: the root of (0 + 9) / 2, and 3.
    assert gaussian.distance(torch.tensor([[0.0, 0], [6, 0]])) == pytest.approx((4.5**0.5, 3), rel=0.01)


@pytest.fixture(scope="module")
def arrays(tmp_path_factory):
    """A model of two signs, each a direction among 16 channels."""
    folder, rng, rows = tmp_path_factory.mktemp("arrays"), np.random.default_rng(0), []
    for number in range(80):
        np.save(folder / f"{number}.npy", np.eye(16)[number % 2] * 5 + rng.normal(0, 0.1, (8, 16)))
        rows.append({"features": f"{number}.npy", "text": ("yes", "no")[number % 2]})
    signtok.train(
        write_table(folder / "c.csv", rows),
        folder / "model",
        settings=QUICK | {"training.epochs": 15, "text.single_signs": False},
    )
    return folder


def test_signing_unlike_the_training_data_is_unsure(arrays, command):
    np.save(arrays / "foreign.npy", np.random.default_rng(1).normal(0, 5, (8, 16)))
    known, foreign = signtok.load(arrays / "model").translate_many([arrays / "0.npy", arrays / "foreign.npy"])
    assert (known.text, known.unsure, known.doubt) == ("yes", False, None)
    assert (foreign.unsure, foreign.doubt) == (True, "unlike the training data")
    assert foreign.confidence < 0.5 < known.confidence
    assert command("translate", arrays / "model", arrays / "foreign.npy")[1] == f"[?] {foreign.text}\n"


def test_a_model_that_lost_its_sense_of_the_familiar_is_refused(arrays, tmp_path):
    (shutil.copytree(arrays / "model", tmp_path / "copy") / "familiarity.safetensors").unlink()
    with pytest.raises(signtok.SigntokError, match="damaged"):
        signtok.load(tmp_path / "copy")


def test_alternatives_differ_and_rank_below_the_translation(toy_model):
    translation = signtok.load(toy_model).translate("RAIN SUN WIND")
    ranked = [translation, *translation.alternatives]
    assert len({one.text for one in ranked}) == 4
    assert [one.confidence for one in ranked] == sorted((one.confidence for one in ranked), reverse=True)


def test_the_word_that_the_search_disagrees_on_has_the_lowest_confidence(toy_model):
    ensemble = signtok.load(toy_model).ensemble
    found = {"rain sun wind": -0.7, "rain fog wind": -0.8, "rain sun": -4.0}
    nbest = NBest([Hypothesis(ensemble.vocabulary.encode(text), score) for text, score in found.items()])
    verdict = Candidates(ensemble, nbest, SearchSettings()).verdict(Calibration(), 1)
    rain, sun, wind = (word.confidence for word in verdict.words)
    assert sun < wind < rain
    assert (rain + sun + wind) / 3 == pytest.approx(verdict.confidence)


def test_the_line_rises_where_most_translations_are_right():
    evidence = np.zeros((200, 5))
    evidence[:, 0] = np.linspace(-2, 6, 200)
    mostly, seldom = (fit_calibration(evidence, evidence[:, 0] > at, Calibration()) for at in (-1, 4))
    assert mostly.unsure_below > 0.7
    assert seldom.unsure_below <= 0.5


def test_a_model_of_drawn_hands_is_unsure_of_real_signing(video_model, data):
    videos = sorted((data / "phoenix/clips/videos").iterdir())[:3]
    found = signtok.load(video_model).translate_many(videos, end=1)
    assert [one.doubt for one in found] == ["unlike the training data"] * 3
