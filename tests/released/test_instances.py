"""mfsolver-instance, version 1. The values are those of the inputs, and of write.sh's options."""

from math import inf

import numpy as np

from mfsolver import (
    OPEN,
    Deliveries,
    GreatCircle,
    Matrix,
    Objective,
    Shipments,
    Solution,
    Unserved,
    evaluate,
    read,
)
from tests.released.files import V0_1_0


def assert_columns(table, **expected):
    assert {name: getattr(table, name).tolist() for name in expected} == expected


def test_trips_on_the_globe_with_a_clock_a_named_fleet_and_an_unusable_row():
    instance = read(V0_1_0 / "rides.instance.json")
    assert type(instance.metric) is GreatCircle
    assert instance.metric.rounding.name == "none"
    assert instance.metric.points.tolist() == [
        *([52.50, 13.39], [52.45, 13.29]),
        *([52.50, 13.40], [52.53, 13.46]),
        *([52.51, 13.42], [52.52, 13.44]),
        *([52.45, 13.30], [52.47, 13.33]),
    ]
    assert type(instance.jobs) is Shipments
    assert_columns(
        instance.jobs,
        places=[[2, 3], [4, 5], [6, 7]],
        load=[1, 2, 1],
        earliest=[[480, -inf], [485, -inf], [490, -inf]],
        latest=[[490, inf], [495, inf], [500, inf]],
        service=[[2, 1], [2, 1], [2, 1]],
        ids=["a", "=b", "007"],
        rows=[0, 1, 3],
    )
    assert_columns(
        instance.fleet,
        start=[0, 1],
        end=[0, 1],
        count=[1, 1],
        capacity=[3, 1],
        max_jobs=[4, 4],
        max_distance=[50, 50],
        max_duration=[120, 120],
        earliest=[-inf, -inf],
        latest=[inf, inf],
        fixed_cost=[0, 0],
        distance_cost=[1, 1],
        ids=["east", "west"],
    )
    assert instance.objective is Objective.DISTANCE
    assert instance.speed == 0.5  # Kilometres a minute.
    assert instance.name == "rides.csv"
    assert list(instance.unserved) == [Unserved("c", "pickup_lat is missing")]
    assert list(instance.assumptions) == ["Times are in minutes since 2024-05-06 00:00:00."]
    assert instance.time_zero == "2024-05-06 00:00:00"


def test_deliveries_on_a_matrix():
    instance = read(V0_1_0 / "shops.instance.json")
    places = np.arange(4)
    assert type(instance.metric) is Matrix
    distances = [[0, 5, 9, 2], [6, 0, 4, 7], [8, 5, 0, 9], [3, 7, 9, 0]]
    assert instance.metric.block(places, places).tolist() == distances
    assert instance.metric.describe(places)["node"].tolist() == [1, 2, 3, 4]
    assert type(instance.jobs) is Deliveries
    assert_columns(instance.jobs, places=[[1], [2], [3]], load=[4, 5, 6], ids=[2, 3, 4])
    assert_columns(instance.fleet, start=[0], end=[0], count=[inf], capacity=[10], max_jobs=[inf])
    assert instance.fleet.ids is None


def test_open_routes_on_one_way_streets():
    instance = read(V0_1_0 / "streets.instance.json")
    places = np.arange(3)
    assert instance.metric.describe(places)["node"].tolist() == ["mill", "park", "quay"]
    distances = [[0, 100, 300], [600, 0, 200], [400, 500, 0]]
    assert instance.metric.block(places, places).tolist() == distances
    assert_columns(instance.jobs, places=[[1, 2], [2, 1]], ids=[1, 2])
    assert_columns(instance.fleet, start=[0], end=[OPEN], count=[2])
    assert instance.objective is Objective.MAKESPAN
    assert evaluate(instance, Solution.from_routes(instance, [[0, 1]])).cost == 800
