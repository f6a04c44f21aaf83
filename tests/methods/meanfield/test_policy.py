"""The shipped policy, which serves any number of cells."""

import dataclasses
from pathlib import Path

import jax
import numpy as np
import pytest

from benchmarks.exact import epoch_model_optimum
from mfsolver import (
    InputError,
    InputWarning,
    Instance,
    LearnedMeanField,
    Run,
    UnsupportedError,
    generate,
    solve,
)
from mfsolver.generators import generate_points
from mfsolver.learning.checkpoint import shipped
from mfsolver.learning.devices import training_device
from mfsolver.methods.meanfield.cells import cluster
from mfsolver.methods.meanfield.clustering import kd_cells
from mfsolver.methods.meanfield.control import Policy
from mfsolver.methods.meanfield.policy import gradients
from mfsolver.methods.meanfield.policy.dynamics import Scenario, rollout
from tests.helpers import tiny, uniform


def finite_model(clusters, seed=0, scale=1.0, depot=(0, 0), **limits):
    points = generate_points("finite", 3000, seed=seed, clusters=clusters) * scale
    instance = Instance.from_trips(*points, depots=[np.multiply(depot, scale)], **limits)
    return cluster(instance, kd_cells, clusters, 0).model


def gap(model, plan):
    loaded = model.counts @ model.distances[model.origins, model.destinations]
    return (epoch_model_optimum(model, plan.served) + loaded) / (
        epoch_model_optimum(model) + loaded
    ) - 1


@pytest.mark.parametrize(
    ("clusters", "options"),
    [
        (3, {}),
        (12, {}),
        (5, {"max_jobs": 4}),
        (5, {"max_jobs": 40}),
        (5, {"vehicles": 200}),
        (5, {"depot": (1.5, -1)}),
        (5, {"scale": 1e6}),
        (5, {"scale": 1e-4}),
    ],
)
def test_the_policy_does_every_job_near_the_optimum_and_never_below(clusters, options):
    model = finite_model(clusters, seed=7, **options)
    plan = Policy(shipped("mfvrp")).plan(model, None)
    assert plan.served.sum(axis=1) == pytest.approx(model.counts, rel=1e-4)
    assert -1e-6 < gap(model, plan) < 0.03


def test_relabelling_the_cells_relabels_the_plan():
    scenario, order = Scenario.of(finite_model(6)), np.array([3, 0, 5, 1, 4, 2])
    nodes = np.append(order, 6)
    shuffled = scenario._replace(
        distances=scenario.distances[np.ix_(nodes, nodes)],
        demand=scenario.demand[np.ix_(order, order)],
    )
    plan, other = (rollout(shipped("mfvrp").weights, one, 15) for one in (scenario, shuffled))
    assert other == pytest.approx(plan[:, order][:, :, order], abs=1e-5)


def test_jax_agrees_with_numpy_and_compiles_once_for_each_shape():
    before = gradients.compiled_rollout._cache_size()
    for seed in range(3):
        arguments = (shipped("mfvrp").weights, Scenario.of(finite_model(4, seed)), 15)
        assert np.asarray(gradients.compiled_rollout(*arguments)) == pytest.approx(
            rollout(*arguments), abs=1e-5
        )
    assert gradients.compiled_rollout._cache_size() == before + 1


def test_the_training_cost_is_the_exact_empty_distance():
    model = finite_model(8)
    scenario = Scenario.of(model)
    served = rollout(shipped("mfvrp").weights, scenario, 15)
    exact = epoch_model_optimum(model, Policy(shipped("mfvrp")).plan(model, None).served)
    cost = jax.jit(gradients.empty_distance, static_argnums=2)(scenario, served, 120)
    assert 3000 * float(cost) == pytest.approx(exact, rel=0.005)


def test_fine_tuning_halves_the_gap():
    model, policy = finite_model(5, seed=1), Policy(shipped("mfvrp"))
    tuned = policy.fine_tuned(model, Run(uniform(1), effort=0.6), "limit")
    assert gap(model, tuned) < gap(model, policy.plan(model, None)) / 2


def test_fine_tuning_on_the_finite_system_never_loses():
    instance = generate("finite", 600, seed=1)
    start, tuned = (
        solve(instance, name, refine="none", effort=0.1) for name in ("mfvrp-g", "mfvrp-fd")
    )
    assert "fine-tune:finite" in [stage.name for stage in tuned.stages]
    assert tuned.cost <= start.cost


def test_too_little_time_to_fine_tune_is_reported():
    with pytest.warns(InputWarning, match="used as it is"):
        result = solve(uniform(300), "mfvrp-f", time_limit=1, refine="none")
    assert not any("tune" in stage.name for stage in result.stages)


@pytest.mark.filterwarnings("ignore::mfsolver.InputWarning")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("realisation", ["rounded", "paper"])
def test_both_realisations_are_feasible_on_odd_instances(realisation):
    for seed in range(24):
        instance = tiny(seed)
        result = solve(instance, LearnedMeanField(realisation=realisation), refine="none")
        assert result.num_jobs == instance.num_jobs


def test_sampled_moves_follow_the_plan():
    instance = generate("finite", 30_000, seed=2)
    result = solve(instance, LearnedMeanField(realisation="paper"), refine="none")
    assert result.gap < 0.1


def test_the_result_names_the_controller():
    def stages(**options):
        return [stage.name for stage in solve(uniform(300), refine="none", **options).stages]

    assert "linear-program" in stages()
    assert "policy" in stages(prefer="learned")


def test_more_clusters_than_points_is_reported():
    with pytest.warns(InputWarning, match="5 distinct places"):
        solve(generate("finite", 300), "mfvrp-g", clusters=9, refine="none")


@pytest.mark.skipif(training_device(None) == "gpu", reason="there is a GPU")
def test_a_missing_gpu_is_reported():
    with pytest.raises(UnsupportedError, match="no GPU"):
        solve(uniform(30), "mfvrp-g", device="gpu")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kind": "matac"}, "holds a matac policy"),
        ({"weights": {"embed/kernel": np.zeros(3)}}, "do not fit"),
        ({"weights": {"x": np.array([print], object)}}, "damaged"),
    ],
)
def test_a_mismatched_checkpoint_is_refused(tmp_path, changes, message):
    dataclasses.replace(shipped("mfvrp"), **changes).save(tmp_path / "policy.npz")
    with pytest.raises(InputError, match=message):
        solve(uniform(30), "mfvrp-g", checkpoint=tmp_path / "policy.npz")


@pytest.mark.parametrize("size", [0, 10, 5000, -10])
def test_a_truncated_checkpoint_is_refused(write, size):
    path = write(Path(shipped("mfvrp").path).read_bytes()[:size], "policy.npz")
    with pytest.raises(InputError, match="damaged"):
        solve(uniform(30), "mfvrp-g", checkpoint=path)
