"""An instance as whole numbers on matrices.

Each scale is a power of ten, so round figures stay exact, and so do simple fractions of a load or a
speed. The rest is rounded against the plan, so that what is feasible here is feasible in the
instance. Only a forbidden leg is shortened, and a load that fills a vehicle.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mfsolver.methods.peers.integer.loads import integer_loads
from mfsolver.methods.peers.integer.nodes import Legs, Nodes
from mfsolver.methods.peers.integer.scaling import Scaler
from mfsolver.methods.peers.integer.times import integer_times, no_times
from mfsolver.model import Instance, Objective, Solution, arrays
from mfsolver.model.arrays import Ints
from mfsolver.model.features import TIMED, Feature, features
from mfsolver.model.objective import vehicle_premium
from mfsolver.model.tolerance import SEARCH, allowance

ENDLESS = 2**44  # The most that PyVRP handles safely.
RESOLUTION = 1e7  # The longest real leg keeps six or seven digits.
TYPICAL_SIZE = 10**6  # At that resolution, about what a long leg or a large load becomes.
_PRICE_STEPS = 1000  # Where prices of distance differ, they keep three digits.


@dataclass(frozen=True)
class IntegerFleet:
    """The fleet's columns. ``start`` and ``end`` are nodes."""

    start: Ints
    end: Ints
    count: Ints
    capacity: Ints
    max_jobs: Ints
    max_distance: Ints
    max_duration: Ints
    earliest: Ints
    latest: Ints
    fixed_cost: Ints
    distance_cost: Ints


class _VehicleCosts(NamedTuple):
    """For each row of the fleet."""

    per_vehicle: Ints
    per_distance: Ints


class IntegerModel:
    """The depots, then one that open routes end at for free, then each job's nodes.

    The longest real leg and the largest load become at most ``resolution``. A forbidden leg is far
    longer, but no sum of legs and no time passes ``ceiling``, which also stands for "no limit".

    Attributes
    ----------
    size, num_depots, per_job
        The number of all nodes, of the depots among them, and of each job's: 1 or 2.
    distances, durations
        Between nodes. ``durations`` is ``None`` if time plays no part.
    longest
        The longest of the distances that are not forbidden.
    earliest, latest, service
        For each node after the depots.
    loads
        For each job, or ``None`` if capacity plays no part.
    vehicles
        The columns of the fleet, with a value for each of its rows.
    """

    def __init__(
        self, instance: Instance, resolution: float = RESOLUTION, ceiling: int = ENDLESS
    ) -> None:
        fleet, nodes, scaler = instance.fleet, Nodes(instance), Scaler(resolution, ceiling)
        self.instance, self.ceiling = instance, ceiling
        self.size, self.num_depots, self.per_job = nodes.size, nodes.num_depots, nodes.per_job

        legs = nodes.legs(instance.metric)
        if features(instance) & TIMED:
            times = integer_times(instance, nodes, legs, scaler)
        else:
            times = no_times(instance, nodes, scaler)
        self.durations = times.durations
        self.earliest, self.latest, self.service = times.earliest, times.latest, times.service

        # Loaded distance matters only against a limit or a price. It blurs what is near what.
        if Feature.MAX_DISTANCE in features(instance) or _has_several_prices(instance):
            legs = _add_loaded_distance(legs, nodes)
        scale = scaler.scale_for(legs.longest)
        self.distances = scaler.legs(legs.table, scale)
        self.longest = math.ceil(legs.longest * scale)

        # A trip that is one node is delivered before the next begins, and fits every vehicle.
        has_node_for_each_stop = self.per_job == instance.jobs.stops_per_job
        loads, capacity = integer_loads(instance, scaler)
        self.loads = loads if has_node_for_each_stop and np.isfinite(fleet.capacity).any() else None

        prices = self._prices(scale)
        self.vehicles = IntegerFleet(
            start=nodes.of_depots(fleet.start),
            end=nodes.of_depots(fleet.end),
            count=np.minimum(fleet.count, instance.num_jobs).astype(np.int64),
            capacity=capacity,
            max_jobs=np.minimum(fleet.max_jobs, instance.num_jobs).astype(np.int64),
            max_distance=scaler.down(allowance(fleet.max_distance, SEARCH), scale),
            max_duration=times.max_duration,
            earliest=times.shift_start,
            latest=times.shift_end,
            fixed_cost=prices.per_vehicle,
            distance_cost=prices.per_distance,
        )

    def routes(self, solution: Solution) -> list[Ints]:
        """Each route's nodes, counted from the first after the depots."""
        if not solution.num_routes:
            return []
        if self.per_job == 1:
            nodes, offsets = solution.to_jobs(self.instance)
        else:
            nodes, offsets = solution.stops, solution.offsets
        return np.split(nodes, offsets[1:-1])

    def solution(self, routes: list[list[int]], types: list[int]) -> Solution:
        """The inverse of :meth:`routes`. ``types`` has each route's row in the fleet."""
        nodes = np.array([node for route in routes for node in route], np.int64)
        offsets = arrays.offsets_of([len(route) for route in routes])
        if self.per_job == 1:
            return Solution.from_jobs(self.instance, nodes, offsets, types)
        return Solution(nodes, offsets, types)

    def _prices(self, distance_scale: float) -> _VehicleCosts:
        fleet, objective = self.instance.fleet, self.instance.objective
        if objective is Objective.MAKESPAN:  # Distance only breaks ties.
            return _VehicleCosts(
                np.zeros(fleet.num_types, np.int64), np.ones(fleet.num_types, np.int64)
            )
        unit = fleet.distance_cost.max() or 1
        if _has_several_prices(self.instance):
            unit /= _PRICE_STEPS
        per_distance = np.rint(fleet.distance_cost / unit).astype(np.int64)
        per_vehicle = np.minimum(fleet.fixed_cost * distance_scale / unit, self.ceiling / self.size)
        if objective is Objective.VEHICLES:
            per_vehicle += vehicle_premium(self.longest * per_distance.max(), per_vehicle.max())
        return _VehicleCosts(np.rint(per_vehicle).astype(np.int64), per_distance)


def _has_several_prices(instance: Instance) -> bool:
    return bool(np.ptp(instance.fleet.distance_cost) > 0)


def _add_loaded_distance(legs: Legs, nodes: Nodes) -> Legs:
    """Adds each task's own length to the legs into it. The table is changed in place."""
    legs.table[:, nodes.num_depots :] += nodes.tasks.length
    np.fill_diagonal(legs.table, 0)
    return Legs(legs.table, legs.longest + nodes.tasks.length.max(initial=0))
