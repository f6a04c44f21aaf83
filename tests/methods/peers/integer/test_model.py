import math

import numpy as np
import pytest

from mfsolver import OPEN, Deliveries, Fleet, Instance, IntegerModel, Matrix, Plane, Solution
from tests.helpers import uniform


def on_a_line(loads, speed=1, **fleet):
    """The depot is at 0, and job `j` at `j + 1`."""
    points = [(x, 0) for x in range(len(loads) + 1)]
    jobs = Deliveries(np.arange(1, len(points)), loads)
    return Instance(Plane(points), jobs, Fleet(0, **fleet), speed=speed)


def test_legs_are_rounded_up_and_limits_down():
    points = np.random.default_rng(0).uniform(0, 7, (6, 2))
    fleet = Fleet(0, max_distance=math.pi * 10)
    model = IntegerModel(Instance(Plane(points), Deliveries(np.arange(1, 6), 1), fleet))
    expected = [[math.ceil(1e6 * math.dist(a, b)) for b in points[1:]] for a in points[1:]]
    assert model.distances[model.num_depots :, model.num_depots :].tolist() == expected
    assert model.vehicles.max_distance.tolist() == [31_415_926]


def test_an_open_route_ends_for_free():
    model = IntegerModel(on_a_line([1, 1], end=OPEN))
    assert not model.distances[:, model.vehicles.end].any()
    assert model.distances[model.num_depots :, model.vehicles.start].all()


@pytest.mark.parametrize("loads", [[0.1, 0.2, 0.7], [1 / 3] * 3, [1 / 2, 1 / 3, 1 / 6]])
def test_simple_fractions_fill_a_vehicle_exactly(loads):
    model = IntegerModel(on_a_line(loads, capacity=1))
    assert model.loads.sum() == model.vehicles.capacity[0]


def test_a_load_that_just_fills_a_vehicle_still_fits():
    sizes = [math.e, math.pi]
    jobs, fleet = Deliveries([1, 2], sizes), Fleet([0, 0], capacity=sizes)
    model = IntegerModel(Instance(Plane([(0, 0), (1, 0), (2, 0)]), jobs, fleet))
    assert model.loads.tolist() == model.vehicles.capacity.tolist()


def test_thirds_of_time_add_up_exactly():
    model = IntegerModel(on_a_line([1, 1, 1], speed=3, max_duration=2))
    tour = [0, *range(model.num_depots, model.size), 0]
    assert model.durations[tour[:-1], tour[1:]].sum() == model.vehicles.max_duration[0]


def test_a_forbidden_leg_takes_no_digits_from_the_real_ones():
    table = [[0, 1.25, 2], [1, 0, 1e30], [2, 3, 0]]
    model = IntegerModel(Instance(Matrix(table), Deliveries([1, 2], 1), Fleet(0)))
    first = model.num_depots
    assert (model.distances[0, first], model.longest) == (1_250_000, 3_000_000)
    assert 1000 * model.longest < model.distances[first, first + 1] < model.ceiling / model.size


@pytest.mark.parametrize(
    ("capacity", "nodes"), [(1, [[2, 0], [1]]), (2, [[4, 5, 0, 1], [2, 3]])], ids=["one", "two"]
)
def test_a_job_is_one_node_unless_loads_are_shared(capacity, nodes):
    model = IntegerModel(uniform(3, capacity=capacity))
    assert [
        route.tolist() for route in model.routes(Solution([4, 5, 0, 1, 2, 3], [0, 4, 6]))
    ] == nodes
    assert model.solution(nodes, [0, 0]).stops.tolist() == [4, 5, 0, 1, 2, 3]
