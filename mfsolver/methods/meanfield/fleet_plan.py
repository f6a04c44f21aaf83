"""A first plan and a lower bound for a fleet with limits. No cells or policy are used."""

import math

import numpy as np

from mfsolver.kernels.space import Space
from mfsolver.methods.bounds.links import LinkBounds
from mfsolver.methods.construct.link_tables import LinkTables
from mfsolver.methods.construct.splice import splice
from mfsolver.model import OPEN, Objective
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.features import Feature, features
from mfsolver.model.objective import vehicle_premium
from mfsolver.model.route_limits import RouteLimits
from mfsolver.model.routes import Routes
from mfsolver.runtime.run import Run

# Shares of the time left. They are rules of thumb.
_DISPATCH_SHARE = 1 / 3  # For giving the jobs to vehicles.
_BOUND_SHARE = 0.15  # For a transport or a flow that is only a bound.
_TRANSPORT_PLAN_SHARE = 0.225  # For a transport that is the plan as well.
_EXACT_FLOW_SHARE = 0.7  # For a flow that leaves the annealer little or nothing to do.

# Rules of thumb for a flow that is only a bound. It looks at every pair of jobs, and the relaxation
# itself loses far more than this relative gap.
_MAX_RELAXED_JOBS = 8000
_RELAXED_GAP = 2e-3

_ROUNDING = 1e-14  # Relative, in the value of a flow.

_FLOW_FEATURES = frozenset(
    {
        Feature.SHIPMENTS,
        Feature.TIME_WINDOWS,
        Feature.LIMITED_FLEET,
        Feature.OPEN_ROUTES,
        Feature.MIXED_FLEET,
        Feature.OTHER_END,
        Feature.VEHICLE_COSTS,
        Feature.FEWEST_VEHICLES,
    }
)
"""None of these limits a route's length, so at fixed times any chain of links is a route."""


def plan_fleet(run: Run) -> None:
    """Offers a plan, if a construction finds one, and proves what it can."""
    tables = LinkTables(run.instance)
    bounds = LinkBounds(run.instance, tables.space, run)
    bounds.by_depot_legs()
    min_routes = RouteLimits.of(run.instance).min_routes
    if not run.require_vehicles(min_routes, "the time or distance that the jobs take"):
        return
    if tables.has_windows:
        _plan_in_time(tables, bounds, run)
    else:
        _plan_by_transport(tables, bounds, run)


def _plan_by_transport(tables: LinkTables, bounds: LinkBounds, run: Run) -> None:
    """Joins the links of the transport bound into one tour, and cuts that into routes."""
    run.begin("transport")
    transport = bounds.by_transport(_TRANSPORT_PLAN_SHARE)
    run.begin("splice")
    tour = splice(tables.space, transport, 1).jobs
    routes = tables.dispatched(tour, _DISPATCH_SHARE * run.remaining)
    run.offer(routes.solution(run.instance))


def _plan_in_time(tables: LinkTables, bounds: LinkBounds, run: Run) -> None:
    """Dispatches the jobs by time. A flow then solves fixed times, or bounds windows."""
    from mfsolver.methods.meanfield.timed_flow import has_fixed_times

    instance = run.instance
    run.begin("dispatch")
    routes = tables.dispatched(seconds=_DISPATCH_SHARE * run.remaining)
    run.offer(routes.solution(instance))

    flows = _FlowProofs(tables, routes, bounds, run)
    if has_fixed_times(instance) and features(instance) <= _FLOW_FEATURES:
        run.begin("min-cost-flow")
        with run.sharing_time(_EXACT_FLOW_SHARE):
            flows.prove(is_exact=True)
    else:
        run.begin("bound")
        if instance.num_jobs <= _MAX_RELAXED_JOBS:
            with run.sharing_time(_BOUND_SHARE):
                flows.prove(is_exact=False)

    # Transport knows nothing of times, but may still prove more than a flow that was cut short.
    if not run.should_stop():
        bounds.begin_transport(_BOUND_SHARE)
        bounds.settle()


