import pytest
from ortools.constraint_solver.pywrapcp import RoutingIndexManager

from mfsolver import InputError, Solution, to_pyvrp
from mfsolver.methods.peers.exports import from_pyvrp, ortools_routes, pyvrp_solution
from tests.helpers import uniform

IN_TURN = Solution([4, 5, 0, 1, 2, 3], [0, 4, 6])
SHARED = Solution([4, 0, 5, 1, 2, 3], [0, 4, 6])


@pytest.mark.parametrize(("capacity", "plan"), [(1, IN_TURN), (2, SHARED)], ids=["one", "two"])
def test_a_plan_comes_back_from_pyvrp_as_it_went(capacity, plan):
    instance = uniform(3, capacity=capacity)
    theirs = pyvrp_solution(instance, plan, None)
    ours = from_pyvrp(instance, theirs)
    assert theirs.is_feasible()
    assert (list(ours.stops), list(ours.offsets)) == (list(plan.stops), list(plan.offsets))


def test_pyvrps_data_for_another_instance_is_refused():
    with pytest.raises(
        InputError, match="has 4 jobs and 1 vehicle types, and the instance 3 and 1"
    ):
        pyvrp_solution(uniform(3), IN_TURN, to_pyvrp(uniform(4)))


@pytest.mark.parametrize(
    ("num_nodes", "routes"), [(4, [[3, 1], [2], []]), (7, [[5, 6, 1, 2], [3, 4], []])]
)
def test_a_manager_gets_a_node_for_each_trip_or_for_each_stop(num_nodes, routes):
    manager = RoutingIndexManager(num_nodes, 3, 0)
    indices = ortools_routes(uniform(3), IN_TURN, manager)
    assert [[manager.IndexToNode(index) for index in route] for route in indices] == routes


@pytest.mark.parametrize(
    ("num_nodes", "num_vehicles", "cause"),
    [(4, 2, "each needs two nodes"), (7, 1, "manager has 1 and 7"), (6, 2, "manager has 2 and 6")],
)
def test_a_manager_that_cannot_hold_the_plan_is_refused(num_nodes, num_vehicles, cause):
    with pytest.raises(InputError, match=cause):
        ortools_routes(
            uniform(3, capacity=2), SHARED, RoutingIndexManager(num_nodes, num_vehicles, 0)
        )
