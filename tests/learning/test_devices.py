"""Which device computes, and that each gives the same plans."""

import subprocess
import sys

import jax
import numpy as np
import pytest

from mfsolver import InputWarning, Instance, Matac, Run, UnsupportedError, generate, solve, train
from mfsolver.generators import generate_roadmap
from mfsolver.learning import devices
from mfsolver.learning.checkpoint import shipped
from mfsolver.methods.matac import scorer
from mfsolver.methods.meanfield.cells import cluster
from mfsolver.methods.meanfield.clustering import kd_cells
from mfsolver.methods.meanfield.control import Policy
from mfsolver.methods.meanfield.policy import gradients, tuner
from mfsolver.methods.meanfield.tuning import fine_tune
from tests.conftest import ROOT
from tests.gpu import pretend_gpu
from tests.quick_jax import unoptimised_jax  # noqa: F401

DEFAULT_RUNS = """
import sys, mfsolver
from mfsolver.generators import generate_roadmap
from mfsolver.learning import devices

devices._has_plugins = lambda: True
mfsolver.solve(mfsolver.generate("uniform", 100), "mfvrp-g", refine="none")
mfsolver.solve(generate_roadmap(3).instance(), "matac")
sys.exit("jax" in sys.modules)
"""


@pytest.fixture
def model():
    return cluster(generate("finite", 500, clusters=3), kd_cells, 3, 0).model


@pytest.fixture
def traced(monkeypatch):
    """The batch size of each state for which JAX traced the road policy's network."""
    sizes, scores = [], scorer.scores

    def spy(weights, problem, state):
        if not isinstance(state.at, np.ndarray):
            sizes.append(len(state.at))
        return scores(weights, problem, state)

    monkeypatch.setattr(scorer, "scores", spy)
    return sizes


def test_a_default_run_does_not_import_jax_where_it_could_find_a_gpu():
    subprocess.run([sys.executable, "-c", DEFAULT_RUNS], cwd=ROOT, check=True, timeout=300)


@pytest.mark.parametrize(("has_plugins", "remedy"), [(False, r"\[cuda\]"), (True, "driver")])
def test_a_missing_gpu_is_refused_with_its_cause(monkeypatch, tmp_path, has_plugins, remedy):
    monkeypatch.setattr(devices, "_has_plugins", lambda: has_plugins)
    monkeypatch.setattr(devices, "_devices", lambda platform: [])
    with pytest.raises(UnsupportedError, match=remedy):
        Matac(device="gpu")
    with pytest.raises(UnsupportedError, match=remedy):
        train("mfvrp", tmp_path / "a.npz", device="gpu")


@pytest.mark.parametrize("x64", [False, True])
def test_the_mean_field_policy_plans_alike_on_a_gpu(monkeypatch, model, x64):
    platforms = pretend_gpu(monkeypatch)
    usual = Policy(shipped("mfvrp")).plan(model, None)
    assert not platforms
    with jax.enable_x64(x64):
        on_gpu = Policy(shipped("mfvrp"), "gpu").plan(model, None)
    assert set(platforms) == {"gpu"}
    assert on_gpu.served == pytest.approx(usual.served, abs=0.01)


def test_matac_plans_alike_on_a_gpu_with_one_compilation(monkeypatch, traced):
    pretend_gpu(monkeypatch)
    instance = generate_roadmap(7, seed=3).instance()
    usual = solve(instance, Matac(samples=5))
    assert not traced
    on_gpu = solve(instance, Matac(samples=5, device="gpu"))
    assert traced == [5]
    assert on_gpu.solution.stops.tolist() == usual.solution.stops.tolist()


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_matac_fills_the_last_place_of_a_vehicle_and_no_more(monkeypatch, device):
    pretend_gpu(monkeypatch)
    rules = {"depots": [(0, 0)], "vehicles": 1, "open": True, "objective": "makespan"}
    ends = ([(0, 0)] * 5, [(10, 0)] * 5)
    for capacity, loads, cost in ((5, 1, 10), (0.5, 0.1, 10), (5, 1.000000001, 30)):
        instance = Instance.from_trips(*ends, capacity=capacity, loads=loads, **rules)
        result = solve(instance, Matac(samples=8, device=device))
        assert (result.cost, [stage.name for stage in result.stages]) == (cost, ["matac"])


@pytest.mark.parametrize(("device", "platform"), [(None, "gpu"), ("gpu", "gpu"), ("cpu", "cpu")])
def test_training_and_fine_tuning_take_a_gpu_by_default(
    monkeypatch, tmp_path, model, device, platform
):
    # Compiling a step or a validation would take most of a minute.
    monkeypatch.setattr(gradients.GradientTrainer, "validate", lambda *_: {"cost": 1.0})
    monkeypatch.setattr(tuner.GradientTuner, "step", lambda *_: None)
    platforms = pretend_gpu(monkeypatch)
    train("mfvrp", tmp_path / "a.npz", steps=0, device=device)
    assert set(platforms) == {platform}
    platforms.clear()
    run = Run(generate("uniform", 1), effort=0.001)
    fine_tune(Policy(shipped("mfvrp"), device), model, run, "limit")
    assert set(platforms) == {platform}


def test_fine_tuning_that_took_no_step_is_not_named(monkeypatch, model):
    run, build = Run(generate("uniform", 1), time_limit=100), tuner.GradientTuner

    def slow_start(*arguments):
        run.deadline.keep_back(100)
        return build(*arguments)

    monkeypatch.setattr(tuner, "GradientTuner", slow_start)
    with pytest.warns(InputWarning, match="used as it is"):
        assert fine_tune(Policy(shipped("mfvrp")), model, run, "limit") is None
    run.end()
    assert [stage.name for stage in run.journal.stages] == ["set-up"]
