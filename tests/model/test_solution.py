import numpy as np

from mfsolver import Fleet, Solution


def test_each_type_keeps_as_many_of_its_fullest_routes_as_it_has_vehicles():
    sizes = [1, 3, 2, 2, 1, 4]
    plan = Solution(np.arange(13), np.cumsum([0, *sizes]), [0, 1, 0, 0, 2, 1], [1, 2, 3, 4, 5, 6])
    kept = plan.within(Fleet([0, 0, 0], count=[1, np.inf, 0]))
    assert kept.vehicle_numbers.tolist() == [2, 3, 6]  # Of two that are as full, the first.
    assert kept.stops.tolist() == [1, 2, 3, 4, 5, 9, 10, 11, 12]


def test_unknown_stops_and_the_routes_of_unknown_vehicles_are_left_out():
    plan = Solution.from_known(
        stops=np.array([4, -1, 5, 6, 7, -2, -1, 0]),
        offsets=np.array([0, 3, 5, 7, 8]),
        vehicle_types=np.array([1, -1, 0, 2]),
        vehicle_numbers=np.array([10, 20, 30, 40]),
    )
    assert plan.stops.tolist() == [4, 5, 0]
    assert plan.offsets.tolist() == [0, 2, 3]
    assert plan.vehicle_types.tolist() == [1, 2]
    assert plan.vehicle_numbers.tolist() == [10, 40]
