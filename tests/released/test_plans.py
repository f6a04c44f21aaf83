"""mfsolver-solution, version 1, and the table of stops."""

import math

import pytest

from mfsolver import InputError, evaluate, read, read_solution
from tests.released.files import V0_1_0

TRIPS = V0_1_0 / "batch" / "instances" / "trips.csv"


@pytest.mark.parametrize("name", ["rides.solution.json", "rides.stops.csv"])
def test_a_plan_with_a_shared_ride_has_its_routes_and_its_cost(name):
    instance = read(V0_1_0 / "rides.instance.json")
    plan = read_solution(V0_1_0 / name, instance)
    assert plan.vehicles(instance.fleet).tolist() == ["east", "west"]
    assert plan.to_routes(instance) == [[0, 1], [3]]
    assert plan.stops.tolist() == [0, 2, 3, 1, 4, 5]  # The second trip is inside the first.
    evaluation = evaluate(instance, plan)
    assert evaluation.feasible
    assert evaluation.cost == pytest.approx(18.921458753386737)
    assert evaluation.makespan == pytest.approx(508.09651936778005)


def test_a_plan_that_names_its_trips_by_row_has_its_routes_and_its_cost():
    instance = read(TRIPS, max_jobs=2)
    plan = read_solution(V0_1_0 / "trips.solution.json", instance)
    assert plan.vehicles(instance.fleet).tolist() == [1, 2]
    assert plan.to_routes(instance) == [[0, 2], [1]]
    assert evaluate(instance, plan).cost == pytest.approx(10 + 3 + 6 + math.hypot(3, 6))


def test_the_depot_that_a_plan_gives_only_in_words_is_known():
    with pytest.raises(InputError, match=r"vehicle 1: 3\.0 is not the depot's x, 0"):
        read_solution(V0_1_0 / "trips.solution.json", read(TRIPS, depots=[(0, 0)]))
