import sys
from types import ModuleType

import numpy as np
import pytest

from mfsolver import (
    Feature,
    PluginError,
    PluginWarning,
    Registry,
    Solution,
    UnsupportedError,
    hookimpl,
    solve,
)
from tests.helpers import uniform


class OneEach:
    name = "one-each"
    features = frozenset({Feature.SHIPMENTS, Feature.MAX_JOBS})

    def solve(self, instance, run):
        return Solution.from_jobs(instance, np.arange(5), np.arange(6))


def plugin(hook, things):
    module = ModuleType("mine")
    setattr(module, hook, hookimpl(lambda: things))
    return module


def test_a_registered_backend_runs_by_name_on_what_it_declares():
    registry = Registry()
    registry.register(plugin("mfsolver_backends", {"one-each": OneEach()}))
    assert solve(uniform(5), "one-each", registry=registry).num_vehicles == 5
    with pytest.raises(UnsupportedError, match="a limited fleet"):
        solve(uniform(5, vehicles=2), "one-each", registry=registry)


@pytest.mark.parametrize(
    ("hook", "things", "message"),
    [
        ("mfsolver_backends", {"mfvrp": OneEach()}, "already has a backend 'mfvrp'"),
        ("mfsolver_backend", {}, "Did you mean 'mfsolver_backends'"),
        ("mfsolver_clusterers", [1], "must return a mapping"),
        ("mfsolver_clusterers", {"odd": 1}, "not the name of a clusterer"),
    ],
)
def test_a_faulty_plugin_is_named_and_changes_nothing(hook, things, message):
    registry = Registry()
    with pytest.raises(PluginError, match=f"'mine'.*{message}"):
        registry.register(plugin(hook, things))
    assert registry.get("backend", "mfvrp").name == "mfvrp"


@pytest.mark.parametrize(
    ("misdeed", "message"),
    [(lambda run: run.prove(1e6), "lower bound"), (lambda run: sys.exit("bye"), "SystemExit")],
)
def test_a_false_bound_or_an_exit_is_blamed_on_its_plugin(misdeed, message):
    def mine(instance, solution, run):
        misdeed(run)
        return solution

    with pytest.raises(PluginError, match=f"'mine'.*{message}"):
        solve(uniform(5), postprocess=mine)


def test_a_plugin_that_fails_to_import_is_named_and_the_others_work(tmp_path, monkeypatch):
    (tmp_path / "broken_plugin.py").write_text("import no_such_library")
    (tmp_path / "sound_plugin.py").write_text(
        "import mfsolver\n@mfsolver.hookimpl\ndef mfsolver_clusterers(): return {'mine': print}"
    )
    (info := tmp_path / "two_plugins-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: two-plugins\nVersion: 1.0")
    (info / "entry_points.txt").write_text("[mfsolver]\nbad = broken_plugin\nok = sound_plugin")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.warns(PluginWarning, match="'bad' failed to import.*no_such_library"):
        assert Registry().get("clusterer", "mine") is print
