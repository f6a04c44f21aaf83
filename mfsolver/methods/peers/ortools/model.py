"""The integer model as OR-Tools' routing model, and plans for it and from it.

OR-Tools swallows whatever a callback raises, and calls the result optimal. So costs are given as
matrices, and the one callback, for times, cannot fail.
"""

import math
from collections.abc import Callable

import numpy as np
from ortools.constraint_solver import pywrapcp

from mfsolver.methods.peers.integer.model import ENDLESS, IntegerModel
from mfsolver.model import Objective, Solution, arrays
from mfsolver.model.arrays import Ints
from mfsolver.model.features import Feature, features

# Idle vehicles slow OR-Tools down, so it gets only a margin over an estimate of what it needs.
# These are rules of thumb. A small instance can afford more of them.
_MANY_JOBS = 300
_MARGIN, _MARGIN_FOR_MANY = 2.0, 1.2  # Factors.
_SPARE_VEHICLES = 3  # Besides, for each row of the fleet.
# Nothing simple tells how many vehicles a limit on time or distance takes. Assume short routes.
_JOBS_A_ROUTE, _JOBS_A_ROUTE_FOR_MANY = 1, 2

_MAKESPAN_WEIGHT = 1000  # Against distance, which only breaks ties.
_MAX_DISTANCE_PER_TICK = 100  # It bounds that weight, to keep costs within 64 bits.


