"""The limits of a route as methods see them, against the evaluator's own checks."""

import numpy as np
import pytest

from mfsolver import Deliveries, Fleet, Instance, Plane, Shipments, Solution, evaluate
from mfsolver.model import RoadGraph, RoadNetwork
from mfsolver.model.route_limits import LIMITS, RouteLimits, Usage

# Of the one route that `broken_limits` drives. Each differs, so that none can stand for another.
USAGE = Usage(load=7, distance=4, duration=5, jobs=2)


def broken_limits(fleet):
    jobs = Deliveries([1, 2], load=[3, 4], service=0.5)
    instance = Instance(Plane([(0, 0), (1, 0), (2, 0)]), jobs, fleet)
    return [fault.kind for fault in evaluate(instance, Solution([0, 1], [0, 2])).violations]


@pytest.mark.parametrize("name", Usage._fields)
@pytest.mark.parametrize("spare", [-1, 0, 1])
def test_each_limit_binds_where_the_evaluator_says(name, spare):
    used = getattr(USAGE, name)
    fleet = Fleet(**{"capacity": np.inf, LIMITS[name].column: used + spare})
    assert USAGE.is_over(fleet, 0) == bool(broken_limits(fleet)) == (spare < 0)
    assert USAGE.fullness(fleet, 0) == used / (used + spare)
    assert getattr(Usage.most(fleet, 0, tolerance=0), name) == used + spare


def test_each_route_is_measured_by_its_own_tightest_limit():
    fleet = Fleet([0, 0], max_jobs=[4, 10], max_distance=[100, 20], max_duration=0)
    usage = Usage(jobs=np.array([2, 2, 5]), distance=np.array([30, 30, 30]))
    rows = np.array([0, 1, 0])
    assert usage.fullness(fleet, rows).tolist() == [0.5, 1.5, 1.25]
    assert usage.is_over(fleet, rows).tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("fleet", "jobs", "fewest"),
    [
        ({}, {}, 1),
        ({"max_jobs": 4}, {}, 2),
        ({"max_distance": 20}, {}, 3),
        ({"max_duration": 30}, {"service": 5}, 4),
        ({"earliest": 5, "latest": 30}, {}, 3),
        ({}, {"earliest": [0, 0], "latest": [5, np.inf]}, 6),
    ],
)
def test_six_trips_of_ten_need_so_many_routes(fleet, jobs, fewest):
    instance = Instance(Plane([(0, 0), (10, 0)]), Shipments([(0, 1)] * 6, **jobs), Fleet(**fleet))
    assert RouteLimits.of(instance).min_routes == fewest


def test_a_trip_without_a_road_does_not_hide_that_others_overlap():
    one_way = RoadGraph(RoadNetwork(range(2), [0], [1], [10]), range(2))
    jobs = Shipments([(0, 1), (0, 1), (1, 0)], earliest=[0, 0], latest=[0, np.inf])
    assert RouteLimits.of(Instance(one_way, jobs, Fleet())).min_routes == 3
