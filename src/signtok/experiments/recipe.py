"""A recipe: rows to compare, the steps that they share, and the inputs that those need."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from signtok.config.reading import Tree, merge, read_yaml
from signtok.config.settings import Section
from signtok.core import SigntokError, raise_all, suggest
from signtok.core.score_names import Convention

CORPUS = "corpus"  # An input that every recipe has.
BLIND = "Blind"


class Input(Section):
    about: str = ""
    default: str | None = None


class Entry(Section):
    table: str = ""
    settings: Tree = Field(default_factory=dict)
    published: dict[str, float] = Field(default_factory=dict)


class Row(Entry):
    """A translator to train and score."""

    name: str


class Step(Entry):
    """A hand-shape network to train on image sets, or to refine on a corpus."""

    name: str = ""
    train: list[str] = Field(default_factory=list)
    also: list[str] = Field(default_factory=list)
    adapt_to: str | None = None
    refine: str | None = None
    column: str = "text"
    evaluate: str | None = None


class Mode(Section):
    """Changes to the settings of all rows, of the rows of one tokenizer kind, and of the steps."""

    about: str = ""
    rows: Tree = Field(default_factory=dict)
    kinds: dict[str, Tree] = Field(default_factory=dict)
    steps: Tree = Field(default_factory=dict)


class Recipe(Section):
    title: str = "Results"
    about: str = ""
    split: Literal["dev", "test"] = "test"
    convention: Convention = "standard"
    seeds: list[int] = Field([0], min_length=1)
    inputs: dict[str, Input] = Field(default_factory=dict)
    steps: dict[str, Step] = Field(default_factory=dict)
    settings: Tree = Field(default_factory=dict)
    rows: list[Row] = Field(min_length=1)
    modes: dict[str, Mode] = Field(default_factory=dict)


def read_recipe(name: str | Path) -> tuple[Recipe, Path]:
    """One of the package's by name, or a YAML file; and the folder that its paths are relative to."""
    packaged = {file.stem: file for file in Path(__file__).with_name("recipes").glob("*.yaml")}
    path = Path(name) if Path(name).is_file() else packaged.get(str(name))
    if path is None:
        raise SigntokError(
            f"There is no recipe '{name}'. Name a YAML file. {suggest(str(name), sorted(packaged))}"
        )
    try:
        recipe = Recipe.model_validate(read_yaml(path))
    except ValidationError as error:
        raise_all([f"{path}: {'.'.join(map(str, one['loc']))}: {one['msg']}." for one in error.errors()])
        raise
    raise_all([f"{path}: {problem}" for problem in _problems(recipe)])
    return recipe, path.parent


def names_in(value: Any) -> list[str]:
    """The inputs and steps that a value refers to, as $name."""
    if isinstance(value, str):
        return [value[1:]] if value.startswith("$") else []
    parts = value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else []
    return [name for part in parts for name in names_in(part)]


def filled(value: Any, values: Mapping[str, str]) -> Any:
    if isinstance(value, Mapping):
        return {key: filled(part, values) for key, part in value.items()}
    if isinstance(value, list):
        return [filled(part, values) for part in value]
    return values.get(value[1:], value) if isinstance(value, str) and value.startswith("$") else value


def patched(*trees: Mapping[str, Any]) -> Tree:
    """As `merge`, where null resets a setting to its default."""

    def pruned(tree: Tree) -> Tree:
        kept = {key: one for key, one in tree.items() if one is not None}
        return {key: pruned(one) if isinstance(one, dict) else one for key, one in kept.items()}

    return pruned(merge(*trees))


def _problems(recipe: Recipe) -> Iterator[str]:
    inputs = {CORPUS, *recipe.inputs}
    for name in inputs.intersection(recipe.steps):
        yield f"'{name}' is both an input and a step. Rename one."
    for name, step in recipe.steps.items():
        if bool(step.train) == bool(step.refine):
            yield f"step '{name}' needs either 'train' or 'refine'. Give it one."
    seen = [("", BLIND), *((row.table, row.name) for row in recipe.rows)]
    for index, (table, name) in enumerate(seen):
        if (table, name) in seen[:index]:
            yield f"two rows are named '{name}'. Rename one."
    shared = recipe.model_dump(include={"settings", "modes"})
    steps = recipe.steps.items()
    users = [(f"step '{name}'", step.model_dump(exclude={"name"}), inputs) for name, step in steps]
    users += [(f"row '{row.name}'", row.settings, inputs | set(recipe.steps)) for row in recipe.rows]
    for user, value, known in (*users, ("'settings' or a mode", shared, inputs | set(recipe.steps))):
        for name in set(names_in(value)) - known:
            yield f"{user} uses ${name}, which is not declared. {suggest(name, sorted(known))}"
