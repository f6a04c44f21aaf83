"""The contract that every backend must keep, for plugin authors to run on theirs::

@pytest.mark.parametrize("case", contract_cases(MyBackend()), ids=str)
def test_contract(case):
    check_contract(MyBackend(), case)
"""

import functools
import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from mfsolver.backends import Backend, Search
from mfsolver.evaluation import evaluate
from mfsolver.model import (
    OPEN,
    Deliveries,
    Fleet,
    Instance,
    Matrix,
    Objective,
    Plane,
    Shipments,
    Solution,
)
from mfsolver.model.features import Feature, features
from mfsolver.pipeline.request import why_not
from mfsolver.pipeline.solving import solve

# Places 0 to 5 are stops. The depots, 6 and 7, are on purpose not first.
_POINTS = [(10, 0), (11, 4), (12, 0), (13, 5), (9, 7), (6, 9), (0, 0), (15, 3)]
_DEPOT, _OTHER_DEPOT = 6, 7
# Limits that rule out the plan which is best without them, and leave some other.
_DEADLINES = (10.5, np.inf, 12)
_LONGEST, _LONGEST_WITH_SHIPMENTS = 30, 33
_DETOUR = 25  # More than the way back to the depot and out again.


@dataclass(frozen=True)
class Case:
    """A tiny instance with ``feature``. Its best plan differs from that of ``without``."""

    feature: Feature
    instance: Instance
    without: Instance

    def __str__(self) -> str:
        return f"{self.feature.name}-{type(self.instance.jobs).__name__}".lower()


def contract_cases(backend: Backend) -> list[Case]:
    """One case for each feature that ``backend`` declares, and each kind of job that it takes."""
    shipments = Instance(
        Plane(_POINTS), Shipments([(0, 1), (2, 3), (4, 5)]), Fleet(_DEPOT, capacity=1)
    )
    deliveries = Instance(Plane(_POINTS), Deliveries([0, 3, 5]), Fleet(_DEPOT, capacity=3))
    cases = []
    for base, other_kind in ((shipments, Feature.DELIVERIES), (deliveries, Feature.SHIPMENTS)):
        if why_not(backend, base):  # Some backends know only the makespan.
            base = replace(base, objective=Objective.MAKESPAN)
        for feature in sorted(backend.features - {other_kind}):
            case = _case(feature, base)
            if feature in features(case.instance) and not why_not(backend, case.instance):
                cases.append(case)
    return cases


def check_contract(backend: Backend, case: Case) -> None:
    """Asserts that the plan is feasible, its bound valid, and its seed decisive.

    A search must also reach the optimum, and never lose a good start.
    """
    instance, best = case.instance, best_plan(case.instance)
    assert best is not None
    optimum = evaluate(instance, best).cost
    result, again = (solve(instance, backend, refine="none", seed=1) for _ in range(2))
    assert result.cost is not None, f"{backend.name} found no plan: {result.message}"
    assert result.routes == again.routes, "The same seed gave another plan."
    if result.lower_bound is not None:
        assert result.lower_bound <= optimum * (1 + 1e-9), f"The bound is above {optimum}."
    if isinstance(backend, Search):
        assert result.cost <= optimum * (1 + 1e-6), f"The plan costs {result.cost}, not {optimum}."
        warm = solve(instance, backend, initial=best, time_limit=1e-3)
        assert warm.cost is not None and warm.cost <= optimum * (1 + 1e-9), "It lost its start."


class _Route(NamedTuple):
    cost: float
    row: int  # Of the fleet.
    stops: tuple[int, ...]


class _Plan(NamedTuple):
    """The better of two is the smaller. ``vehicles`` stays 0 unless they come first."""

    vehicles: int
    cost: float
    routes: tuple[_Route, ...]

    def with_route(self, route: _Route, objective: Objective) -> "_Plan":
        routes = (route, *self.routes)
        if objective is Objective.MAKESPAN:
            return _Plan(0, max(self.cost, route.cost), routes)
        vehicles = len(routes) if objective is Objective.VEHICLES else 0
        return _Plan(vehicles, self.cost + route.cost, routes)