class OrtoolsModel:
    """``routing`` is the model, not yet closed, with enough vehicles for the plan ``start``.

    With ``has_optional_jobs``, jobs may be left out, at a price, until room is found for them.
    OR-Tools has an index for each node, and two more for each vehicle's start and end.
    """

    def __init__(
        self, integers: IntegerModel, start: Solution | None, has_optional_jobs: bool
    ) -> None:
        self.integers, self._features = integers, features(integers.instance)
        fleet = integers.vehicles
        counts = _vehicle_counts(integers, start)
        self._anchor: int | None = None
        if {Feature.MAKESPAN, Feature.TIME_WINDOWS} <= self._features:
            # OR-Tools measures from the first departure. An idle vehicle, the anchor, holds that
            # still. Otherwise late shifts look free, and its propagation may never end.
            row = np.where(counts > 0, fleet.earliest, ENDLESS).argmin()
            counts[row] += 1
            self._anchor = int(counts[: row + 1].sum()) - 1  # The last of its row.
        self._first_of_row = arrays.offsets_of(counts)
        self._rows = np.repeat(np.arange(len(counts)), counts)  # Of each vehicle.

        starts, ends = self._by_vehicle(fleet.start), self._by_vehicle(fleet.end)
        self._manager = pywrapcp.RoutingIndexManager(integers.size, len(self._rows), starts, ends)
        self.routing = pywrapcp.RoutingModel(self._manager)
        job_nodes = range(integers.num_depots, integers.size)
        self._job_indices = [self._manager.NodeToIndex(node) for node in job_nodes]
        self._distance_transits: dict[int, int] = {}  # By price.

        self._leave_out(set(range(integers.num_depots)) - {*starts, *ends})
        self._add_costs()
        self._add_limits()
        if integers.durations is not None:
            self._add_clock(integers.durations)
        if integers.per_job == 2:
            self._add_pairs()
        if has_optional_jobs:
            for index in self._job_indices:
                self.routing.AddDisjunction([index], ENDLESS)

    def to_peer(self, plan: Solution) -> pywrapcp.Assignment | None:
        """The plan for the closed model, or ``None`` if OR-Tools does not accept it."""
        routes: list[list[int]] = [[] for _ in self._rows]
        vehicles = self._first_of_row[plan.vehicle_types] + arrays.occurrences(plan.vehicle_types)
        for vehicle, nodes in zip(vehicles, self.integers.routes(plan), strict=True):
            routes[vehicle] = [self._job_indices[node] for node in nodes]
        return self.routing.ReadAssignmentFromRoutes(routes, ignore_inactive_indices=True)

    def from_peer(self, value_of: Callable[[pywrapcp.IntVar], int]) -> Solution:
        """The plan in which each variable has that value."""
        routing, routes = self.routing, []
        for vehicle in range(len(self._rows)):
            route = []
            index = value_of(routing.NextVar(routing.Start(vehicle)))
            while not routing.IsEnd(index):
                route.append(self._manager.IndexToNode(index) - self.integers.num_depots)
                index = value_of(routing.NextVar(index))
            routes.append(route)
        return self.integers.solution(routes, self._rows.tolist())

    def _by_vehicle(self, column: Ints) -> list[int]:
        return column[self._rows].tolist()

    def _leave_out(self, unused_depots: set[int]) -> None:
        """OR-Tools would take a node at which no vehicle starts or ends for a job."""
        for depot in unused_depots:
            index = self._manager.NodeToIndex(depot)
            self.routing.ActiveVar(index).SetValue(0)
            self.routing.AddDisjunction([index], 0)

    def _distance_transit(self, price: int) -> int:
        """The distances at a price. OR-Tools copies each matrix, so it gets each only once."""
        if price not in self._distance_transits:
            table = (self.integers.distances * price).tolist()
            self._distance_transits[price] = self.routing.RegisterTransitMatrix(table)
        return self._distance_transits[price]

    def _add_costs(self) -> None:
        fleet = self.integers.vehicles
        for vehicle, row in enumerate(self._rows):
            transit = self._distance_transit(int(fleet.distance_cost[row]))
            self.routing.SetArcCostEvaluatorOfVehicle(transit, vehicle)
            self.routing.SetFixedCostOfVehicle(int(fleet.fixed_cost[row]), vehicle)

    def _add_limits(self) -> None:
        integers, fleet = self.integers, self.integers.vehicles
        if integers.loads is not None:
            changes = integers.loads
            if integers.per_job == 2:
                changes = np.column_stack([integers.loads, -integers.loads]).ravel()
            self._limit_sum("load", self._node_transit(changes), fleet.capacity)
        # Pairs need the count of stops even without a limit: it puts the pickup first.
        if Feature.MAX_JOBS in self._features or integers.per_job == 2:
            ones = np.ones(len(self._job_indices), np.int64)
            self._limit_sum("stops", self._node_transit(ones), fleet.max_jobs * integers.per_job)
        if Feature.MAX_DISTANCE in self._features:
            self._limit_sum("distance", self._distance_transit(price=1), fleet.max_distance)

    def _with_depots(self, amounts: Ints) -> Ints:
        """For all nodes, given the amounts of those after the depots."""
        return np.append(np.zeros(self.integers.num_depots, np.int64), amounts)

    def _node_transit(self, amounts: Ints) -> int:
        return self.routing.RegisterUnaryTransitVector(self._with_depots(amounts).tolist())

    def _limit_sum(self, name: str, transit: int, limits: Ints) -> None:
        """Adds a dimension that starts at 0, and stays within the limit of the vehicle's row."""
        self.routing.AddDimensionWithVehicleCapacity(
            transit,
            slack_max=0,
            vehicle_capacities=self._by_vehicle(limits),
            fix_start_cumul_to_zero=True,
            name=name,
        )

    def _add_clock(self, durations: Ints) -> None:
        integers = self.integers
        steps = durations + self._with_depots(integers.service)[:, None]  # From start to start.
        if Feature.TIME_WINDOWS in self._features:
            self._add_windows(steps)
        else:
            transit = self.routing.RegisterTransitMatrix(steps.tolist())
            self._limit_sum("time", transit, integers.vehicles.max_duration)
        if integers.instance.objective is Objective.MAKESPAN:
            longest = durations.max(where=integers.distances <= integers.longest, initial=1)
            distance_per_tick = min(integers.longest / longest, _MAX_DISTANCE_PER_TICK)
            weight = max(math.ceil(_MAKESPAN_WEIGHT * distance_per_tick), 1)
            self.routing.GetDimensionOrDie("time").SetGlobalSpanCostCoefficient(weight)

    def _add_windows(self, steps: Ints) -> None:
        integers, fleet, routing = self.integers, self.integers.vehicles, self.routing
        # A dimension with slack would copy a whole matrix each time that it checks a route.
        node = [self._manager.IndexToNode(i) for i in range(self._manager.GetNumberOfIndices())]
        step = steps.item
        routing.AddDimensionWithVehicleCapacity(
            routing.RegisterTransitCallback(lambda tail, head: step(node[tail], node[head])),
            slack_max=ENDLESS,
            vehicle_capacities=self._by_vehicle(fleet.latest),
            fix_start_cumul_to_zero=False,
            name="time",
        )
        time = routing.GetDimensionOrDie("time")
        windows = zip(self._job_indices, integers.earliest, integers.latest, strict=True)
        for index, earliest, latest in windows:
            time.CumulVar(index).SetRange(int(earliest), int(latest))
        for vehicle, row in enumerate(self._rows):
            time.CumulVar(routing.Start(vehicle)).SetMin(int(fleet.earliest[row]))
            if fleet.max_duration[row] < ENDLESS:
                time.SetSpanUpperBoundForVehicle(int(fleet.max_duration[row]), vehicle)
        if self._anchor is not None:
            start = routing.Start(self._anchor)
            time.CumulVar(start).SetValue(int(fleet.earliest[self._rows[self._anchor]]))
            routing.NextVar(start).SetValue(routing.End(self._anchor))
            routing.SetVehicleUsedWhenEmpty(True, self._anchor)

    def _add_pairs(self) -> None:
        routing, solver = self.routing, self.routing.solver()
        position = routing.GetDimensionOrDie("stops").CumulVar
        for pickup, dropoff in zip(self._job_indices[::2], self._job_indices[1::2], strict=True):
            routing.AddPickupAndDelivery(pickup, dropoff)
            solver.Add(routing.VehicleVar(pickup) == routing.VehicleVar(dropoff))
            solver.Add(position(pickup) <= position(dropoff))


def _vehicle_counts(integers: IntegerModel, start: Solution | None) -> Ints:
    """For each row of the fleet: enough to do all jobs by itself, if it has so many."""
    fleet, num_jobs = integers.vehicles, integers.instance.num_jobs
    if num_jobs < _MANY_JOBS:
        margin, jobs_a_route = _MARGIN, _JOBS_A_ROUTE
    else:
        margin, jobs_a_route = _MARGIN_FOR_MANY, _JOBS_A_ROUTE_FOR_MANY
    needed = num_jobs / fleet.max_jobs
    if integers.loads is not None and integers.per_job == 1:
        needed = np.maximum(needed, integers.loads.sum() / np.maximum(fleet.capacity, 1))
    if integers.durations is not None or (fleet.max_distance < ENDLESS).any():
        needed = np.maximum(needed, num_jobs / jobs_a_route)
    counts = np.minimum(np.ceil(needed * margin) + _SPARE_VEHICLES, fleet.count)
    if start is not None:
        counts = np.maximum(counts, np.bincount(start.vehicle_types, minlength=len(counts)))
    return counts.astype(np.int64)
