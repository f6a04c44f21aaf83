"""The package's shape, beyond the layers that `lint-imports` checks."""

import ast
import inspect
from collections import defaultdict

import pytest

import mfsolver
from tests.conftest import ROOT

PACKAGE = ROOT / "mfsolver"
MODULES = {path: ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py")}


def test_no_class_name_has_two_meanings():
    homes = defaultdict(list)
    for path, module in MODULES.items():
        for node in module.body:
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(path.relative_to(PACKAGE))
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_nothing_claims_all_features_at_once():
    """A backend that did would also claim the next one."""
    paths = [*MODULES, *ROOT.glob("plugins/*/*.py")]
    assert [path for path in paths if "set(Feature)" in path.read_text(encoding="utf-8")] == []


def test_a_star_import_brings_no_module():
    names = {}
    exec("from mfsolver import *", names)
    assert "solve" in names
    assert [name for name, thing in names.items() if inspect.ismodule(thing)] == []


def test_a_mistyped_keyword_is_blamed_on_the_function_that_was_called():
    with pytest.raises(TypeError, match=r"^solve\(\) got an unexpected keyword argument 'limit'"):
        mfsolver.solve("trips.csv", limit=1)
