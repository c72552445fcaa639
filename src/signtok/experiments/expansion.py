"""From a recipe and what the user supplied to the jobs that they mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from signtok.config.reading import Tree, merge, read_into, read_settings
from signtok.config.settings import HandshapeSettings, TokenizerSettings
from signtok.core import Clip, CorpusSource, SigntokError, digest, raise_all, suggest
from signtok.experiments.contents import Contents
from signtok.experiments.jobs import RowJob, StepJob, folder_name
from signtok.experiments.recipe import CORPUS, Mode, Recipe, Row, Step, filled, names_in, patched
from signtok.tokenizers.registry import tokenizer_class, with_default_kind
from signtok.training.data import check_glosses, read_splits

STEP_SETTINGS = "handshape"  # The section of the user's settings that is meant for steps.

# Rows compare translators on one split, also where the corpus is of single signs.
TRANSLATORS = {"text.single_signs": False}


@dataclass(frozen=True, kw_only=True)
class Layout:
    recipe: Recipe
    corpus: CorpusSource
    out: Path
    inputs: Mapping[str, str]  # What the user gave, over the recipe's defaults.
    mode: Mode = field(default_factory=Mode)
    user_settings: Tree = field(default_factory=dict)
    contents: Contents = field(default_factory=Contents)

    def __post_init__(self) -> None:
        known = sorted(self.recipe.inputs)
        raise_all(
            f"This recipe has no input '{name}'. {suggest(name, known) if known else 'It takes none.'}"
            for name in self.inputs
            if name not in known
        )

    @cached_property
    def clips(self) -> list[Clip]:
        settings = read_settings(None, TRANSLATORS | {"training.split_seed": self._split_seed})
        return read_splits(self.corpus, settings).clips

    @cached_property
    def steps(self) -> dict[str, StepJob]:
        """Those that a row uses, or that have scores of their own."""
        used = {name for row in self.recipe.rows for name in names_in(self._row_tree(row))}
        steps = self.recipe.steps.items()
        return {name: self._step(name, step) for name, step in steps if name in used or step.evaluate}

    @cached_property
    def rows(self) -> list[tuple[Row, list[RowJob]]]:
        """Each row's job for each seed. Rows with the same settings share theirs."""
        jobs: dict[str, RowJob] = {}
        return [(row, [self._row(row, seed, jobs) for seed in self.recipe.seeds]) for row in self.recipe.rows]

    def _step(self, name: str, step: Step) -> StepJob:
        tree = patched(step.settings, self.mode.steps, self.user_settings.get(STEP_SETTINGS, {}))
        fields = step.model_dump(exclude={"name", "table", "published", "evaluate"}) | {"settings": tree}
        needs, fields = names_in(fields), filled(fields, self._values)
        # Rows can use the network without its score, and it is the same network whatever it is scored on.
        can_score = all(one in self._values for one in names_in(step.evaluate))
        evaluate = filled(step.evaluate, self._values) if can_score else None
        try:
            settings = read_into(HandshapeSettings, None, fields["settings"])
        except SigntokError as error:
            raise SigntokError(f"Step '{name}': {error}") from error
        sets = [*fields["train"], *fields["also"], fields["adapt_to"], fields["refine"]]
        identity = digest(fields, list(map(self._set_content, sets)), self.contents.of_file(settings.weights))
        return StepJob(
            title=f"Hand shapes: {step.name or name}",
            folder=self.out / "steps" / folder_name(name, identity),
            corpus=self.corpus,
            settings=fields["settings"],
            needs=needs,
            lacks=self._lacks(needs),
            result_name=f"result-{digest(evaluate, self._set_content(evaluate))[:8]}.json",
            step=step.model_copy(update=fields | {"evaluate": evaluate}),
        )

    def _row_tree(self, row: Row) -> Tree:
        tree = merge(self.recipe.settings, row.settings)
        tokenizer = tree.get("tokenizer")
        of_kind = self.mode.kinds.get(tokenizer.get("kind", "") if isinstance(tokenizer, dict) else "", {})
        user_settings = {key: value for key, value in self.user_settings.items() if key != STEP_SETTINGS}
        return patched(tree, self.mode.rows, of_kind, user_settings)

    def _row(self, row: Row, seed: int, jobs: dict[str, RowJob]) -> RowJob:
        tree = merge(self._row_tree(row), {"training.seed": seed, "training.split_seed": self._split_seed})
        needs = names_in(tree)
        # A step's folder is named after its inputs, wherever the grid's own folder is.
        named = filled(tree, self._values | {name: job.folder.name for name, job in self.steps.items()})
        networks = {name: str(job.network) for name, job in self.steps.items()}
        tree = filled(tree, self._values | networks)
        try:
            settings = read_settings(None, tree)
            tokenizers = [with_default_kind(one, self.clips) for one in settings.tokenizers]
            versions = [tokenizer_class(one.kind).version for one in tokenizers]
        except SigntokError as error:
            raise SigntokError(f"Row '{row.name}': {error}") from error
        paths = [str(path) for one in tokenizers for path in one.paths]
        weights = [self.contents.of_file(path) for path in paths if path not in networks.values()]
        split, convention = self.recipe.split, self.recipe.convention
        identity = digest(named, weights, versions, self._corpus_content, split, convention)
        job = RowJob(
            title=row.name + (f", seed {seed}" if len(self.recipe.seeds) > 1 else ""),
            folder=self.out / "runs" / folder_name(row.name, identity),
            corpus=self.corpus,
            settings=merge(TRANSLATORS, tree),
            needs=needs,
            lacks=self._lacks(needs),
            split=split,
            convention=convention,
        )
        return jobs.setdefault(identity, replace(job, lacks=job.lacks or self._faults(tokenizers)))

    def _lacks(self, needs: Sequence[str]) -> list[str]:
        lacks = [line for name in needs if name in self.recipe.steps for line in self.steps[name].lacks]
        lacks += [
            f"Supply --input {name}=...: {self.recipe.inputs[name].about}"
            for name in needs
            if name not in self.recipe.steps and name not in self._values
        ]
        return list(dict.fromkeys(lacks))

    def _faults(self, tokenizers: Sequence[TokenizerSettings]) -> list[str]:
        """What a row lacks that no input stands for."""
        try:
            for one in tokenizers:
                tokenizer_class(one.kind).check_supplies(one)
                if one.kind == "glosses" and not one.recognizer:
                    check_glosses(self.clips, one.column.lower(), self.corpus)
        except SigntokError as error:
            return [str(error)]
        return []

    @cached_property
    def _values(self) -> dict[str, str]:
        return dict(self.inputs) | {CORPUS: str(self.corpus.path)}

    @cached_property
    def _split_seed(self) -> int:
        """One for all rows, which could not be compared otherwise."""
        training = merge(self.recipe.settings, self.user_settings).get("training", {})
        return read_settings(None, {"training": training}).training.split_seed

    def _set_content(self, name: str | None) -> str:
        return self._corpus_content if name == str(self.corpus.path) else self.contents.of_set(name)

    @cached_property
    def _corpus_content(self) -> str:
        return self.contents.of_clips(self.clips)
