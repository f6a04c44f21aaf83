"""An earlier plan's vehicles are found again, and keep their numbers."""

import pytest

from mfsolver import Fleet, InputError, Solution, read_solution
from mfsolver.pipeline.matching import matched, with_same_vehicles
from tests.pipeline.matching.earlier_plans import (
    KINDS,
    A,
    B,
    C,
    D,
    saved,
    trips,
)


def with_vans(*names):
    fleet = Fleet([0] * len(names), count=1, ids=names)
    return trips(A, B, C, depots=[(0, 0)], fleet=fleet)


@pytest.mark.parametrize("kind", KINDS)
def test_vehicles_are_found_by_name_and_the_route_of_one_that_is_gone_is_dropped(kind, tmp_path):
    initial = saved(with_vans("x", "y", "z"), [[0], [1], [2]], kind, tmp_path, [0, 1, 2])
    today = with_vans("z", "x")
    plan = matched(initial, today)
    routes = sorted(zip(plan.vehicles(today.fleet), plan.to_routes(today), strict=True))
    assert routes == [("x", [0]), ("z", [2])]


@pytest.mark.parametrize(
    ("kind", "culprit"), [("csv", "row 5, column 'vehicle': 'y'"), ("json", "plan.json: 'y'")]
)
def test_a_check_refuses_an_unknown_vehicle_and_says_where_it_is(kind, culprit, tmp_path):
    path = saved(with_vans("x", "y"), [[0], [1, 2]], kind, tmp_path, [0, 1])
    with pytest.raises(InputError, match=f"{culprit} is no vehicle of this fleet"):
        read_solution(path, with_vans("x", "z"))


def test_a_tables_rows_may_be_in_any_order_and_spell_a_vehicle_in_several_ways(write):
    rows = ["7.0,4,dropoff,1", "9,2,dropoff,2", "7,1,pickup,3", "7 ,3,pickup,1"]
    rows += ["9,1,pickup,2", "7,2,dropoff,3"]
    plan = read_solution(write("\n".join(["vehicle,stop,action,job", *rows])), with_vans("9", "7"))
    assert plan.stops.tolist() == [2, 3, 4, 5, 0, 1]
    assert plan.offsets.tolist() == [0, 2, 6]
    assert plan.vehicle_types.tolist() == [0, 1]


def test_a_results_routes_keep_their_row_of_the_fleet_when_the_counts_change(tmp_path):
    before = trips(A, B, C, depots=[(0, 0)], fleet=Fleet([0, 0, 0], count=1))
    today = trips(A, B, C, depots=[(0, 0)], fleet=Fleet([0, 0], count=[5, 1]))
    plan = matched(saved(before, [[0], [1], [2]], "result", tmp_path, [0, 1, 2]), today)
    assert plan.to_routes(today) == [[0], [1]]
    assert plan.vehicle_types.tolist() == [0, 1]


def test_a_route_that_begins_as_before_keeps_its_number_and_a_new_one_takes_a_free_one():
    instance = trips(A, B, C, D, depots=[(0, 0)])
    earlier = Solution([0, 1, 2, 3, 4, 5], [0, 4, 6], vehicle_numbers=[5, 1])
    plan = with_same_vehicles(instance, Solution.from_routes(instance, [[0], [3, 1], [2]]), earlier)
    assert plan.vehicle_numbers.tolist() == [1, 2, 5]
    assert plan.to_routes(instance) == [[2], [3, 1], [0]]
