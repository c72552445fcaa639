"""What signtok asks of other packages."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
EXTRAS = PYPROJECT["project"]["optional-dependencies"]
RUNTIME = [*PYPROJECT["project"]["dependencies"], *EXTRAS["web"], *EXTRAS["ray"]]
NODES = [node for path in ROOT.glob("src/**/*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
# Python's own documented names.
PUBLIC = {"_asdict", "_replace", "_exit"}


def names_of(requirements):
    return {canonicalize_name(Requirement(one).name) for one in requirements} - {"signtok"}


def imported():
    for node in NODES:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_all_that_is_imported_is_declared():
    modules = {name.partition(".")[0] for name in imported()} - sys.stdlib_module_names - {"signtok"}
    owners = {"ray": ["ray"]} | packages_distributions()  # Ray is not installed on every Python.
    assert {module for module in modules if names_of(owners[module]).isdisjoint(names_of(RUNTIME))} == set()


def test_no_private_name_of_a_library_is_used():
    def is_private(name):
        return name.startswith("_") and not name.endswith("__")

    own = {node.name for node in NODES if isinstance(node, ast.FunctionDef)}
    attributes = [node for node in NODES if isinstance(node, ast.Attribute)]
    used = {node.attr for node in attributes if getattr(node.value, "id", None) not in ("self", "cls")}
    used |= {part for name in imported() for part in name.split(".")}
    assert set(filter(is_private, used)) - own - PUBLIC == set()


def test_every_dependency_has_a_floor_and_no_ceiling():
    bounds = {one: {bound.operator for bound in Requirement(one).specifier} for one in RUNTIME}
    assert {one: operators for one, operators in bounds.items() if operators != {">="}} == {}


def test_make_pins_every_direct_dependency():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    direct = [*RUNTIME, *EXTRAS.get("test", ()), *EXTRAS["dev"], *PYPROJECT["build-system"]["requires"]]
    assert names_of(direct) - names_of(line.partition("==")[0] for line in lines if "==" in line) == set()
