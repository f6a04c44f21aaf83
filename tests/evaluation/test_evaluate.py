import itertools
import math

import numpy as np
import pytest

from mfsolver import (
    OPEN,
    Deliveries,
    Fleet,
    InputError,
    Instance,
    Plane,
    Shipments,
    Solution,
    evaluate,
)
from tests.helpers import uniform

LINE = Plane([(x, 0) for x in range(6)])


def on_a_line(stops, offsets=None, jobs=None, **fleet):
    """Two shipments, from 1 to 2 and from 3 to 5."""
    instance = Instance(LINE, Shipments([(1, 2), (3, 5)], **jobs or {}), Fleet(**fleet))
    return evaluate(instance, Solution(stops, offsets or [0, len(stops)]))


def test_distance_is_split_into_loaded_and_empty():
    result = on_a_line([0, 1, 2, 3])
    assert (result.cost, result.loaded_distance, result.empty_distance) == (10, 3, 7)
    assert result.feasible


def test_an_open_route_is_not_charged_for_the_way_home():
    assert on_a_line([0, 1, 2, 3], end=OPEN).cost == 5


def test_vehicle_costs_count():
    assert on_a_line([0, 1, 2, 3], [0, 2, 4], fixed_cost=100, distance_cost=2).cost == 228


@pytest.mark.parametrize(
    ("kind", "stops", "options"),
    [
        ("missing", [0, 1], {}),
        ("repeated", [0, 1, 0, 1, 2, 3], {}),
        ("unpaired", [0, 1, 2], {}),
        ("unpaired", [0, 1, 2, 3], {"offsets": [0, 3, 4]}),
        ("order", [1, 0, 2, 3], {}),
        ("capacity", [0, 2, 1, 3], {}),
        ("max_jobs", [0, 1, 2, 3], {"max_jobs": 1}),
        ("fleet", [0, 1, 2, 3], {"offsets": [0, 2, 4], "count": 1}),
        ("max_distance", [0, 1, 2, 3], {"max_distance": 9.99}),
        ("max_duration", [0, 1, 2, 3], {"max_duration": 10, "jobs": {"service": 0.1}}),
        ("time_window", [0, 1, 2, 3], {"earliest": 0, "jobs": {"latest": [(9, 9), (2.9, 9)]}}),
    ],
)
def test_each_broken_rule_is_found(kind, stops, options):
    assert [violation.kind for violation in on_a_line(stops, **options).violations] == [kind]


def test_a_vehicle_leaves_late_rather_than_wait():
    windows = {"earliest": [(0, 0), (50, 0)]}
    assert on_a_line([0, 1, 2, 3], jobs=windows, earliest=0, max_duration=10).feasible


def test_deliveries_are_loaded_at_the_start():
    instance = Instance(LINE, Deliveries([1, 2], load=[3, 4]), Fleet(capacity=6))
    (violation,) = evaluate(instance, Solution([0, 1], [0, 2])).violations
    assert "load of 7" in violation.message


def test_a_stop_that_does_not_exist_is_an_error():
    with pytest.raises(InputError, match="only 4 stops"):
        on_a_line([0, 1, 2, 4])


@pytest.mark.parametrize("seed", range(5))
def test_cost_matches_a_plain_loop(seed):
    instance, rng = uniform(40, seed), np.random.default_rng(seed)
    routes = [part.tolist() for part in np.split(rng.permutation(40), [7, 8, 20, 33])]
    ends = instance.metric.points[instance.jobs.places]
    paths = [[(0, 0), *ends[route].reshape(-1, 2), (0, 0)] for route in routes]
    length = sum(math.dist(*leg) for path in paths for leg in itertools.pairwise(path))
    assert evaluate(instance, Solution.from_routes(instance, routes)).cost == pytest.approx(length)
