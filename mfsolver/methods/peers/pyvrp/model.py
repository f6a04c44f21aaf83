"""Translates instances and plans for PyVRP."""

from typing import Any, NamedTuple

import numpy as np

from mfsolver.methods.peers.integer.model import ENDLESS, TYPICAL_SIZE, IntegerModel
from mfsolver.methods.peers.pyvrp.library import pyvrp
from mfsolver.methods.peers.pyvrp.plans import available_rows, from_pyvrp
from mfsolver.model import Instance, Solution
from mfsolver.model.arrays import Ints

_ONE_JOB = TYPICAL_SIZE  # Puts a job too many on the scale of a leg, so that one penalty fits both.


class PyvrpModel:
    """``data`` is the instance as PyVRP takes it, and ``integers`` is what that was made from."""

    def __init__(self, instance: Instance) -> None:
        self.integers = integers = IntegerModel(instance)
        self._rows = available_rows(instance.fleet)
        resources = _resources(integers)
        distances: Any = integers.distances
        durations: Any = integers.durations
        if durations is None:
            durations = np.zeros(distances.shape, np.int64)
        self.data = pyvrp.ProblemData(
            locations=[pyvrp.Location(0, 0)] * integers.size,  # Only the matrices count.
            clients=_clients(integers, resources) if integers.per_job == 1 else [],
            shipments=_shipments(integers, resources) if integers.per_job == 2 else [],
            depots=[pyvrp.Depot(node) for node in range(integers.num_depots)],
            vehicle_types=[_vehicle_type(integers, resources, row) for row in self._rows],
            distance_matrices=[distances],
            duration_matrices=[durations],
        )

    def to_peer(self, solution: Solution) -> pyvrp.Solution:
        types = np.searchsorted(self._rows, solution.vehicle_types)
        return solution_of_routes(self.data, self.integers.routes(solution), types)

    def from_peer(self, solution: pyvrp.Solution) -> Solution:
        return from_pyvrp(self.integers.instance, solution)


def solution_of_routes(data: pyvrp.ProblemData, routes: list[Ints], types: Ints) -> pyvrp.Solution:
    """From routes of clients, or of stops if ``data`` has shipments, and PyVRP's vehicle types."""
    built = []
    for route, vehicle_type in zip(routes, types.tolist(), strict=True):
        visits = route.tolist()
        if data.num_shipments:
            visits = [_activity(stop) for stop in visits]
        built.append(pyvrp.Route(data, visits, vehicle_type))
    return pyvrp.Solution(data, built)


def _activity(stop: int) -> pyvrp.Activity:
    job, is_dropoff = divmod(stop, 2)
    kind = pyvrp.ActivityType.DELIVERY if is_dropoff else pyvrp.ActivityType.PICKUP
    return pyvrp.Activity(kind, job)


class _Resources(NamedTuple):
    """What jobs use of a vehicle. PyVRP has no limit on jobs, so one of these counts them."""

    loads: Ints  # (jobs, kinds of load)
    capacity: Ints  # (rows of the fleet, kinds of load)
    service: Ints  # For each node after the depots.
    max_duration: Ints  # For each row of the fleet.


def _resources(integers: IntegerModel) -> _Resources:
    instance, fleet = integers.instance, integers.vehicles
    loads, capacities = [], []
    service, max_duration = integers.service, fleet.max_duration
    if integers.loads is not None:
        loads.append(integers.loads)
        capacities.append(fleet.capacity)
    if np.isfinite(instance.fleet.max_jobs).any():
        if integers.per_job == 1:
            loads.append(np.full(instance.num_jobs, _ONE_JOB))
            capacities.append(fleet.max_jobs * _ONE_JOB)
        else:
            # A shipment's load leaves again, so the clock counts the pickups. It is idle here:
            # the backend refuses such an instance if it has times too.
            service = np.tile([_ONE_JOB, 0], instance.num_jobs)
            max_duration = fleet.max_jobs * _ONE_JOB
    return _Resources(
        loads=np.reshape(loads, (-1, instance.num_jobs)).T,
        capacity=np.reshape(capacities, (-1, instance.fleet.num_types)).T,
        service=service,
        max_duration=max_duration,
    )


def _clients(integers: IntegerModel, resources: _Resources) -> list[pyvrp.Client]:
    earliest, latest = integers.earliest.tolist(), _limit(integers.latest)
    service, loads = resources.service.tolist(), resources.loads.tolist()
    return [
        pyvrp.Client(
            location=integers.num_depots + job,
            delivery=loads[job],
            service_duration=service[job],
            tw_early=earliest[job],
            tw_late=latest[job],
        )
        for job in range(integers.instance.num_jobs)
    ]


def _shipments(integers: IntegerModel, resources: _Resources) -> list[pyvrp.Shipment]:
    earliest, latest = integers.earliest.tolist(), _limit(integers.latest)
    service = resources.service.tolist()
    shipments = []
    for job, amount in enumerate(resources.loads.tolist()):
        pickup, dropoff = 2 * job, 2 * job + 1
        shipment = pyvrp.Shipment(
            pickup_location=integers.num_depots + pickup,
            pickup_tw_early=earliest[pickup],
            pickup_tw_late=latest[pickup],
            pickup_service_duration=service[pickup],
            delivery_location=integers.num_depots + dropoff,
            delivery_tw_early=earliest[dropoff],
            delivery_tw_late=latest[dropoff],
            delivery_service_duration=service[dropoff],
            amount=amount,
        )
        shipments.append(shipment)
    return shipments


def _vehicle_type(integers: IntegerModel, resources: _Resources, row: int) -> pyvrp.VehicleType:
    fleet = integers.vehicles
    return pyvrp.VehicleType(
        num_available=int(fleet.count[row]),
        capacity=resources.capacity[row].tolist(),
        start_depot=int(fleet.start[row]),
        end_depot=int(fleet.end[row]),
        fixed_cost=int(fleet.fixed_cost[row]),
        tw_early=int(fleet.earliest[row]),
        tw_late=_limit(fleet.latest[row]),
        shift_duration=_limit(resources.max_duration[row]),
        max_distance=_limit(fleet.max_distance[row]),
        unit_distance_cost=int(fleet.distance_cost[row]),
    )


def _limit(values: Ints) -> Any:
    """As Python's integers. PyVRP skips the work for a limit only if it is the largest one."""
    return np.where(values >= ENDLESS, np.iinfo(np.int64).max, values).tolist()
