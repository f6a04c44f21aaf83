"""Trips in arrays are checked, and each default that they get is stated."""

import numpy as np
import pytest

from mfsolver import (
    InputError,
    Instance,
)
from tests.helpers import uniform

POINTS = [(0, 0), (1, 1)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"pickups": [(0, 0), (np.nan, 1)]}, r"pickups\[1, 0\] is nan"),
        ({"dropoffs": [(0, np.inf), (1, 1)]}, r"dropoffs\[0, 1\] is inf"),
        ({"pickups": [(0, 0), (200, 1)], "metric": "great_circle"}, r"\[1, 0\] is 200.*latitude"),
        ({"pickups": [(0, 0)]}, "one of each for every job"),
        ({"pickups": [(0, 0, 0), (1, 1, 1)]}, r"expected \(n, 2\)"),
        ({"pickups": [("a", "b"), (1, 1)]}, "numbers only"),
        ({"max_jobs": 0}, "max_jobs is 0"),
        ({"max_jobs": 1.5}, "whole number"),
        ({"vehicles": -1}, "vehicles is -1"),
        ({"ids": ["a", "a"]}, "more than once"),
        ({"metric": "plain"}, "Did you mean 'plane'"),
    ],
)
def test_bad_arrays_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        Instance.from_trips(**{"pickups": POINTS, "dropoffs": POINTS, **arguments})


def test_an_instance_keeps_its_own_frozen_copy():
    points = np.array(POINTS, float)
    instance = Instance.from_trips(points, points)
    points[:] = 9
    assert instance.metric.points.max() == 1
    with pytest.raises(ValueError, match="read-only"):
        instance.metric.points[0] = 5


def test_defaults_are_stated():
    instance = Instance.from_trips([(0, 5), (1, 0), (9, 1)], [(0, 0)] * 3)
    assert instance.metric.points[instance.fleet.start[0]].tolist() == [1, 1]
    assert instance.fleet.max_jobs[0] == 15
    assert len(instance.assumptions) == 3


def test_the_assumed_route_length_grows_to_fit_the_fleet():
    assert uniform(100, max_jobs=None, vehicles=3).fleet.max_jobs[0] == 34


@pytest.mark.filterwarnings("error")
def test_the_default_depot_lies_among_trips_across_the_antimeridian():
    pickups = [(-16.8, 179.98), (-16.8, 179.99), (-16.8, -179.95), (-16.8, -179.9)]
    instance = Instance.from_trips(pickups, pickups[::-1], metric="great_circle")
    assert instance.metric.points[instance.fleet.start[0]] == pytest.approx([-16.8, -179.98])
