"""Single signs as a task: templates of the clips, and a translator beside them where clips are many."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from signtok.config.reading import with_defaults
from signtok.config.settings import Settings
from signtok.core import SigntokError, log
from signtok.core.problems import some_of
from signtok.corpora.splits import CROSS_VALIDATION
from signtok.encoders.batch import InputFormat
from signtok.matching.templates import Templates, as_templates, variants
from signtok.metrics.scores import score_texts
from signtok.model.confidence import Calibration
from signtok.model.ensemble import Ensemble
from signtok.model.folder import save_folder
from signtok.model.model import Pipeline
from signtok.model.single_signs import SignCalibration, SignReader
from signtok.model.translator import Translator
from signtok.text import Vocabulary
from signtok.tokenizers.footage import tokens_key
from signtok.trainer.task import Budget, Plan, Status
from signtok.training.data import Data
from signtok.training.example import Example
from signtok.training.sign_calibration import Trial, calibrate_signs, keep_signers_apart
from signtok.training.translation_task import TranslationTask

FEW_CLIPS = 5  # Of a typical sign. From no more than these, a network learns less than templates hold.
ROW_SECONDS = 8.0  # The longest row of signs to expect, for cutting recordings.
MAX_TEMPLATES = 20  # Of one sign, from one corpus.


@dataclass(frozen=True)
class SingleSignTask(TranslationTask):
    @classmethod
    def of(cls, data: Data, user_settings: Settings) -> TranslationTask:
        if len({example.text for example in data.train if example.tokens.has_signer}) < 2:
            raise SigntokError(
                "A model must have two signs to tell apart. Add clips of another, with hands in view."
            )
        # The translator's search lists the signs that it finds likely.
        return super().of(data, with_defaults(user_settings, {"search": {"beam": 10, "hmm_weight": 0}}))

    @classmethod
    def of_base(cls, base: Pipeline, data: Data, user_settings: Settings) -> SingleSignTask:
        """The base's translator stays as it is, so the old signs are read as before."""
        settings = base.config.settings
        device = settings.training.model_copy(update={"device": user_settings.training.device})
        settings = settings.model_copy(update={"training": device})
        source = InputFormat.of(base.config.spans, None, settings)
        return cls(data, source, Vocabulary("word", []), settings, user_settings, base)

    def plan(self) -> Plan:
        typical = np.median(list(Counter(example.text for example in self.data.train).values()))
        if self.data.dev and typical > FEW_CLIPS and not self.base:
            return super().plan()
        return Plan(0, Budget())

    def describe(self, plan: Plan) -> str:
        signs = len({example.text for example in self.data.train})
        own = f"Making templates of {signs} signs from {len(self.data.train)} clips"
        return f"{own}. {super().describe(plan)}" if plan.members else f"{own}, and training no network"

    def save(
        self, networks: Sequence[Translator], statuses: Sequence[Status], folder: Path
    ) -> dict[str, Any]:
        data, base = self.data, self.base
        ensemble = base.ensemble if base else None
        if networks:
            ensemble = Ensemble(networks, self.source, self.training.label_smoothing)
        taught = self._taught()
        reader = self._reader(taught)
        if data.dev:
            trials = self._trials(reader, ensemble, data.dev)
        else:
            trials = self._cross_validation(taught, ensemble)
        start = base.config.signs if base and base.config.signs else SignCalibration()
        earlier = len(base.signs.templates.clips) if base and base.signs else 0
        calibration = calibrate_signs(trials, start, earlier, bool(data.dev), may_weigh=bool(networks))
        verdicts = [trial.verdict(calibration) for trial in trials]
        scores = dict[str, Any](count=0)
        if trials:
            scores = score_texts(
                [one.text if one else "" for one in verdicts], [one.example.text for one in trials]
            )
        scores |= {"split": "dev" if data.dev else CROSS_VALIDATION}
        scores |= {"seen_in_training": len(data.all_dev) - len(data.dev)}
        ensemble = ensemble if calibration.network_weight else None
        config = self._config(ensemble, self.settings.search, Calibration(), scores)
        config.signs = calibration
        config.sentence_seconds = config.sentence_seconds and max(config.sentence_seconds, ROW_SECONDS)
        if not data.dev:
            keys = (tokens_key(trial.example.tokens) for trial in trials)
            config.cross_validation = {key: one and one[:3] for key, one in zip(keys, verdicts, strict=True)}
        save_folder(folder, config, data.tokenizer, ensemble, reader, data.seen)
        return scores

    def _taught(self) -> list[tuple[Example, np.ndarray]]:
        """The clips that become templates, with those."""
        counts, taught = Counter[str](), []
        for index in np.random.default_rng(self.training.seed).permutation(len(self.data.train)):
            example = self.data.train[index]
            if example.tokens.has_signer and counts[example.text] < MAX_TEMPLATES:
                counts[example.text] += 1
                templates = as_templates(variants(example.tokens, self.source.may_mirror))
                taught.append((example, templates.astype(np.float16)))
        if lost := sorted({example.text for example in self.data.train} - counts.keys()):
            log.warning("No clip shows hands for %s, so that is not taught. Record it again.", some_of(lost))
        return taught

    def _reader(self, taught: Sequence[tuple[Example, np.ndarray]], without: int | None = None) -> SignReader:
        """Of the base's templates and these, without one fold. A clip that comes again takes its new name."""
        named = dict[bytes, tuple[str, np.ndarray]]()
        if old := self.base and self.base.signs:
            pairs = zip(old.templates.signs, old.templates.clips, strict=True)
            named = {clip.tobytes(): (old.names[sign], clip[None]) for sign, clip in pairs}
        kept = [(example, clip) for example, clip in taught if without is None or example.fold != without]
        for _, clip in kept:
            named.pop(clip[0].tobytes(), None)
        texts, clips = zip(*named.values(), *((example.text, clip) for example, clip in kept), strict=True)
        numbers = {name: number for number, name in enumerate(sorted(set(texts)))}
        templates = Templates.fit(clips, np.array([numbers[text] for text in texts]))
        return SignReader(list(numbers), templates, self.source.may_mirror)

    def _trials(
        self, reader: SignReader, ensemble: Ensemble | None, examples: Sequence[Example]
    ) -> list[Trial]:
        seen = [example.tokens for example in examples if example.tokens.has_signer]
        read = iter(reader.read(seen, ensemble, self.settings.search))
        return [
            Trial(one, reader, *(next(read) if one.tokens.has_signer else ([], None))) for one in examples
        ]

    def _cross_validation(
        self, taught: Sequence[tuple[Example, np.ndarray]], ensemble: Ensemble | None
    ) -> list[Trial]:
        """Each fold is read by templates that were fitted without it."""
        trials, old = [], set(self.base.signs.names if self.base and self.base.signs else ())
        for fold in sorted({example.fold for example in self.data.train if example.fold is not None}):
            known = old | {example.text for example, _ in taught if example.fold != fold}
            held = [example for example in self.data.train if example.fold == fold and example.text in known]
            if held and len(known) > 1:
                trials += self._trials(self._reader(taught, fold), ensemble, held)
        if trials and keep_signers_apart(trials):
            log.info("Scored by cross-validation, on signers who were left out in turn")
        elif trials:
            log.info("Scored by cross-validation. Its clips may be by the signers who teach")
        if left := len(self.data.train) - len(trials):
            log.warning(
                "%d of the %d clips are learned but not scored, since cross-validation needs another new "
                "clip of the same sign.",
                left,
                len(self.data.train),
            )
        return trials
