"""Savings, against the textbook's version and the evaluator."""

import itertools

import numpy as np
import pytest

from mfsolver import OPEN, Deliveries, Fleet, Instance, Plane, evaluate
from mfsolver.methods.construct.savings import savings_routes
from mfsolver.runtime.stopping import never


def deliveries(size, seed=0, objective="distance", windows=False, **fleet):
    """The first 40 places are for depots."""
    rng = np.random.default_rng(seed)
    times = {}
    if windows:
        opens = rng.uniform(200, 600, (size, 1))
        times = {"earliest": opens, "latest": opens + 40}
    jobs = Deliveries(np.arange(size) + 40, rng.integers(1, 9, size), service=2, **times)
    fleet = Fleet(**{"capacity": np.inf, **fleet})
    return Instance(Plane(rng.uniform(0, 100, (size + 40, 2))), jobs, fleet, objective)


def textbook_distance(instance):
    """Clarke and Wright's parallel version, on every pair, with capacity as the only limit."""
    places = np.append(instance.jobs.places, instance.fleet.start)
    way, depot = instance.metric.block(places, places), instance.num_jobs
    routes = [[job] for job in range(depot)]
    pairs = itertools.combinations(range(depot), 2)
    for a, b in sorted(pairs, key=lambda pair: way[pair] - way[depot, list(pair)].sum()):
        one, other = (next(route for route in routes if job in route) for job in (a, b))
        if one is other or a not in (one[0], one[-1]) or b not in (other[0], other[-1]):
            continue
        if instance.jobs.load[one + other].sum() <= instance.fleet.capacity[0]:
            if one[-1] != a:
                one.reverse()
            one += other if other[0] == b else other[::-1]
            routes.remove(other)
    return sum(way[[depot, *route], [*route, depot]].sum() for route in routes)


@pytest.mark.parametrize("seed", range(4))
def test_with_every_pair_in_reach_it_is_the_textbooks_method(seed):
    instance = deliveries(60, seed, capacity=30)
    verdict = evaluate(instance, savings_routes(instance, never))
    assert verdict.distance == pytest.approx(textbook_distance(instance))


@pytest.mark.parametrize("is_hurried", [False, True])
@pytest.mark.parametrize(
    "rules",
    [
        {"capacity": 30},
        {"max_jobs": 6},
        {"max_distance": 300},
        {"max_distance": 170, "end": OPEN},
        {"max_duration": 300, "end": 1},
        {"earliest": 0, "latest": 300},
        {"windows": True, "earliest": 0},
    ],
    ids=str,
)
def test_routes_are_joined_up_to_each_limit(rules, is_hurried):
    instance = deliveries(200, **rules)
    verdict = evaluate(instance, savings_routes(instance, lambda: is_hurried))
    assert verdict.violations == []
    assert 1 < verdict.num_vehicles < 70


@pytest.mark.parametrize(("num_depots", "capacity"), [(1, 30), (3, 30), (40, 100)])
def test_a_fleet_of_single_vehicles_is_not_overbooked(num_depots, capacity):
    instance = deliveries(200, start=np.arange(40) % num_depots, count=1, capacity=capacity)
    assert evaluate(instance, savings_routes(instance, never)).violations == []


def test_large_vehicles_are_used_up_before_small_ones():
    instance = deliveries(100, start=[0, 0], count=[np.inf, 3], capacity=[20, 60])
    plan = savings_routes(instance, never)
    assert evaluate(instance, plan).violations == []
    assert plan.vehicle_types.tolist().count(1) == 3


def test_a_fleet_that_is_too_small_still_gets_routes_for_every_job():
    instance = deliveries(100, count=2, capacity=30)
    verdict = evaluate(instance, savings_routes(instance, never))
    assert [violation.kind for violation in verdict.violations] == ["fleet"]


@pytest.mark.parametrize(("count", "sizes"), [(6, [10] * 6), (99, [1] * 60)])
def test_for_the_makespan_all_vehicles_get_equal_work(count, sizes):
    instance = deliveries(60, objective="makespan", count=count)
    assert np.diff(savings_routes(instance, never).offsets).tolist() == sizes
