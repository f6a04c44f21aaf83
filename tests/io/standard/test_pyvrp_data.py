"""PyVRP's data and vrplib's dictionary as sources."""

import numpy as np
import pytest
import pyvrp
import vrplib

import mfsolver
from mfsolver import UnsupportedError, evaluate, read
from tests.io.standard.test_formats import VRP


def test_peers_data_goes_in_and_plans_come_back(write):
    path = write(VRP.replace("GEOFF", "Geoff"), "a.vrp")
    data = pyvrp.read(path, "round")
    for source in (data, pyvrp.Model.from_data(data), vrplib.read_instance(path)):
        result = mfsolver.solve(source)
        assert result.cost == result.to_pyvrp(data).distance() == 22
    assert sorted(map(sorted, result.to_ortools())) == [[1, 2], [3]]
    assert mfsolver.solve(data, initial=result.to_pyvrp(data)).stages[0].cost == 22
    edited = {**vrplib.read_instance(path), "edge_weight": 1 - np.eye(4)}
    assert mfsolver.solve(edited).cost == 5
    optional = [pyvrp.Client(c.location, c.delivery, required=False) for c in data.clients()]
    with pytest.raises(UnsupportedError, match="optional visits"):
        read(data.replace(clients=optional))


def two_depot_data(end_opens):
    """The client, 10 from either depot, is due by 20, and a shift lasts at most 50."""
    matrix = 10 * (1 - np.eye(3, dtype=int))
    return pyvrp.ProblemData(
        [pyvrp.Location(x, 0) for x in range(3)],
        [pyvrp.Client(2, tw_late=20)],
        [pyvrp.Depot(0), pyvrp.Depot(1, tw_early=end_opens)],
        [pyvrp.VehicleType(end_depot=1, shift_duration=50)],
        [matrix],
        [matrix],
    )


@pytest.mark.parametrize(("end_opens", "feasible"), [(0, True), (60, True), (61, False)])
def test_waiting_for_pyvrps_end_depot_counts_towards_the_shift(end_opens, feasible):
    data = two_depot_data(end_opens)
    assert pyvrp.Solution(data, [[0]]).is_feasible() == feasible
    assert evaluate(read(data), mfsolver.Solution([0], [0, 1])).feasible == feasible


def test_a_makespan_with_a_late_end_depot_is_refused():
    with pytest.raises(UnsupportedError, match="tw_early"):
        read(two_depot_data(60), objective="makespan")
