"""Choose the search settings on dev."""

import itertools
import time
from collections.abc import Sequence
from typing import NamedTuple

from signtok.config.settings import SearchSettings
from signtok.metrics import quick_score
from signtok.model.ensemble import Ensemble, NBest
from signtok.training.defaults import MIN_DEV
from signtok.training.example import Example

# Settings that need a search for each value. One that starts at 0 does not suit the corpus, and stays there.
SEARCHES = {"ngram_weight": (0.0, 0.3, 1.0), "ctc_weight": (0.3, 0.0, 0.8), "beam": (16,)}
LENGTH_PENALTIES = (1.0, 2.0, 1.5, 3.0, 0.0)


class Tuned(NamedTuple):
    settings: SearchSettings
    texts: list[str]  # For each dev clip.
    nbest_lists: list[NBest]  # For each dev clip that shows a signer.


def tune_search(
    ensemble: Ensemble,
    dev: Sequence[Example],
    user_settings: SearchSettings,
    start: SearchSettings,
    metric: str,
    deadline: float,
) -> Tuned:
    """The best settings and their translations. What the user set, in `user_settings`, stays as it is.

    Past the first, a search starts only if it should end before `deadline`, by `time.monotonic`.
    """

    def choices(name: str, values: Sequence[float]) -> Sequence[float]:
        """The starting value comes first, and so wins ties."""
        own = getattr(start, name)
        # With word models, the start is made for new signers, and a few dev clips would only undo that.
        is_fixed = name in user_settings.model_fields_set or (start.hmm_weight and len(dev) < MIN_DEV)
        return [own] if is_fixed else [own, *(value for value in values if value != own)]

    references = [example.text for example in dev]
    seen = [example.tokens for example in dev if example.tokens.has_signer]
    sign = 1 if metric == "bleu4" else -1
    by_consensus = choices("consensus", (True, False) if metric == "bleu4" else (False,))
    rankings = list(itertools.product(by_consensus, choices("length_penalty", LENGTH_PENALTIES)))
    # Each trial changes one setting of the best so far.
    trials: list[dict[str, float]] = [{}]
    for name, values in SEARCHES.items():
        if getattr(start, name):
            trials += [{name: value} for value in choices(name, values)[1:]]

    best, best_score, seconds_a_beam = Tuned(start, [], []), -float("inf"), 0.0
    for trial in trials:
        settings, began = best.settings.model_copy(update=trial), time.monotonic()
        if best.texts and began + seconds_a_beam * settings.beam > deadline:
            break
        found = ensemble.search(seen, settings)
        for consensus, penalty in rankings:
            settings = settings.model_copy(update={"consensus": consensus, "length_penalty": penalty})
            chosen = (ensemble.choose(nbest.hypotheses, settings) for nbest in found)
            texts = [next(chosen) if example.tokens.has_signer else "" for example in dev]
            if (score := sign * quick_score(metric, texts, references)) > best_score:
                best, best_score = Tuned(settings, texts, found), score
        seconds_a_beam = (time.monotonic() - began) / settings.beam
    return best
