"""The parts of an instance must fit each other."""

import numpy as np
import pytest

from mfsolver import (
    Deliveries,
    Fleet,
    InputError,
    Instance,
    Plane,
    Shipments,
    Solution,
)
from tests.helpers import uniform

POINTS = [(0, 0), (1, 1)]


def test_a_place_outside_the_metric_is_refused():
    with pytest.raises(InputError, match="only 2 places"):
        Instance(Plane(POINTS), Shipments([(0, 2)]), Fleet())


def test_routes_survive_a_round_trip():
    instance = uniform(5)
    solution = Solution.from_routes(instance, [[3, 0], [], [1, 4, 2]])
    assert solution.to_routes(instance) == [[3, 0], [1, 4, 2]]


def test_deliveries_take_flat_arrays():
    jobs = Deliveries([1, 2, 3], earliest=[1, 2, 3], latest=np.array([4, 5, 6]), service=(7, 8, 9))
    columns = np.hstack([jobs.earliest, jobs.latest, jobs.service])
    assert columns.tolist() == [[1, 4, 7], [2, 5, 8], [3, 6, 9]]
    with pytest.raises(InputError, match=r"earliest has shape \(2,\)"):
        Deliveries([1, 2, 3], earliest=[1, 2])
