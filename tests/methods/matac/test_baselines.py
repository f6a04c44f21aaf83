"""The paper's baselines: the greedy rules, and ``exact`` in place of its integer program."""

import pytest

import mfsolver
from mfsolver import Instance, evaluate, solve
from mfsolver.generators import generate_roadmap
from mfsolver.testing import best_plan


@pytest.mark.parametrize(
    ("backend", "visits"), [("guf", [1, 3, 2, 6, 7, 12]), ("glf", [1, 2, 3, 6, 7, 12])]
)
def test_the_rules_take_the_shortest_packages_first(backend, visits):
    """On a line from 0, with room for two: one at a time, or two loads and then two drop-offs."""
    trips = [(7, 12), (2, 6), (1, 3)]
    rules = {"depots": [(0, 0)], "vehicles": 1, "capacity": 2, "open": True}
    pickups, dropoffs = ([(x, 0) for x in ends] for ends in zip(*trips, strict=True))
    instance = Instance.from_trips(pickups, dropoffs, objective="makespan", **rules)
    stops = solve(instance, backend).solution.stops
    assert [trips[stop // 2][stop % 2] for stop in stops] == visits


@pytest.mark.parametrize("backend", ["glf", "guf"])
def test_a_rule_that_must_stop_still_serves_every_job(backend):
    result = solve(generate_roadmap(400).instance(), backend, progress=lambda _: True)
    assert [stage.name for stage in result.stages] == [backend, "round-robin"]
    assert result.num_jobs == 400


@pytest.mark.parametrize("seed", range(3))
def test_exact_agrees_with_brute_force(seed):
    instance = generate_roadmap(3, seed=seed).instance().under(mfsolver.Rules(vehicles=1 + seed))
    result = solve(instance, "exact")
    assert (result.status, result.cost) == ("optimal", evaluate(instance, best_plan(instance)).cost)
