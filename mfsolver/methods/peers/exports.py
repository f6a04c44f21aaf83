"""Hands instances and plans to code that calls PyVRP or OR-Tools itself."""

from typing import TYPE_CHECKING, Any

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.plans.route_lists import numbered_routes
from mfsolver.io.standard.numbering import Numbering, depot_places
from mfsolver.model import Instance, Solution

if TYPE_CHECKING:
    import pyvrp


def to_pyvrp(instance: Instance) -> "pyvrp.ProblemData":
    """The instance in whole numbers, with one client for each job where that is exact."""
    from mfsolver.methods.peers.pyvrp_model import PyvrpModel

    return PyvrpModel(instance).data


def pyvrp_solution(instance: Instance, solution: Solution, data: Any) -> "pyvrp.Solution":
    from mfsolver.methods.peers.pyvrp_model import peer_solution

    data = to_pyvrp(instance) if data is None else data.data() if hasattr(data, "data") else data
    stops, offsets = solution.stops, solution.offsets
    if not data.num_shipments:
        stops, offsets = _one_node_each(instance, solution)
    available = np.flatnonzero(instance.fleet.count > 0)
    sizes = (data.num_clients + data.num_shipments, data.num_vehicle_types)
    if sizes != (instance.num_jobs, len(available)):
        raise InputError(
            f"PyVRP's data has {sizes[0]} jobs and {sizes[1]} vehicle types, and the instance "
            f"{instance.num_jobs} and {len(available)}. Solve that data itself, or give none."
        )
    types = np.searchsorted(available, solution.vehicle_types).tolist()
    try:
        return peer_solution(data, np.split(stops, offsets[1:-1])[: len(types)], types)
    except RuntimeError as error:
        raise InputError(f"The plan does not fit PyVRP's data: {error}") from None


def from_pyvrp(instance: Instance, solution: "pyvrp.Solution") -> Solution:
    """A plan whose clients or shipments are the instance's jobs, in order."""
    routes, width = solution.routes(), instance.jobs.stops_per_job
    visits = [
        [
            width * stop.idx + step
            for stop in route.schedule()[1:-1]
            for step in ([stop.is_delivery()] if stop.is_shipment() else range(width))
        ]
        for route in routes
    ]
    rows = np.append(np.flatnonzero(instance.fleet.count > 0), instance.fleet.num_types)
    types = rows.take(np.array([route.vehicle_type() for route in routes], int), mode="clip")
    return Solution(np.concatenate([[], *visits]), np.cumsum([0, *map(len, visits)]), types)


def ortools_routes(instance: Instance, solution: Solution, manager: Any) -> list[list[int]]:
    nodes, num_depots = Numbering.of(instance).of_stop[solution.stops], len(depot_places(instance))
    size = manager and manager.GetNumberOfNodes()
    if instance.jobs.stops_per_job == 2 and size == num_depots + instance.num_jobs:
        _one_node_each(instance, solution)
        nodes = np.where(solution.stops % 2, -1, num_depots + solution.stops // 2)
    routes = numbered_routes(instance, solution, nodes)
    if manager is None:
        return routes
    idle = manager.GetNumberOfVehicles() - len(routes)
    if idle < 0 or nodes.max(initial=0) >= size:
        raise InputError(
            f"The plan needs {len(routes)} vehicles and {nodes.max() + 1} nodes, and the manager "
            f"has {len(routes) + idle} and {size}. Solve with the same fleet and jobs."
        )
    return [list(map(manager.NodeToIndex, route)) for route in routes] + [[] for _ in range(idle)]


def _one_node_each(instance: Instance, solution: Solution) -> tuple[np.ndarray, np.ndarray]:
    jobs, offsets = solution.to_jobs(instance)
    if not np.array_equal(Solution.from_jobs(instance, jobs, offsets).stops, solution.stops):
        raise InputError("The plan carries several jobs at once, so each needs two nodes.")
    return jobs, offsets
