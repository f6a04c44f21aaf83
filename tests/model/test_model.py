import numpy as np
import pytest

from mfsolver import (
    Deliveries,
    Fleet,
    GreatCircle,
    InputError,
    InputWarning,
    Instance,
    Matrix,
    Plane,
    Shipments,
    Solution,
    UnsupportedError,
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


def test_great_circle_gives_a_quarter_meridian():
    metric = GreatCircle([(0, 10), (90, 0)])
    assert metric.pairs(np.array(0), np.array(1)) == pytest.approx(6371.0088 * np.pi / 2)


def test_a_huge_block_is_refused_before_it_is_allocated():
    places = np.zeros(100_000, int)
    with pytest.raises(UnsupportedError, match=r"74\.5 GB"):
        Plane(POINTS).block(places, places)


@pytest.mark.parametrize("distances", [[[0, -1], [1, 0]], [[1, 1], [1, 0]], [[0, 1]]])
def test_bad_matrices_are_refused(distances):
    with pytest.raises(InputError, match="distances"):
        Matrix(distances)


def test_a_place_outside_the_metric_is_refused():
    with pytest.raises(InputError, match="only 2 places"):
        Instance(Plane(POINTS), Shipments([(0, 2)]), Fleet())


def test_routes_survive_a_round_trip():
    instance = uniform(5)
    solution = Solution.from_routes(instance, [[3, 0], [], [1, 4, 2]])
    assert solution.to_routes(instance) == [[3, 0], [1, 4, 2]]


def city(count=200):
    return np.random.default_rng(0).normal((40.75, -73.98), 0.02, (2, count, 2))


def test_a_depot_given_as_lon_lat_is_named():
    with pytest.warns(InputWarning, match=r"Did you mean 40\.75,-73\.98"):
        Instance.from_trips(*city(), depots=[(-73.98, 40.75)], metric="great_circle")


def test_a_trip_far_from_all_others_is_named():
    points = city()
    points[:, 41, 0] += 4.5
    with pytest.warns(InputWarning, match=r"job 42 \(\d\d\d km\)"):
        Instance.from_trips(*points, metric="great_circle")


@pytest.mark.filterwarnings("error")
def test_the_default_depot_lies_among_trips_across_the_antimeridian():
    pickups = [(-16.8, 179.98), (-16.8, 179.99), (-16.8, -179.95), (-16.8, -179.9)]
    instance = Instance.from_trips(pickups, pickups[::-1], metric="great_circle")
    assert instance.metric.points[instance.fleet.start[0]] == pytest.approx([-16.8, -179.98])


def test_a_stray_is_named_across_the_antimeridian():
    points = city()
    points[:, 41, 0] += 4.5
    points[..., 1] = np.where(np.arange(200) % 2, 179.99, -179.99)
    with pytest.warns(InputWarning, match=r"job 42 \(\d\d\d km\)\. Check"):
        Instance.from_trips(*points, metric="great_circle")


def test_deliveries_take_flat_arrays():
    jobs = Deliveries([1, 2, 3], earliest=[1, 2, 3], latest=np.array([4, 5, 6]), service=(7, 8, 9))
    columns = np.hstack([jobs.earliest, jobs.latest, jobs.service])
    assert columns.tolist() == [[1, 4, 7], [2, 5, 8], [3, 6, 9]]
    with pytest.raises(InputError, match=r"earliest has shape \(2,\)"):
        Deliveries([1, 2, 3], earliest=[1, 2])
