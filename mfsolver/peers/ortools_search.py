"""OR-Tools' guided local search. It gets matrices only: a Python callback could fail unseen."""

import math
from collections.abc import Callable

import numpy as np
from ortools.constraint_solver import pywrapcp, routing_enums_pb2

from mfsolver.features import Feature, features
from mfsolver.model import Instance, Objective, Solution
from mfsolver.peers.nodes import ENDLESS, IntegerModel
from mfsolver.run import Run

_FIRST = routing_enums_pb2.FirstSolutionStrategy
_PARALLEL_NODES = 1500  # With more, parallel insertion overruns any time limit, by gigabytes too.
_MAKESPAN_WEIGHT = 1000  # Distance only breaks ties.


def search(instance: Instance, start: Solution | None, run: Run) -> Solution | None:
    """The best plan found from ``start``, or from the first heuristic that finds one."""
    nodes = IntegerModel(instance)
    is_paired = nodes.per_job == 2 or nodes.durations is not None
    strategies = [_FIRST.PATH_CHEAPEST_ARC, _FIRST.PARALLEL_CHEAPEST_INSERTION]
    strategies = [*strategies[:: -1 if is_paired else 1], _FIRST.LOCAL_CHEAPEST_INSERTION, None]
    if nodes.size > _PARALLEL_NODES:
        strategies = [_FIRST.PATH_CHEAPEST_ARC, _FIRST.LOCAL_CHEAPEST_INSERTION]
    for strategy in strategies:
        if run.should_stop():
            return None
        if plan := _Model(nodes, start, run).solve(strategy):
            return plan
        if start is not None:
            return None
    return None


