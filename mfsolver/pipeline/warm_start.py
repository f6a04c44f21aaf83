"""Starts a run from an earlier plan, also after jobs were added or cancelled."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import TypeAlias

import numpy as np

from mfsolver.errors import InputError, alert
from mfsolver.evaluation import evaluate, feasible_part
from mfsolver.methods.peers.groups import Group, joined
from mfsolver.model import Instance, Solution, arrays
from mfsolver.model.arrays import Bools
from mfsolver.model.features import features
from mfsolver.model.reductions import FLEET_FEATURES, why_not_links
from mfsolver.model.routes import Routes
from mfsolver.pipeline.partial import Servable
from mfsolver.runtime.run import Run
from mfsolver.runtime.stopping import never

Lock: TypeAlias = int | Mapping[int | str, int]
_MENDABLE = {"missing", "fleet", "max_jobs", "time_window", "max_duration", "max_distance"}


class WarmStart:
    """The user's ``initial`` plan in today's numbers, and which of its jobs are ``locked``."""

    def __init__(self, servable: Servable, initial: object, lock: Lock) -> None:
        from mfsolver.pipeline.matching import matched  # It loads the readers of plans.

        self._instance = instance = servable.instance
        self._plan = plan = servable.narrowed(matched(initial, servable.whole))
        self._violations = evaluate(instance, plan).violations
        self._has_links = features(instance) <= FLEET_FEATURES and not why_not_links(instance)
        for violation in self._violations:
            if violation.kind not in (_MENDABLE if self._has_links else {"missing"}):
                raise InputError(f"The initial plan does not fit this instance: {violation}")
        self._kept = plan.within(instance.fleet)
        self.locked = _locked(instance, self._kept, lock)

    def offer_to(self, run: Run) -> None:
        """Offers the plan, mended if it lacks jobs or no longer keeps a limit."""
        plan, violations = self._kept, self._violations
        run.begin("initial:insertion" if violations else "initial")
        if violations:
            alert(
                f"The initial plan needed mending in {len(violations):,} places. "
                f"First: {violations[0]}"
            )
            plan = _inserted(run, plan) if self._has_links else _with_new_routes(run, plan)
        evaluation = run.offer(plan)
        if run.best is None:
            raise InputError(
                f"The initial plan cannot be mended: {evaluation.violations[0]} Lock less, add "
                "vehicles, give --allow-unserved, or plan afresh."
            )
        run.end()

    def with_same_vehicles(self, plan: Solution) -> Solution:
        """``plan``, in which the routes that began as the user's did have their numbers."""
        from mfsolver.pipeline.matching import with_same_vehicles

        return with_same_vehicles(self._instance, plan, self._plan)


def _locked(instance: Instance, plan: Solution, lock: Lock) -> Bools | None:
    counts = lock.values() if isinstance(lock, Mapping) else [lock]
    if not all(isinstance(count, Integral) and count >= 0 for count in counts):
        raise InputError(f"lock is {lock!r}; give a number of jobs, or one for each vehicle.")
    if not any(counts):
        return None
    per_route = np.full(plan.num_routes, 0 if isinstance(lock, Mapping) else lock)
    if isinstance(lock, Mapping):
        # A table does not say whether its vehicle 110 is a number or a text.
        route_of = {str(name): at for at, name in enumerate(plan.vehicles(instance.fleet).tolist())}
        for name, count in lock.items():
            if str(name) not in route_of:
                raise InputError(
                    f"lock names the vehicle {name!r}, which has no route in the plan."
                )
            per_route[route_of[str(name)]] = count
    jobs, offsets = plan.to_jobs(instance)
    route, locked = arrays.segment_of(offsets), np.zeros(instance.num_jobs, bool)
    locked[jobs] = np.arange(len(jobs)) - offsets[route] < per_route[route]
    return locked


def _inserted(run: Run, plan: Solution) -> Solution:
    from mfsolver.methods.construct.link_tables import LinkTables

    routes = LinkTables(run.instance, run.locked).completed(Routes.of(run.instance, plan))
    return routes.solution(run.instance)


def _with_new_routes(run: Run, plan: Solution) -> Solution:
    """Savings routes for the missing jobs, on the vehicles that are left."""
    from mfsolver.methods.construct.savings import savings_routes

    instance, fleet = run.instance, run.instance.fleet
    jobs = np.setdiff1d(np.arange(instance.num_jobs), plan.to_jobs(instance)[0])
    left = fleet.count - np.bincount(plan.vehicle_types, minlength=fleet.num_types)
    if not left.any():
        return plan
    rest = replace(instance, jobs=instance.jobs.take(jobs), fleet=replace(fleet, count=left))
    routes = savings_routes(rest, never)
    if run.allows_unserved:
        routes = feasible_part(rest, routes)
    return joined([plan, Group(rest, routes, jobs, np.arange(fleet.num_types)).lifted(routes)])