def best_plan(instance: Instance) -> Solution | None:
    """The optimum of an instance of up to about five jobs, by trying every route."""
    best_route = functools.cache(functools.partial(_best_route, instance))

    @functools.cache
    def best_for(jobs: tuple[int, ...], counts: tuple[float, ...]) -> _Plan | None:
        """Gives the first of ``jobs`` each possible company and vehicle."""
        if not jobs:
            return _Plan(0, 0.0, ())
        first, *others = jobs
        plans = []
        for size, row in itertools.product(range(len(jobs)), np.flatnonzero(counts).tolist()):
            fewer = (*counts[:row], counts[row] - 1, *counts[row + 1 :])
            for company in itertools.combinations(others, size):
                route = best_route((first, *company), row)
                rest = best_for(tuple(job for job in others if job not in company), fewer)
                if route is not None and rest is not None:
                    plans.append(rest.with_route(route, instance.objective))
        return min(plans, default=None)

    plan = best_for(tuple(range(instance.num_jobs)), tuple(instance.fleet.count))
    if plan is None:
        return None
    stops = [stop for route in plan.routes for stop in route.stops]
    offsets = np.cumsum([0, *(len(route.stops) for route in plan.routes)])
    return Solution(stops, offsets, [route.row for route in plan.routes])


def _best_route(instance: Instance, jobs: tuple[int, ...], row: int) -> _Route | None:
    routes = []
    for stops in _orders_of_stops(instance, jobs):
        verdict = evaluate(instance, Solution(stops, [0, len(stops)], row))
        if all(violation.kind == "missing" for violation in verdict.violations):
            routes.append(_Route(verdict.cost, row, stops))
    return min(routes, default=None)


def _orders_of_stops(instance: Instance, jobs: tuple[int, ...]) -> Iterable[tuple[int, ...]]:
    width = instance.jobs.stops_per_job

    def stops_of(order: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(width * job + step for job in order for step in range(width))

    if Feature.SHARED_LOADS in features(instance):
        return itertools.permutations(stops_of(jobs))
    return map(stops_of, itertools.permutations(jobs))


def _case(feature: Feature, base: Instance) -> Case:
    """An instance in which ``feature`` binds, and the same without it."""
    two_depots = replace(base, fleet=Fleet([_DEPOT, _OTHER_DEPOT], capacity=base.fleet.capacity[0]))
    is_makespan = base.objective is Objective.MAKESPAN
    if is_makespan and feature not in (Feature.MAKESPAN, Feature.LIMITED_FLEET):
        base = _with_fleet(base, count=2)  # Or each job would get a vehicle of its own.
    latest = np.full(base.jobs.places.shape, np.inf)
    latest[:, 0] = _DEADLINES
    timed = replace(_with_fleet(base, earliest=0), jobs=replace(base.jobs, latest=latest))
    everywhere = np.arange(len(_POINTS))
    distances = base.metric.block(everywhere, everywhere)
    far_apart = replace(base, metric=Matrix(_through_depot(distances)))
    longest = _LONGEST_WITH_SHIPMENTS if isinstance(base.jobs, Shipments) else _LONGEST
    plain = replace(base, objective=Objective.DISTANCE)
    pairs = {
        Feature.SHIPMENTS: (base, plain),
        Feature.DELIVERIES: (_with_fleet(base, capacity=2), base),
        Feature.SHARED_LOADS: (_with_fleet(base, capacity=2), base),
        Feature.MAX_JOBS: (_with_fleet(base, max_jobs=2), plain),
        Feature.LIMITED_FLEET: (_with_fleet(far_apart, count=1), far_apart),
        Feature.MIXED_FLEET: (two_depots, plain),
        Feature.OTHER_END: (_with_fleet(base, end=_OTHER_DEPOT), plain),
        Feature.OPEN_ROUTES: (_with_fleet(base, end=OPEN), plain),
        Feature.MAX_DISTANCE: (_with_fleet(base, max_distance=longest), plain),
        Feature.MAX_DURATION: (
            replace(_with_fleet(base, max_duration=longest / 2), speed=2),
            plain,
        ),
        Feature.TIME_WINDOWS: (timed, plain),
        Feature.TRAVEL_TIMES: (
            replace(timed, metric=Matrix(distances, durations=distances / 4)),
            timed,
        ),
        Feature.VEHICLE_COSTS: (_with_fleet(far_apart, fixed_cost=100, distance_cost=2), far_apart),
        Feature.FEWEST_VEHICLES: (replace(far_apart, objective=Objective.VEHICLES), far_apart),
        Feature.MAKESPAN: (
            replace(_with_fleet(base, count=2), objective=Objective.MAKESPAN),
            plain,
        ),
    }
    return Case(feature, *pairs[feature])


def _with_fleet(instance: Instance, **changes: Any) -> Instance:
    return replace(instance, fleet=replace(instance.fleet, **changes))


def _through_depot(distances: np.ndarray) -> np.ndarray:
    """Distances on which one route for each job is shortest."""
    job_of_stop = np.arange(_DEPOT) // 2
    detours = np.zeros(distances.shape)
    detours[:_DEPOT, :_DEPOT] = np.where(job_of_stop[:, None] == job_of_stop, 0, _DETOUR)
    return distances + detours
