"""Starts a run from an earlier plan, also after jobs were added or cancelled."""

import numbers
import os
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from mfsolver.errors import InputError, InputWarning
from mfsolver.evaluation import evaluate
from mfsolver.features import features
from mfsolver.io import read_solution
from mfsolver.io.stops import find_jobs, find_vehicles, known_stops
from mfsolver.model import Instance, Solution, arrays
from mfsolver.model.arrays import Bools
from mfsolver.peers.groups import Group, joined
from mfsolver.reductions import FLEET_FEATURES, Routes, why_not_links
from mfsolver.run import Run

Lock: TypeAlias = int | Mapping[int | str, int]
_MENDABLE = {"missing", "time_window", "max_duration", "max_distance"}


def matched(initial: Any, instance: Instance) -> Solution:
    """A result, a solution or a file, in the numbers of ``instance``, less cancelled jobs."""
    if isinstance(initial, str | os.PathLike):
        return read_solution(initial, instance, lenient=True)
    if not hasattr(initial, "solution"):
        return initial
    plan, earlier = initial.solution, initial.instance
    if plan is None:
        raise InputError(f"The initial result has no plan. {initial.message}")
    if earlier is instance:
        return plan
    if type(earlier.jobs) is not type(instance.jobs):
        raise InputError("The initial result is for another kind of job; leave it out.")
    names, width = list(map(str, earlier.jobs.ids.tolist())), instance.jobs.stops_per_job
    fault = InputError("The initial result shares no job id with this instance; leave it out.")
    jobs = find_jobs(instance, names, lambda _: fault, lenient=True)
    types = plan.vehicle_types
    if earlier.fleet.ids is not None and instance.fleet.ids is not None:
        names = list(map(str, earlier.fleet.names(types).tolist()))
        gone = "The initial plan uses the vehicle {}, which this fleet lacks. Plan afresh."
        types = find_vehicles(instance, names, lambda at: InputError(gone.format(names[at])))
    return known_stops(jobs[plan.stops // width] * width + plan.stops % width, plan.offsets, types)


def warm_start(run: Run, plan: Solution, lock: Lock) -> None:
    """Offers ``plan``, mended if it lacks jobs or their times have moved."""
    instance = run.instance
    violations = evaluate(instance, plan).violations
    has_links = features(instance) <= FLEET_FEATURES and not why_not_links(instance)
    for violation in violations:
        if violation.kind not in (_MENDABLE if has_links else {"missing"}):
            raise InputError(f"The initial plan does not fit this instance: {violation}")
    run.has_initial, run.locked = True, _locked(instance, plan, lock)
    if violations:
        run.begin("initial:insertion")
        message = (
            f"The initial plan needed mending in {len(violations):,} places. First: {violations[0]}"
        )
        warnings.warn(message, InputWarning, stacklevel=3)
        plan = _inserted(run, plan) if has_links else _with_new_routes(run, plan)
    evaluation = run.offer(plan)
    if run.best is None:
        raise InputError(
            f"The initial plan cannot be mended: {evaluation.violations[0]} Lock less, add "
            "vehicles, give --allow-unserved, or plan afresh."
        )


def _locked(instance: Instance, plan: Solution, lock: Lock) -> Bools | None:
    counts = lock.values() if isinstance(lock, Mapping) else [lock]
    if not all(isinstance(count, numbers.Integral) and count >= 0 for count in counts):
        raise InputError(f"lock is {lock!r}; give a number of jobs, or one for each vehicle.")
    if not any(counts):
        return None
    names = instance.fleet.names(plan.vehicle_types).tolist()
    if isinstance(lock, Mapping):
        for name in set(lock) - set(names):
            raise InputError(f"lock names the vehicle {name!r}, which has no route in the plan.")
    per_route = np.array(
        [lock.get(name, 0) if isinstance(lock, Mapping) else lock for name in names]
    )
    jobs, offsets = plan.to_jobs(instance)
    route, locked = arrays.segment_of(offsets), np.zeros(instance.num_jobs, bool)
    locked[jobs] = np.arange(len(jobs)) - offsets[route] < per_route[route]
    return locked


def _inserted(run: Run, plan: Solution) -> Solution:
    from mfsolver.fleets.problem import Problem

    routes = Problem(run.instance, run.locked).completed(Routes.of(run.instance, plan))
    return routes.solution(run.instance)


def _with_new_routes(run: Run, plan: Solution) -> Solution:
    """Savings routes for the missing jobs, on the vehicles that are left."""
    from mfsolver.search.savings import savings_routes

    instance, fleet = run.instance, run.instance.fleet
    jobs = np.setdiff1d(np.arange(instance.num_jobs), plan.to_jobs(instance)[0])
    left = fleet.count - np.bincount(plan.vehicle_types, minlength=fleet.num_types)
    if not left.any():
        return plan
    rest = replace(instance, jobs=instance.jobs.take(jobs), fleet=replace(fleet, count=left))
    routes = savings_routes(rest, lambda: False)
    return joined([plan, Group(rest, routes, jobs, np.arange(fleet.num_types)).lifted(routes)])
