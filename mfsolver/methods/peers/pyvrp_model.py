"""Translates instances and plans to PyVRP and back."""

import logging
import sys
from typing import Any

import numpy as np

from mfsolver.methods.peers.exports import from_pyvrp
from mfsolver.methods.peers.nodes import ENDLESS, IntegerModel
from mfsolver.model import Instance, Solution

_is_first_import = "pyvrp" not in sys.modules
import pyvrp  # noqa: E402

if _is_first_import:  # It logs to stdout, which is for results.
    logging.getLogger("pyvrp").handlers.clear()

_COUNT_SCALE = 10**6  # Puts a job too many on the scale of a leg, so that one penalty fits both.


class PyvrpModel:
    """``data`` is the instance as PyVRP takes it."""

    def __init__(self, instance: Instance) -> None:
        self.nodes = nodes = IntegerModel(instance)
        fleet, first = nodes.vehicles, nodes.num_depots
        self._types = np.flatnonzero(fleet.count > 0)  # PyVRP refuses a type with no vehicle.
        amounts, rooms = ([], []) if nodes.loads is None else ([nodes.loads], [fleet.capacity])
        service, max_duration = nodes.service, fleet.max_duration
        if np.isfinite(instance.fleet.max_jobs).any() and nodes.per_job == 1:
            amounts.append(np.full(instance.num_jobs, _COUNT_SCALE))
            rooms.append(fleet.max_jobs * _COUNT_SCALE)
        elif np.isfinite(instance.fleet.max_jobs).any():  # The idle clock counts the pickups.
            service = np.tile([_COUNT_SCALE, 0], instance.num_jobs)
            max_duration = fleet.max_jobs * _COUNT_SCALE
        loads = np.reshape(amounts, (-1, instance.num_jobs)).T.tolist()
        capacities = np.reshape(rooms, (-1, instance.fleet.num_types)).T.tolist()
        times = np.column_stack([nodes.earliest, _limit(nodes.latest), service])
        clients, shipments = [], []
        for job, row in enumerate(times.reshape(instance.num_jobs, -1).tolist()):
            if nodes.per_job == 1:
                clients.append(pyvrp.Client(first + job, loads[job], [], row[2], *row[:2]))
            else:
                ends = (first + 2 * job, first + 2 * job + 1)
                shipments.append(pyvrp.Shipment(*ends, *row, amount=loads[job]))  # type: ignore[misc]
        columns = [fleet.start, fleet.end, fleet.fixed_cost, fleet.earliest, _limit(fleet.latest)]
        columns += [_limit(max_duration), _limit(fleet.max_distance), fleet.distance_cost]
        rows = np.column_stack(columns).tolist()
        no_time = np.zeros(nodes.distances.shape, np.int64)
        matrices: list[Any] = [
            nodes.distances,
            no_time if nodes.durations is None else nodes.durations,
        ]
        self.data = pyvrp.ProblemData(
            [pyvrp.Location(0, 0)] * nodes.size,
            clients,
            [pyvrp.Depot(node) for node in range(first)],
            [pyvrp.VehicleType(fleet.count[t], capacities[t], *rows[t]) for t in self._types],
            matrices[:1],
            matrices[1:],
            shipments=shipments,
        )

    def to_peer(self, solution: Solution) -> pyvrp.Solution:
        types = np.searchsorted(self._types, solution.vehicle_types)
        return peer_solution(self.data, self.nodes.routes(solution), types.tolist())

    def from_peer(self, solution: pyvrp.Solution) -> Solution:
        return from_pyvrp(self.nodes.instance, solution)


def peer_solution(
    data: pyvrp.ProblemData, routes: list[np.ndarray], types: list[int]
) -> pyvrp.Solution:
    """From routes of clients, or of stops if ``data`` has shipments."""
    kinds = (pyvrp.ActivityType.PICKUP, pyvrp.ActivityType.DELIVERY)
    built = []
    for route, kind in zip(routes, types, strict=True):
        visits = route.tolist()
        if data.num_shipments:
            visits = [pyvrp.Activity(kinds[stop % 2], stop // 2) for stop in visits]
        built.append(pyvrp.Route(data, visits, kind))
    return pyvrp.Solution(data, built)


def _limit(values: np.ndarray) -> np.ndarray:
    """PyVRP skips the work for a limit only if it is the largest integer."""
    return np.where(values >= ENDLESS, np.iinfo(np.int64).max, values)