class _FlowProofs:
    """Bounds, and at fixed times plans, from flows in which each route pays a toll.

    All of them rest on what such a flow proves, wherever it was stopped: in every plan for all the
    jobs, ``links + toll × routes ≥ value``. Lengths are in the space's unit.
    """

    def __init__(self, tables: LinkTables, start: Routes, bounds: LinkBounds, run: Run) -> None:
        self._tables, self._start, self._bounds, self._run = tables, start, bounds, run
        self._vehicles_first = run.instance.objective is Objective.VEHICLES

    def prove(self, is_exact: bool) -> None:
        """Solves the flows that can say something about the run's objective."""
        if not is_exact:
            self._prove_cost(_RELAXED_GAP)
        elif not self._vehicles_first:  # Or else the flow for the fleet settles the cost too.
            self._prove_cost(gap=0.0)
        if self._vehicles_first or self._run.num_left_out:
            self._prove_fleet()

    def _prove_cost(self, gap: float) -> None:
        """The toll is the least fixed cost, as a length, so the value has the fixed costs in it."""
        fleet = self._run.instance.fleet
        cost_per_length = fleet.distance_cost.min() * self._tables.space.unit
        toll = fleet.fixed_cost.min() / cost_per_length if cost_per_length > 0 else 0.0
        self._bounds.prove_links(self._solve(toll, gap), fixed=0)

    def _prove_fleet(self) -> None:
        """The toll outweighs all links, so the flow has the fewest routes, then the least links.

        A plan has a link before each job and one after each route: at most two for each job. The
        ``premium`` pays for that many of the longest, so ``0 ≤ links ≤ premium``. It follows that

        - every plan has ``routes ≥ (value − premium) / toll``, which may be rounded up;
        - every plan with at most ``k`` routes has ``links ≥ value − toll × k``.

        Both hold for any toll. One of twice the premium makes the first tight: for an optimal flow,
        the quotient is at most half a route below the flow's own number, so no error in the sums
        can make it round up to one fewer.
        """
        run = self._run
        premium = vehicle_premium(self._tables.longest, num_legs=2 * run.instance.num_jobs)
        toll = 2 * premium
        value = self._solve(toll, gap=0.0) * (1 - _ROUNDING)
        if value <= premium:  # It was stopped before it proved even one route.
            return
        min_routes = math.ceil((value - premium) / toll)
        if not run.require_vehicles(min_routes, "the pickup times"):
            return
        # With vehicles first, a plan with more routes than the best is worse whatever it costs.
        if self._vehicles_first and run.evaluation is not None and run.num_left_out == 0:
            links = value - toll * run.evaluation.num_vehicles
            self._bounds.prove_links(links, fixed=min_routes)

    def _solve(self, toll: float, gap: float) -> float:
        """The flow's value. Its routes, if it has any, are offered."""
        from mfsolver.methods.meanfield.timed_flow import solve_timed

        run, tables = self._run, self._tables
        flow = solve_timed(tables, self._start, toll, run.should_stop, gap)
        if flow.routes is not None:
            # The flow knows no shifts and no vehicle's own depot, so completing mends any breach.
            rows = nearest_vehicles(tables.space, flow.routes, tables.counts)
            routes = tables.completed(Routes(flow.routes.jobs, flow.routes.offsets, rows))
            run.offer(routes.solution(run.instance))
        return flow.value


def nearest_vehicles(space: Space, routes: Routes, counts: Ints) -> Ints:
    """For each route in turn, the fleet's row with a free vehicle and the shortest depot legs.

    ``counts`` has the vehicles of each row. Routes beyond them get the row past the last.
    """
    rows = np.full(len(routes.offsets) - 1, len(counts))
    if len(counts) == 1:
        rows[: counts[0]] = 0
        return rows

    first_pickups = space.pickups[routes.jobs[routes.offsets[:-1]]]
    last_dropoffs = space.dropoffs[routes.jobs[routes.offsets[1:] - 1]]
    free = counts.copy()
    for route in range(min(len(rows), counts.sum())):
        legs = _depot_legs_by_row(space, first_pickups[route], last_dropoffs[route])
        rows[route] = np.where(free > 0, legs, np.inf).argmin()
        free[rows[route]] -= 1
    return rows


def _depot_legs_by_row(space: Space, first_pickup: int, last_dropoff: int) -> Floats:
    """What each row of the fleet would drive before a route and after it."""
    legs = space.distances(space.starts, first_pickup)
    has_end = space.ends != OPEN
    legs[has_end] += space.distances(last_dropoff, space.ends[has_end])
    return legs
