"""Fleets with limits, against brute force and an exact minimum fleet."""

import itertools

import numpy as np
import pytest

import mfsolver
from benchmarks.fleets import city, fewest_vehicles
from mfsolver import Fleet, Instance, evaluate, solve
from mfsolver.kernels.space import Space
from mfsolver.methods.meanfield.fleet_plan import nearest_vehicles
from mfsolver.model.routes import Routes
from mfsolver.testing import best_plan

LIMITS = ("depots", "open", "distance", "duration", "windows", "vehicles")


def limited(limits, seed):
    rng = np.random.default_rng(seed)
    options = {"max_jobs": 3, "speed": 2, "pickup_service": 0.2, "depots": [(0, 0)]}
    if "depots" in limits:
        fleet = Fleet([0, 1], [0, rng.integers(2)], [2, 2], fixed_cost=[0, 0.3], earliest=[-9, 0])
        options |= {"depots": [(-0.5, 0), (0.5, 0.5)], "fleet": fleet}
    if "windows" in limits:
        times = rng.uniform(0, 4, 4)
        options |= {"earliest": times, "latest": times + seed % 2}
    options |= {
        "open": "open" in limits,
        "max_distance": 5.5 if "distance" in limits else None,
        "max_duration": 3.2 if "duration" in limits else None,
        "objective": "vehicles" if "vehicles" in limits else None,
    }
    return Instance.from_trips(*rng.uniform(-1, 1, (2, 4, 2)), **options)


@pytest.mark.parametrize(
    ("seed", "limits"),
    list(enumerate(c for size in range(7) for c in itertools.combinations(LIMITS, size))),
    ids=lambda value: "+".join(value) if isinstance(value, tuple) else str(value),
)
def test_every_combination_of_limits_against_brute_force(seed, limits):
    instance = limited(limits, seed)
    result, plan = solve(instance, "mfvrp"), best_plan(instance)
    assert result.feasible == (plan is not None)
    if plan is not None:
        best = evaluate(instance, plan)
        assert result.lower_bound <= best.cost + 1e-9
        assert (result.min_vehicles or 0) <= best.num_vehicles
        # On one of these, the annealer alone ends 2.25% above the optimum for 10 seeds in 40.
        assert best.cost - 1e-9 <= result.cost <= 1.03 * best.cost
        assert solve(instance).cost == pytest.approx(best.cost)


@pytest.mark.parametrize("is_open", [False, True])
def test_fixed_times_get_the_exact_minimum_fleet(is_open):
    instance = city(400, "10-minute windows", wait=0, objective="vehicles", open=is_open)
    result = solve(instance)
    assert (result.status, result.num_vehicles) == ("optimal", fewest_vehicles(instance))
    short = instance.under(mfsolver.Rules(vehicles=result.num_vehicles - 1))
    assert f"at least {result.num_vehicles} vehicles" in solve(short).message


def test_simultaneous_trips_without_a_length_form_no_cycle():
    here = np.ones((5, 2))
    instance = Instance.from_trips(
        here, here, depots=[(0, 0)], earliest=7, latest=7, objective="vehicles"
    )
    assert solve(instance, "mfvrp").routes == [[0, 1, 2, 3, 4]]


@pytest.mark.parametrize(
    ("case", "gap"), [("open routes", 0.12), ("8 hours", 0.25), ("10-minute windows", 0.15)]
)
def test_plans_come_near_their_bounds(case, gap):
    assert solve(city(400, case), effort=0.2).empty_gap < gap


def test_routes_get_the_nearest_free_vehicle_until_there_is_none():
    """The second row's vehicle would be nearer for the first route, but for its way home."""
    pickups = np.array([(6, 0), (9, 0), (9, 1), (1, 0)])
    fleet = Fleet([0, 1], [mfsolver.OPEN, 1], count=[2, 1])
    instance = Instance.from_trips(pickups, pickups, depots=[(0, 0), (10, 0)], fleet=fleet)
    space, routes = Space.of(instance), Routes(np.arange(4), np.arange(5))
    assert nearest_vehicles(space, routes, np.array([2, 1])).tolist() == [0, 1, 0, 2]
