"""OR-Tools' guided local search.

It swallows whatever a callback raises, and calls the result optimal. So costs are given as
matrices, the one for times cannot fail, and those that watch the search keep their errors.
"""

import math
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from ortools.constraint_solver import pywrapcp, routing_enums_pb2

from mfsolver.methods.peers.nodes import ENDLESS, IntegerModel
from mfsolver.model import Objective, Solution
from mfsolver.model.features import Feature, features
from mfsolver.runtime.run import Run

Report: TypeAlias = Callable[[Callable[[], Solution]], object]
"""Hears of each better plan, and is given the means to read it."""

_FIRST = routing_enums_pb2.FirstSolutionStrategy
_PARALLEL_NODES = 1500  # With more, parallel insertion overruns any time limit, by gigabytes too.
_MAKESPAN_WEIGHT = 1000  # Distance only breaks ties.
_STEPS_PER_LOOK = 500  # At the clock. That is about a millisecond.
# A search that goes this many steps without a move has none: 400 nodes took up to 2 for each pair.
_STALL_STEPS, _STALL_STEPS_PER_PAIR = 20_000, 100


def best_plan(
    start: Solution | None, run: Run, report: Report, is_watched: bool
) -> Solution | None:
    """The best plan found from ``start``, or from the first heuristic that finds one.

    If it ``is_watched``, the search ends when it stalls, and stops for the run between moves too.
    That takes a seventh of its speed.
    """
    nodes = IntegerModel(run.instance)
    strategies = [_FIRST.PATH_CHEAPEST_ARC, _FIRST.PARALLEL_CHEAPEST_INSERTION]
    if nodes.per_job == 2 or nodes.durations is not None:
        strategies.reverse()
    strategies.append(_FIRST.LOCAL_CHEAPEST_INSERTION)
    if nodes.size > _PARALLEL_NODES:
        strategies.remove(_FIRST.PARALLEL_CHEAPEST_INSERTION)
    attempts = [_Attempt(None, strategy, False) for strategy in strategies]
    if nodes.size <= _PARALLEL_NODES:
        attempts.append(_Attempt(None, _FIRST.PARALLEL_CHEAPEST_INSERTION, True))
    if start is not None:
        lacks_jobs = len(start.stops) < run.instance.jobs.places.size
        attempts = [_Attempt(start, _FIRST.PATH_CHEAPEST_ARC, lacks_jobs)]
    for attempt in attempts:
        if run.should_stop():
            return None
        if plan := _Model(nodes, attempt, run, report, is_watched).solve():
            return plan
    return None


class _Attempt(NamedTuple):
    """Optional jobs may be left out, at a price, until room is found for them."""

    start: Solution | None
    strategy: int
    has_optional_jobs: bool


