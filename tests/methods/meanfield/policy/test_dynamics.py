"""The shipped policy, which serves any number of cells."""

import numpy as np
import pytest

from mfsolver.learning.checkpoint import shipped
from mfsolver.methods.meanfield.control import Policy
from mfsolver.methods.meanfield.policy.dynamics import roll_out_flows
from mfsolver.methods.meanfield.policy.gradients import compiled_flows
from mfsolver.methods.meanfield.policy.scenario import Scenario
from tests.methods.meanfield.models import finite_model, gap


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
    plan, other = (
        roll_out_flows(shipped("mfvrp").weights, one, 15) for one in (scenario, shuffled)
    )
    assert other == pytest.approx(plan[:, order][:, :, order], abs=1e-5)


def test_jax_agrees_with_numpy_and_compiles_once_for_each_shape():
    before = compiled_flows._cache_size()
    for seed in range(3):
        arguments = (shipped("mfvrp").weights, Scenario.of(finite_model(4, seed)), 15)
        assert np.asarray(compiled_flows(*arguments)) == pytest.approx(
            roll_out_flows(*arguments), abs=1e-5
        )
    assert compiled_flows._cache_size() == before + 1
