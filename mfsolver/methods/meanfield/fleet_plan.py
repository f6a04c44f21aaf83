"""A first plan and a lower bound for a fleet with limits."""

import math

import numpy as np

from mfsolver.methods.bounds.links import LinkBounds
from mfsolver.methods.construct.link_tables import LinkTables
from mfsolver.methods.construct.splice import splice
from mfsolver.model import Objective
from mfsolver.model.features import Feature, features
from mfsolver.model.objective import vehicle_premium
from mfsolver.model.route_limits import RouteLimits
from mfsolver.model.routes import Routes
from mfsolver.runtime.run import Run

_BOUND_SHARE, _EXACT_SHARE = 0.15, 0.7  # Of the time left.
_MAX_TIMED_JOBS = 8000  # For the bound alone. The flow looks at every pair of jobs.
_FLOW_FEATURES = {
    *(Feature.SHIPMENTS, Feature.TIME_WINDOWS, Feature.LIMITED_FLEET, Feature.OPEN_ROUTES),
    *(Feature.MIXED_FLEET, Feature.OTHER_END, Feature.VEHICLE_COSTS, Feature.FEWEST_VEHICLES),
}


def plan_fleet(run: Run) -> None:
    """Offers a plan, if a construction finds one, and proves what it can."""
    instance = run.instance
    problem = LinkTables(instance)
    bounds, limits = LinkBounds(instance, problem.space, run), RouteLimits.of(instance)
    bounds.by_depot_legs()
    if not run.require_vehicles(limits.min_routes, "the time or distance that the jobs take"):
        return
    if not problem.has_windows:
        run.begin("transport")
        transport = bounds.by_transport(1.5 * _BOUND_SHARE)
        run.begin("splice")
        routes = problem.dispatched(splice(problem.space, transport, 1).jobs, run.remaining / 3)
        run.offer(routes.solution(instance))
        return
    from mfsolver.methods.meanfield.timed_flow import has_fixed_times

    run.begin("dispatch")
    routes = problem.dispatched(seconds=run.remaining / 3)
    run.offer(routes.solution(instance))
    is_exact = has_fixed_times(instance) and features(instance) <= _FLOW_FEATURES
    run.begin("min-cost-flow" if is_exact else "bound")
    if is_exact or instance.num_jobs <= _MAX_TIMED_JOBS:
        with run.sharing_time(_EXACT_SHARE if is_exact else _BOUND_SHARE):
            _by_flow(problem, routes, bounds, run, gap=0.0 if is_exact else 2e-3)
    if not run.should_stop():  # It ignores the clock, but a flow that was cut short proves less.
        bounds.begin_transport(_BOUND_SHARE)
        bounds.settle()


def _by_flow(problem: LinkTables, start: Routes, bounds: LinkBounds, run: Run, gap: float) -> None:
    from mfsolver.methods.meanfield.timed_flow import solve_timed

    instance, fleet = run.instance, run.instance.fleet
    # No plan's links come to more than `most`.
    most = vehicle_premium(problem.longest, num_legs=2 * instance.num_jobs)

    def solve(toll: float, gap: float) -> float:
        flow = solve_timed(problem, start, toll, run.should_stop, gap)
        if flow.routes is not None:
            run.offer(_assigned(problem, flow.routes).solution(instance))
        return flow.value

    if instance.objective is not Objective.VEHICLES or gap:
        price = fleet.distance_cost.min() * problem.space.unit
        toll = fleet.fixed_cost.min() / price if price else 0.0
        bounds.prove_links(solve(toll, gap), fixed=0)
    if instance.objective is Objective.VEHICLES or run.num_left_out:
        value = solve(2 * most, 0.0) * (1 - 1e-14)
        if value > most:
            fewest = math.ceil((value - most) / (2 * most))
            if run.require_vehicles(fewest, "the pickup times") and run.evaluation:
                # The best plan has no more routes than this one.
                links = value - 2 * most * run.evaluation.num_vehicles
                if instance.objective is Objective.VEHICLES and not run.num_left_out:
                    bounds.prove_links(links, fixed=fewest)


def _assigned(problem: LinkTables, routes: Routes) -> Routes:
    """Gives each route the free vehicle with the shortest depot legs, and mends any breach."""
    space, free = problem.space, problem.counts.copy()
    firsts, lasts = routes.jobs[routes.offsets[:-1]], routes.jobs[routes.offsets[1:] - 1]
    rows = np.where(np.arange(len(firsts)) < free[0], 0, 1)
    for route in range(len(firsts)) if len(free) > 1 else ():
        legs = space.distances(space.starts, space.pickups[firsts[route]])
        legs += space.distances(space.dropoffs[lasts[route]], space.ends.clip(0)) * (
            space.ends >= 0
        )
        rows[route] = np.append(np.where(free > 0, legs, np.inf), 1e300).argmin()
        free[rows[route] : rows[route] + 1] -= 1
    return problem.completed(Routes(routes.jobs, routes.offsets, rows))
