"""Every claim of every backend, against a brute force that shares no code with them.

`.ci/run` tries 180 seeds. For others:
MFSOLVER_SEEDS=1000:5000 python -m pytest tests/backends/test_differential.py
"""

import collections
import dataclasses
import itertools
import math
import os
import random

import pytest

from mfsolver import Solution, UnsupportedError, evaluate, solve
from mfsolver.backends import BUILT_IN
from tests.brute_force import Vehicle, cheapest_plans, cheapest_routes, drive, orders
from tests.random_problems import random_case

pytestmark = [
    pytest.mark.filterwarnings("ignore::mfsolver.InputWarning"),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
    pytest.mark.usefixtures("watchdog"),
]
SEEDS = range(*map(int, os.environ.get("MFSOLVER_SEEDS", "0:40").split(":")))
HARD_SEEDS = [5074]  # OR-Tools serves fewer jobs than a construction does.
# Fine-tuning compiles for seconds, and claims no more than mfvrp-g.
NAMED = [backend.name for backend in BUILT_IN if not getattr(backend, "tuning", None)]
EFFORT = 0.1
# The words of each reason, and the rules that it says are enough to keep the job out.
REASONS = {
    "each vehicle lacks": {"capacity", "max_distance", "max_duration", "shift", "windows"},
    "its load": {"capacity"},
    "unreachable": set(),
    "long, and the limit": {"max_distance"},
    "takes at least": {"max_duration", "windows"},
    "cannot begin": {"shift", "windows"},
    "cannot finish": {"shift", "windows"},
}


@pytest.mark.parametrize("seed", sorted({*SEEDS, *HARD_SEEDS}))
def test_every_claim_is_true(seed):
    case = random_case(seed)
    plans = cheapest_plans(case.problem)
    for backend in ["auto", *NAMED]:
        results = {}
        for allow_unserved in (False, True):
            try:
                result = solve(case.instance, backend, effort=EFFORT, allow_unserved=allow_unserved)
            except UnsupportedError:
                assert backend != "auto"
                continue
            check_claims(case, plans, result)
            results[allow_unserved] = result
        if True in results:
            assert results[True].feasible, backend
            if False in results and results[False].feasible:
                assert not results[True].unserved, f"{backend} needs to drop no job"
    # Locks need an earlier plan, and a poor one leaves the search something to change.
    earlier = solve(case.instance, "savings", refine="none", allow_unserved=True)
    try:
        result = solve(case.instance, initial=earlier, lock=2, allow_unserved=True, effort=EFFORT)
    except UnsupportedError:
        return
    check_claims(case, plans, result)
    assert result.num_jobs >= earlier.num_jobs
    now = dict(routes_by_vehicle(result))
    for vehicle, route in routes_by_vehicle(earlier):
        assert now[vehicle][: len(route[:2])] == route[:2]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_evaluator_agrees_on_any_route(seed):
    (problem, instance, unit), rng = random_case(seed), random.Random(seed)
    few = dataclasses.replace(problem, jobs=problem.jobs[:3])
    sequences, width = list(orders(few, Vehicle(0, 0))), len(problem.jobs[0].stops)
    for row, vehicle in enumerate(problem.vehicles):
        for visits in rng.sample(sequences, min(len(sequences), 15)):
            stops = [job * width + step for job, step in visits]
            verdict = evaluate(instance, Solution(stops, [0, len(stops)], row))
            faults = {fault.kind for fault in verdict.violations} - {"missing", "fleet"}
            cost = drive(problem, vehicle, visits)
            assert bool(faults) == (cost is None), (visits, verdict.violations)
            assert faults or verdict.cost / unit == pytest.approx(cost, rel=1e-9, abs=1e-6)


def check_claims(case, plans, result):
    problem, name = case.problem, f"{result.backend}: {result.status}"
    everyone = frozenset(range(len(problem.jobs)))
    proven = {job - 1: why for job, why in result.unserved if "was found" not in why}
    for job, reason in proven.items():
        check_reason(problem, job, reason)
    if result.message and result.message.startswith("Job "):
        check_reason(problem, int(result.message.split()[1]) - 1, result.message)
    # The cost of the best plan for all the jobs that are not ruled out, by its number of vehicles.
    costs = {used: cost for (jobs, used), cost in plans.items() if jobs == everyone - set(proven)}
    if result.status == "infeasible":
        assert not costs, result.message
    if costs and result.min_vehicles:
        assert result.min_vehicles <= min(costs), name
    if result.feasible:
        check_plan(case, result)
    if result.status == "optimal" and problem.objective == "vehicles":
        assert result.num_vehicles == min(costs), name
    if result.lower_bound is not None and costs:
        most = result.num_vehicles if problem.objective == "vehicles" else math.inf
        least = min(cost for used, cost in costs.items() if used <= most)
        assert result.lower_bound / case.unit <= least * (1 + 1e-11) + 1e-9, name
        if result.status == "optimal":
            assert result.cost / case.unit <= least * (1 + 1e-11) + 1e-4, name
    assert result.status != "optimal" or result.lower_bound is not None


def check_plan(case, result):
    problem, plan, width = case.problem, result.solution, len(case.problem.jobs[0].stops)
    spans = itertools.pairwise(plan.offsets)
    routes = [[divmod(stop, width) for stop in plan.stops[a:b].tolist()] for a, b in spans]
    costs = [
        drive(problem, problem.vehicles[row], visits)
        for row, visits in zip(plan.vehicle_types, routes, strict=True)
    ]
    assert None not in costs
    # A forbidden leg that ends at a small time leaves that time few digits.
    assert result.cost / case.unit == pytest.approx(problem.total(costs), rel=1e-9, abs=1e-6)
    for row, used in collections.Counter(plan.vehicle_types.tolist()).items():
        assert used <= problem.vehicles[row].count
    served = []
    for visits in routes:
        steps = collections.defaultdict(list)
        for job, step in visits:
            steps[job].append(step)
        assert all(mine == list(range(width)) for mine in steps.values())
        served += steps
    listed = [job - 1 for job, _ in result.unserved]
    assert sorted(served + listed) == list(range(len(problem.jobs)))
    assert (result.status == "partial") == bool(listed)


def check_reason(problem, job, reason):
    """With no other rule than those that the reason names, still no route has the job."""
    rules = next(rules for words, rules in REASONS.items() if words in reason)
    jobs = problem.jobs
    if "windows" not in rules:
        free = {"earliest": -math.inf, "latest": math.inf}
        jobs = [one._replace(stops=[stop._replace(**free) for stop in one.stops]) for one in jobs]
    fields = rules & set(Vehicle._fields) | ({"earliest", "latest"} if "shift" in rules else set())
    for vehicle in problem.vehicles:
        if vehicle.count:
            # No job is too heavy, but none has more company than in the largest vehicle.
            most = max(one.capacity for one in problem.vehicles)
            eased = Vehicle(vehicle.start, vehicle.end, capacity=max(most, jobs[job].load))
            eased = eased._replace(**{name: getattr(vehicle, name) for name in fields})
            routes = cheapest_routes(dataclasses.replace(problem, jobs=jobs), eased)
            assert not any(job in served for served in routes), reason


def routes_by_vehicle(result):
    return zip(result.solution.vehicles(result.instance.fleet).tolist(), result.routes, strict=True)