class _Model:
    def __init__(
        self, nodes: IntegerModel, attempt: _Attempt, run: Run, report: Report, is_watched: bool
    ) -> None:
        self.nodes, self.attempt, self.start, self.run = nodes, attempt, attempt.start, run
        self._report, self._is_watched = report, is_watched
        self._error: BaseException | None = None
        self._least_cost, self._idle_steps = math.inf, 0
        fleet, counts, self._anchor = nodes.vehicles, self._counts(), None
        if {Feature.MAKESPAN, Feature.TIME_WINDOWS} <= features(nodes.instance):
            # OR-Tools measures from the first departure. An idle vehicle, the anchor, holds that
            # still. Otherwise late shifts look free, and its propagation may never end.
            first = np.where(counts > 0, fleet.earliest, ENDLESS).argmin()
            counts[first] += 1
            self._anchor = int(counts[: first + 1].sum()) - 1
        self.types = np.repeat(np.arange(len(counts)), counts)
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

    def solve(self) -> Solution | None:
        routing, run, nodes = self.routing, self.run, self.nodes
        settings = pywrapcp.DefaultRoutingSearchParameters()
        settings.first_solution_strategy = self.attempt.strategy
        if self.attempt.has_optional_jobs:
            for index in self.indices:
                routing.AddDisjunction([index], ENDLESS)
        heuristics = routing_enums_pb2.LocalSearchMetaheuristic
        settings.local_search_metaheuristic = heuristics.GUIDED_LOCAL_SEARCH
        self._limit_time(settings, run.remaining)
        if not run.is_timed:
            settings.solution_limit = math.ceil(run.effort * min(20 * nodes.size, 400) + nodes.size)
        # Python cannot see a cycle through OR-Tools, and would never free the model.
        model = weakref.proxy(self)
        routing.AddAtSolutionCallback(lambda: model._guarded(model._on_solution))
        if self._is_watched:
            routing.AddSearchMonitor(routing.solver().CustomLimit(lambda: model._on_step()))
        routing.CloseModelWithParameters(settings)
        first = self._first(settings)
        plan = first and self._read(first.Value)
        if first is not None and self._error is None and not run.should_stop():
            self._limit_time(settings, run.remaining)
            self._idle_steps = 0
            found = routing.SolveFromAssignmentWithParameters(first, settings)
            plan = self._read(found.Value) if found else plan
        if self._error is not None:
            raise self._error
        return plan

    @staticmethod
    def _limit_time(settings: Any, seconds: float) -> None:
        # It warns on stderr if there is no limit.
        settings.time_limit.FromMilliseconds(max(int(1000 * min(seconds, 1e6)), 1))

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
        self._limit_time(once, patience)
        return self.routing.SolveWithParameters(once)

    def _on_solution(self) -> None:
        self._idle_steps = 0
        if (cost := self.routing.CostVar().Min()) < self._least_cost:
            self._least_cost = cost
            self._report(lambda: self._read(lambda variable: variable.Value()))
        if self.run.should_stop():
            self.routing.CancelSearch()

    def _on_step(self) -> bool:
        """Whether to stop. Only its own limits would otherwise end a search that has no move."""
        self._idle_steps += 1
        if self._idle_steps % _STEPS_PER_LOOK:
            return False
        if self._idle_steps > _STALL_STEPS + _STALL_STEPS_PER_PAIR * self.nodes.size**2:
            return True
        return bool(self._guarded(self.run.should_stop) or self._error)

    def _guarded(self, callback: Callable[[], object]) -> object:
        try:
            return callback()
        except BaseException as error:
            self._error = error
            self.routing.CancelSearch()
            return None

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
        table = durations + service[:, None]
        if Feature.TIME_WINDOWS in features(nodes.instance):
            self._add_windows(table)
        else:
            transit, limits = routing.RegisterTransitMatrix(table.tolist()), fleet.max_duration
            routing.AddDimensionWithVehicleCapacity(transit, 0, self._each(limits), True, "time")
        if nodes.instance.objective is Objective.MAKESPAN:
            longest = durations.max(where=nodes.distances <= nodes.longest, initial=1)
            weight = math.ceil(_MAKESPAN_WEIGHT * min(nodes.longest / longest, 100)) or 1
            routing.GetDimensionOrDie("time").SetGlobalSpanCostCoefficient(weight)

    def _add_windows(self, table: np.ndarray) -> None:
        nodes, fleet, routing = self.nodes, self.nodes.vehicles, self.routing
        # A dimension with slack would copy a whole matrix each time that it checks a route.
        node = list(map(self.manager.IndexToNode, range(self.manager.GetNumberOfIndices())))
        item = table.item
        transit = routing.RegisterTransitCallback(lambda tail, head: item(node[tail], node[head]))
        limits = self._each(fleet.latest)
        routing.AddDimensionWithVehicleCapacity(transit, ENDLESS, limits, False, "time")
        time = routing.GetDimensionOrDie("time")
        for index, *window in zip(self.indices, nodes.earliest, nodes.latest, strict=True):
            time.CumulVar(index).SetRange(*map(int, window))
        for vehicle, kind in enumerate(self.types):
            time.CumulVar(routing.Start(vehicle)).SetMin(int(fleet.earliest[kind]))
            if fleet.max_duration[kind] < ENDLESS:
                time.SetSpanUpperBoundForVehicle(int(fleet.max_duration[kind]), vehicle)
        if self._anchor is not None:
            start, kind = routing.Start(self._anchor), self.types[self._anchor]
            time.CumulVar(start).SetValue(int(fleet.earliest[kind]))
            routing.NextVar(start).SetValue(routing.End(self._anchor))
            routing.SetVehicleUsedWhenEmpty(True, self._anchor)

    def _add_pairs(self) -> None:
        routing, solver = self.routing, self.routing.solver()
        position = routing.GetDimensionOrDie("stops").CumulVar
        for pickup, dropoff in zip(self.indices[::2], self.indices[1::2], strict=True):
            routing.AddPickupAndDelivery(pickup, dropoff)
            solver.Add(routing.VehicleVar(pickup) == routing.VehicleVar(dropoff))
            solver.Add(position(pickup) <= position(dropoff))
