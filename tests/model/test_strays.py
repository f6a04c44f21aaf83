"""Depots and trips far from all others get a warning."""

import numpy as np
import pytest

from mfsolver import (
    InputWarning,
    Instance,
)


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


def test_a_stray_is_named_across_the_antimeridian():
    points = city()
    points[:, 41, 0] += 4.5
    points[..., 1] = np.where(np.arange(200) % 2, 179.99, -179.99)
    with pytest.warns(InputWarning, match=r"job 42 \(\d\d\d km\)\. Check"):
        Instance.from_trips(*points, metric="great_circle")
