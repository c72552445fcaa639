"""Settings from presets, YAML files and key=value pairs."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from signtok.config.settings import HandshapeSettings, Section, Settings, TokenizerSettings
from signtok.core import SigntokError, limits, raise_all, suggest
from signtok.core.text_files import read_text

Tree = dict[str, Any]

SETTINGS_BYTES = 1_000_000
MAX_VALUES = 100_000
PRESETS = Path(__file__).with_name("presets.yaml")


def merge(*trees: Mapping[str, Any]) -> Tree:
    """Later trees win. A dotted key is a path: {"a.b": 1} is {"a": {"b": 1}}."""
    merged: Tree = {}
    for tree in trees:
        for key, value in tree.items():
            head, _, rest = str(key).partition(".")
            if rest:
                value = {rest: value}
            if isinstance(value, Mapping):
                value = merge(merged[head] if isinstance(merged.get(head), dict) else {}, value)
            merged[head] = value
    return merged


def read_settings(config: str | Path | None = None, *overrides: Mapping[str, Any] | None) -> Settings:
    return read_into(Settings, config, *overrides)


def read_into[Root: (Settings, HandshapeSettings)](
    root: type[Root], config: str | Path | None, *overrides: Mapping[str, Any] | None
) -> Root:
    """Only what the user gave counts as set, so that the corpus can decide the rest."""
    from_file = read_yaml(Path(config)) if config else {}
    validated(root, from_file, f"{config}: ")
    tree = merge(from_file, *(override or {} for override in overrides))
    preset = validated(root, tree).preset
    base = read_yaml(PRESETS)[preset] if preset else {}
    if {"epochs", "minutes"} & tree.get("training", {}).keys():
        base.get("training", {}).pop("steps", None)
    return validated(root, merge(base, tree))


def minutes_setting(minutes: float | None) -> Tree:
    return {} if minutes is None else {"training.minutes": minutes}


def with_defaults[Part: Section](settings: Part, defaults: Mapping[str, Any]) -> Part:
    """Fill in what has not been set."""
    return validated(type(settings), merge(defaults, settings.model_dump(exclude_unset=True)))


def parse_assignments(assignments: Sequence[str]) -> Tree:
    tree = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        try:
            tree[key.strip()] = yaml.load(value, _Loader)
        except yaml.YAMLError, ValueError:
            equals = ""
        if not equals:
            raise SigntokError(f"Cannot read --set {assignment}. Write key=value, as in training.epochs=20.")
    return tree


def setting_names(root: type[Section] = Settings) -> list[str]:
    return list(_keys(root.model_construct().model_dump()))


class _Loader(yaml.SafeLoader):
    """PyYAML lets a second `training:` section silently replace the first."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if key.value in names[:position]:
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                )
        return super().construct_mapping(node, deep)

    def construct_document(self, node: yaml.Node) -> Any:
        """Aliases of aliases can stand for billions of values."""
        waiting = [node]
        for _ in range(MAX_VALUES):
            if not waiting:
                return super().construct_document(node)
            if isinstance(one := waiting.pop(), yaml.CollectionNode):
                waiting += [pair[1] for pair in one.value] if isinstance(one, yaml.MappingNode) else one.value
            if len(waiting) > MAX_VALUES:
                break
        raise ValueError(f"with its aliases written out, it is past the limit of {MAX_VALUES:,} values")

    def construct_decimal(self, node: yaml.ScalarNode) -> int:
        """PyYAML reads 010 as eight."""
        return int(node.value) if node.value.isdecimal() else self.construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_decimal)


def read_yaml(path: Path) -> Tree:
    try:
        limits.check_bytes(path, SETTINGS_BYTES, "Name a YAML file of settings.")
        # Text that is copied from a web page has no-break spaces, and YAML takes those for letters.
        return _tree(path, yaml.load(read_text(path).replace("\xa0", " "), _Loader))
    except OSError as error:
        raise SigntokError(f"{path}: {error.strerror}. Correct the path of the settings file.") from error
    except (yaml.YAMLError, ValueError) as error:
        reason = " ".join(str(error).replace('in "<unicode string>",', "in").split())
        remedy = "Indent with spaces, not tabs." if "character '\\t'" in reason else "Mend that line."
        raise SigntokError(f"{path} is not valid YAML: {reason}. {remedy}") from error
    except RecursionError:
        raise SigntokError(f"{path} is nested too deeply. Write each setting out.") from None


def _tree(path: Path, tree: Any) -> Tree:
    if not isinstance(tree, dict | None):
        raise SigntokError(f"{path} must hold keys and values, such as 'training: {{epochs: 20}}'.")
    # A section whose lines are all commented out reads as None.
    return merge({key: value for key, value in (tree or {}).items() if value is not None})


def _keys(tree: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in tree.items():
        yield from _keys(value, f"{prefix}{key}.") if isinstance(value, dict) else [prefix + key]


def _lowered(value: Any, words: Sequence[Any]) -> Any:
    if isinstance(value, dict):
        return {key: _lowered(one, words) for key, one in value.items()}
    if isinstance(value, list):
        return [_lowered(one, words) for one in value]
    return value.lower() if isinstance(value, str) and value in words else value


def validated[Part: Section](root: type[Part], tree: Tree, place: str = "") -> Part:
    try:
        settings = root.model_validate(tree)
    except ValidationError as error:
        keywords = [fault["input"] for fault in error.errors() if fault["type"] == "literal_error"]
        if keywords and (lowered := _lowered(tree, keywords)) != tree:  # LSTM is lstm.
            return validated(root, lowered, place)
        problems = []
        # `tokenizer` is one section or a list of them; report only on the form that was given.
        joined = isinstance(tree.get("tokenizer"), list)
        for fault in error.errors():
            path = [str(name) for name in fault["loc"]]
            if path[0] == "tokenizer" and path[1:] and path.pop(1).startswith("list") != joined:
                continue
            key = ".".join(path)
            if fault["type"] == "extra_forbidden":
                if isinstance(fault["input"], dict):
                    key = next(_keys(fault["input"], f"{key}."), key)
                known = setting_names(root)
                hint = suggest(next((name for name in known if name.endswith(f".{key}")), key), known)
                problems.append(f"{place}Unknown setting '{key}'. {hint if known else 'Remove it.'}")
            else:
                problems.append(f"{place}Setting {key}={fault['input']!r}: {fault['msg']}.")
        raise_all(problems)
        raise
    return settings


def with_tokenizers(settings: Settings, tokenizers: Sequence[TokenizerSettings]) -> Settings:
    return settings.model_copy(update={"tokenizer": list(tokenizers) if tokenizers[1:] else tokenizers[0]})