class _Model:
    def __init__(self, nodes: IntegerModel, start: Solution | None, run: Run) -> None:
        self.nodes, self.start, self.run = nodes, start, run
        self.types = np.repeat(np.arange(nodes.instance.fleet.num_types), self._counts())
        fleet = nodes.vehicles
        self.manager = pywrapcp.RoutingIndexManager(
            nodes.size, len(self.types), self._each(fleet.start), self._each(fleet.end)
        )
        self.routing = routing = pywrapcp.RoutingModel(self.manager)
        self.indices = [self.manager.NodeToIndex(n) for n in range(nodes.num_depots, nodes.size)]
        for depot in set(range(nodes.num_depots)) - {
            *self._each(fleet.start),
            *self._each(fleet.end),
        }:
            routing.ActiveVar(index := self.manager.NodeToIndex(depot)).SetValue(0)
            routing.AddDisjunction([index], 0)

        priced = {}
        for vehicle, kind in enumerate(self.types):
            if (price := fleet.distance_cost[kind]) not in priced:
                priced[price] = routing.RegisterTransitMatrix((nodes.distances * price).tolist())
            routing.SetArcCostEvaluatorOfVehicle(priced[price], vehicle)
            routing.SetFixedCostOfVehicle(int(fleet.fixed_cost[kind]), vehicle)
        self._add_limits(priced.get(np.int64(1)))
        if nodes.durations is not None:
            self._add_clock(nodes.durations)
        if nodes.per_job == 2:
            self._add_pairs()

    def solve(self, strategy: int | None) -> Solution | None:
        """Without a ``strategy``, jobs may be left out at a price until room is found for them."""
        routing, run, nodes = self.routing, self.run, self.nodes
        settings = pywrapcp.DefaultRoutingSearchParameters()
        settings.first_solution_strategy = strategy or _FIRST.PARALLEL_CHEAPEST_INSERTION
        for index in self.indices if strategy is None else ():
            routing.AddDisjunction([index], ENDLESS)
        heuristics = routing_enums_pb2.LocalSearchMetaheuristic
        settings.local_search_metaheuristic = heuristics.GUIDED_LOCAL_SEARCH
        settings.time_limit.FromSeconds(10**6)  # It warns on stderr if there is none.
        if not run.is_timed:
            settings.solution_limit = math.ceil(run.effort * min(20 * nodes.size, 400) + nodes.size)
        routing.AddAtSolutionCallback(self._on_solution)
        routing.CloseModelWithParameters(settings)
        first = self._first(settings)
        if first is None or run.should_stop():
            return self._complete(first)
        if run.is_timed:
            settings.time_limit.FromMilliseconds(max(int(1000 * run.remaining), 1))
        found = self._complete(first)
        return self._complete(routing.SolveFromAssignmentWithParameters(first, settings)) or found

    def _first(self, settings: object) -> pywrapcp.Assignment | None:
        if self.start is not None:
            routes: list[list[int]] = [[] for _ in self.types]
            firsts = np.searchsorted(self.types, np.arange(self.types.max() + 1)).tolist()
            for route, kind in zip(
                self.nodes.routes(self.start), self.start.vehicle_types, strict=True
            ):
                routes[firsts[kind]] = [self.indices[node] for node in route]
                firsts[kind] += 1
            return self.routing.ReadAssignmentFromRoutes(routes, True)
        once = pywrapcp.DefaultRoutingSearchParameters()
        once.CopyFrom(settings)
        once.solution_limit = 1
        # A heuristic that fails backtracks without end, so each gets only so long.
        size = self.nodes.size
        patience = min(1 + size**2 / 2e4, self.run.remaining * (0.9 if size > 500 else 0.3))
        once.time_limit.FromMilliseconds(max(int(1000 * patience), 1))
        return self.routing.SolveWithParameters(once)

    def _on_solution(self) -> None:
        self.run.show(lambda: [self._read(lambda variable: variable.Value())])
        if self.run.should_stop():
            self.routing.CancelSearch()

    def _complete(self, assignment: pywrapcp.Assignment | None) -> Solution | None:
        plan = assignment and self._read(assignment.Value)
        return plan if plan and len(plan.stops) == self.nodes.instance.jobs.places.size else None

    def _read(self, value: Callable[[pywrapcp.IntVar], int]) -> Solution:
        routing, routes = self.routing, []
        for vehicle in range(len(self.types)):
            route, index = [], value(routing.NextVar(routing.Start(vehicle)))
            while not routing.IsEnd(index):
                route.append(self.manager.IndexToNode(index) - self.nodes.num_depots)
                index = value(routing.NextVar(index))
            routes.append(route)
        return self.nodes.solution(routes, self.types.tolist())

    def _counts(self) -> np.ndarray:
        """Idle vehicles slow OR-Tools down, so it gets only a margin over what it may need."""
        nodes, fleet = self.nodes, self.nodes.vehicles
        size = nodes.instance.num_jobs
        needed = size / fleet.max_jobs
        if nodes.loads is not None and nodes.per_job == 1:
            needed = np.maximum(needed, nodes.loads.sum() / np.maximum(fleet.capacity, 1))
        if nodes.durations is not None or (fleet.max_distance < ENDLESS).any():
            needed = np.maximum(needed, size / (1 if size < 300 else 2))
        counts = np.minimum(np.ceil(needed * (2 if size < 300 else 1.2)) + 3, fleet.count)
        if self.start is not None:
            counts = np.maximum(
                counts, np.bincount(self.start.vehicle_types, minlength=len(counts))
            )
        return counts.astype(np.int64)

    def _each(self, column: np.ndarray) -> list[int]:
        return column[self.types].tolist()

    def _limit(self, name: str, amounts: np.ndarray, limits: np.ndarray) -> None:
        padded = [0] * self.nodes.num_depots + amounts.ravel().tolist()
        transit = self.routing.RegisterUnaryTransitVector(padded)
        self.routing.AddDimensionWithVehicleCapacity(transit, 0, self._each(limits), True, name)

    def _add_limits(self, distances: int | None) -> None:
        nodes, fleet, routing = self.nodes, self.nodes.vehicles, self.routing
        present = features(nodes.instance)
        if nodes.loads is not None:
            self._limit("load", nodes.loads[:, None] * [1, -1][: nodes.per_job], fleet.capacity)
        if Feature.MAX_JOBS in present or nodes.per_job == 2:
            stops = np.ones(len(self.indices), np.int64)
            self._limit("stops", stops, fleet.max_jobs * nodes.per_job)
        if Feature.MAX_DISTANCE in present:
            if distances is None:
                distances = routing.RegisterTransitMatrix(nodes.distances.tolist())
            limits = self._each(fleet.max_distance)
            routing.AddDimensionWithVehicleCapacity(distances, 0, limits, True, "distance")

    def _add_clock(self, durations: np.ndarray) -> None:
        nodes, fleet, routing = self.nodes, self.nodes.vehicles, self.routing
        service = np.append(np.zeros(nodes.num_depots, np.int64), nodes.service)
        transit = routing.RegisterTransitMatrix((durations + service[:, None]).tolist())
        has_windows = Feature.TIME_WINDOWS in features(nodes.instance)
        limits = self._each(fleet.latest if has_windows else fleet.max_duration)
        slack = ENDLESS if has_windows else 0
        routing.AddDimensionWithVehicleCapacity(transit, slack, limits, not has_windows, "time")
        time = routing.GetDimensionOrDie("time")
        if nodes.instance.objective is Objective.MAKESPAN:
            ratio = nodes.distances.max() * fleet.distance_cost.max() / max(durations.max(), 1)
            time.SetGlobalSpanCostCoefficient(math.ceil(_MAKESPAN_WEIGHT * min(ratio, 100)) or 1)
        if not has_windows:
            return
        for index, *window in zip(self.indices, nodes.earliest, nodes.latest, strict=True):
            time.CumulVar(index).SetRange(*map(int, window))
        for vehicle, kind in enumerate(self.types):
            time.CumulVar(routing.Start(vehicle)).SetMin(int(fleet.earliest[kind]))
            if (
                nodes.instance.objective is Objective.MAKESPAN
                and fleet.max_duration[kind] == ENDLESS
            ):
                time.CumulVar(routing.Start(vehicle)).SetValue(int(fleet.earliest[kind]))
            if fleet.max_duration[kind] < ENDLESS:
                time.SetSpanUpperBoundForVehicle(int(fleet.max_duration[kind]), vehicle)

    def _add_pairs(self) -> None:
        routing, solver = self.routing, self.routing.solver()
        position = routing.GetDimensionOrDie("stops").CumulVar
        for pickup, dropoff in zip(self.indices[::2], self.indices[1::2], strict=True):
            routing.AddPickupAndDelivery(pickup, dropoff)
            solver.Add(routing.VehicleVar(pickup) == routing.VehicleVar(dropoff))
            solver.Add(position(pickup) <= position(dropoff))
