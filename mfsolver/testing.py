"""The contract that every backend must keep, for plugin authors to run on theirs::

@pytest.mark.parametrize("case", contract_cases(MyBackend()), ids=str)
def test_contract(case):
    check_contract(MyBackend(), case)
"""

import functools
import itertools
import math
from dataclasses import dataclass, replace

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
    cases = []
    kinds = {
        Feature.SHIPMENTS: Shipments(np.arange(6).reshape(3, 2)),
        Feature.DELIVERIES: Deliveries([0, 3, 5]),
    }
    for kind, jobs in kinds.items():
        base = Instance(
            Plane(_POINTS), jobs, Fleet(6, capacity=1 if kind is Feature.SHIPMENTS else 3)
        )
        if why_not(backend, base):  # Some backends know only the makespan.
            base = replace(base, objective=Objective.MAKESPAN)
        for feature in sorted(backend.features - (kinds.keys() - {kind})):
            instance, without = _with(feature, base)
            if feature in features(instance) and not why_not(backend, instance):
                cases.append(Case(feature, instance, without))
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


def best_plan(instance: Instance) -> Solution | None:
    """The optimum of an instance of up to about five jobs, by trying every route."""
    fleet, width = instance.fleet, instance.jobs.stops_per_job
    can_share = Feature.SHARED_LOADS in features(instance)

    @functools.cache
    def route(jobs: tuple[int, ...], row: int) -> tuple[float, tuple[int, ...]]:
        stops = [width * job + step for job in jobs for step in range(width)]
        orders = itertools.permutations(stops if can_share else jobs)
        found = (math.inf, ())
        for order in orders:
            order = (
                order if can_share else tuple(width * j + s for j in order for s in range(width))
            )
            verdict = evaluate(instance, Solution(order, [0, len(order)], row))
            if all(violation.kind == "missing" for violation in verdict.violations):
                found = min(found, (verdict.cost, order))  # type: ignore[assignment]
        return found

    @functools.cache
    def plan(left: tuple[int, ...], counts: tuple[float, ...]) -> tuple[int, float, tuple]:
        options = [(0, 0.0, ())] if not left else [(len(left) + 99, math.inf, ())]
        for size, row in itertools.product(range(len(left)), np.flatnonzero(counts)):
            for others in itertools.combinations(left[1:], size):
                cost, order = route((left[0], *others), row)
                rest = tuple(job for job in left[1:] if job not in others)
                used, more, routes = plan(
                    rest, (*counts[:row], counts[row] - 1, *counts[row + 1 :])
                )
                total = max(cost, more) if instance.objective is Objective.MAKESPAN else cost + more
                if total < math.inf:
                    used += instance.objective is Objective.VEHICLES
                    options.append((used, total, ((row, order), *routes)))  # type: ignore[arg-type]
        return min(options)

    _, cost, routes = plan(tuple(range(instance.num_jobs)), tuple(fleet.count))
    if cost == math.inf:
        return None
    offsets = np.cumsum([0, *(len(order) for _, order in routes)])
    return Solution(
        [stop for _, order in routes for stop in order], offsets, [row for row, _ in routes]
    )


def _with(feature: Feature, base: Instance) -> tuple[Instance, Instance]:
    """An instance in which ``feature`` binds, and the same without it."""

    def fleet(instance: Instance = base, **changes: object) -> Instance:
        return replace(instance, fleet=replace(instance.fleet, **changes))  # type: ignore[arg-type]

    capacity = base.fleet.capacity[0]
    two_depots = replace(base, fleet=Fleet([6, 7], capacity=capacity))
    if base.objective is Objective.MAKESPAN and feature is not Feature.MAKESPAN:
        base = fleet(count=2) if feature is not Feature.LIMITED_FLEET else base
    latest = np.full(base.jobs.places.shape, np.inf)
    latest[:, 0] = [10.5, np.inf, 12]
    timed = replace(fleet(base, earliest=0), jobs=replace(base.jobs, latest=latest))
    distances = base.metric.block(np.arange(8), np.arange(8))
    far_apart = fleet(replace(base, metric=Matrix(_through_depot(distances))))
    longest = 33 if isinstance(base.jobs, Shipments) else 30
    match feature:
        case Feature.SHARED_LOADS:
            return fleet(base, capacity=2), base
        case Feature.DELIVERIES:
            return fleet(base, capacity=2), base
        case Feature.LIMITED_FLEET:
            return fleet(far_apart, count=1), far_apart
        case Feature.FEWEST_VEHICLES:
            return replace(far_apart, objective=Objective.VEHICLES), far_apart
        case Feature.VEHICLE_COSTS:
            return fleet(far_apart, fixed_cost=100, distance_cost=2), far_apart
        case Feature.TRAVEL_TIMES:
            return replace(timed, metric=Matrix(distances, durations=distances / 4)), timed
    return {
        Feature.MAX_JOBS: fleet(base, max_jobs=2),
        Feature.MIXED_FLEET: two_depots,
        Feature.OTHER_END: fleet(base, end=7),
        Feature.OPEN_ROUTES: fleet(base, end=OPEN),
        Feature.MAX_DISTANCE: fleet(base, max_distance=longest),
        Feature.MAX_DURATION: replace(fleet(base, max_duration=longest / 2), speed=2),
        Feature.TIME_WINDOWS: timed,
        Feature.MAKESPAN: replace(fleet(base, count=2), objective=Objective.MAKESPAN),
    }.get(feature, base), replace(base, objective=Objective.DISTANCE)


def _through_depot(distances: np.ndarray) -> np.ndarray:
    """Distances on which one route for each job is shortest."""
    job = np.append(np.arange(6) // 2, [-1, -1])
    return distances + 25 * ((job[:, None] != job) & (job[:, None] >= 0) & (job >= 0))
