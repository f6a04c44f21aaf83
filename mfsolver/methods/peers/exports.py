"""Hands instances and plans to code that calls PyVRP or OR-Tools itself, and takes plans back."""

from typing import TYPE_CHECKING, Any

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.plans.route_lists import numbered_routes
from mfsolver.io.standard.numbering import Numbering, depot_places
from mfsolver.methods.peers.pyvrp.plans import available_rows, from_pyvrp
from mfsolver.model import Instance, Solution
from mfsolver.model.arrays import Ints
from mfsolver.model.routes import Routes

if TYPE_CHECKING:
    import pyvrp

__all__ = ["from_pyvrp", "ortools_routes", "pyvrp_solution", "to_pyvrp"]

_NO_NODE = -1  # A stop that `numbered_routes` leaves out.


def to_pyvrp(instance: Instance) -> "pyvrp.ProblemData":
    """The instance in whole numbers, with one client for each job where that is exact."""
    from mfsolver.methods.peers.pyvrp.model import PyvrpModel  # It loads PyVRP.

    return PyvrpModel(instance).data


def pyvrp_solution(instance: Instance, solution: Solution, data: Any) -> "pyvrp.Solution":
    """The plan for PyVRP's ``data`` or model, or with ``None`` for that of :func:`to_pyvrp`."""
    from mfsolver.methods.peers.pyvrp.model import solution_of_routes  # It loads PyVRP.

    if data is None:
        data = to_pyvrp(instance)
    elif hasattr(data, "data"):
        data = data.data()
    if data.num_shipments:
        visits, offsets = solution.stops, solution.offsets
    else:
        visits, offsets, _ = _one_job_at_a_time(instance, solution)
    rows = available_rows(instance.fleet)
    num_jobs = data.num_clients + data.num_shipments
    if num_jobs != instance.num_jobs or data.num_vehicle_types != len(rows):
        raise InputError(
            f"PyVRP's data has {num_jobs} jobs and {data.num_vehicle_types} vehicle types, and the "
            f"instance {instance.num_jobs} and {len(rows)}. Solve that data itself, or give none."
        )
    routes = np.split(visits, offsets[1:-1]) if solution.num_routes else []
    try:
        return solution_of_routes(data, routes, np.searchsorted(rows, solution.vehicle_types))
    except RuntimeError as error:
        raise InputError(f"The plan does not fit PyVRP's data: {error}") from None


def ortools_routes(instance: Instance, solution: Solution, manager: Any) -> list[list[int]]:
    """Each vehicle's route as ``manager``'s indices or, with ``None``, as a file's nodes."""
    if manager is None:
        return numbered_routes(instance, solution, Numbering.of(instance).of_stop[solution.stops])
    num_vehicles, num_nodes = manager.GetNumberOfVehicles(), manager.GetNumberOfNodes()
    nodes = _nodes_of_stops(instance, solution, num_nodes)
    routes = numbered_routes(instance, solution, nodes)
    if len(routes) > num_vehicles or nodes.max(initial=0) >= num_nodes:
        raise InputError(
            f"The plan needs {len(routes)} vehicles and {nodes.max() + 1} nodes, and the manager "
            f"has {num_vehicles} and {num_nodes}. Solve with the same fleet and jobs."
        )
    routes += [[] for _ in range(num_vehicles - len(routes))]
    return [[manager.NodeToIndex(node) for node in route] for route in routes]


def _nodes_of_stops(instance: Instance, solution: Solution, num_nodes: int) -> Ints:
    """The size of the user's model tells whether it has a node for each stop or for each trip."""
    num_depots = len(depot_places(instance))
    if instance.jobs.stops_per_job == 2 and num_nodes == num_depots + instance.num_jobs:
        nodes = np.full(len(solution.stops), _NO_NODE)
        nodes[::2] = num_depots + _one_job_at_a_time(instance, solution).jobs
        return nodes
    return Numbering.of(instance).of_stop[solution.stops]


def _one_job_at_a_time(instance: Instance, solution: Solution) -> Routes:
    routes = Routes.of(instance, solution)
    in_turn = Solution.from_jobs(instance, routes.jobs, routes.offsets)
    if not np.array_equal(in_turn.stops, solution.stops):
        raise InputError("The plan carries several jobs at once, so each needs two nodes.")
    return routes
