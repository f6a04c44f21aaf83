import numpy as np
import pytest

import mfsolver
from mfsolver import solve
from tests.helpers import uniform
from tests.methods.peers.test_peers import deliveries


@pytest.mark.parametrize(
    "fleet", [{"capacity": 50}, {"capacity": np.inf, "count": 1}], ids=["groups", "tour"]
)
def test_large_instances_are_refined_in_parts(fleet):
    result = solve(deliveries(1200, **fleet), effort=0.05)
    assert [stage.name for stage in result.stages] == ["savings", "pyvrp"]
    assert result.cost < result.stages[0].cost


@pytest.mark.parametrize("count", [60, 500])
def test_a_seed_gives_one_plan_on_any_number_of_threads(count):
    instance = deliveries(count, capacity=40)
    assert (
        solve(instance, effort=0.05, threads=1).routes
        == solve(instance, effort=0.05, threads=2).routes
    )


def test_a_construction_that_overruns_the_fleet_is_mended():
    instance = deliveries(60, capacity=30)
    tight = instance.under(mfsolver.Rules(vehicles=int(np.ceil(instance.jobs.load.sum() / 30))))
    assert solve(tight, "savings", effort=0.3).feasible


def test_hybrid_never_loses_what_the_mean_field_found():
    result = solve(uniform(450), "hybrid", effort=0.05)
    assert [stage.name for stage in result.stages][-2:] == ["anneal", "pyvrp"]
    assert result.lower_bound <= result.cost <= result.stages[-2].cost


def test_a_tight_mixed_fleet_gets_a_plan(data):
    assert solve(data / "vrplib" / "X115-HVRP.vrp", effort=0.2).cost < 1.05 * 1941256
