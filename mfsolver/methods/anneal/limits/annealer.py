"""The scales of the annealer with limits, and what its kernel is given in each phase of a cycle."""

import math
from functools import partial

import numpy as np

from mfsolver.evaluation import Itinerary, evaluate
from mfsolver.kernels.packed import PackedRoutes
from mfsolver.kernels.terms import Prices
from mfsolver.methods.anneal.cycle import Cycle, PartKernel
from mfsolver.methods.anneal.driver import Score
from mfsolver.methods.anneal.landscape import DROPOFF, END_HEAT, Landscape
from mfsolver.methods.anneal.limits.rounds import LimitsStep, anneal_limits_part
from mfsolver.methods.anneal.parts import idle_wanted
from mfsolver.methods.anneal.schedule import Phase, Regime
from mfsolver.methods.construct.link_tables import LinkTables
from mfsolver.model import Instance
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.route_limits import Usage
from mfsolver.model.routes import Routes
from mfsolver.runtime.run import Run

# With windows. These are rules of thumb, whose results `benchmarks.fleets` measures.
_LINKS_PER_SLICE = 40  # A slice of time holds about this many links,
_JOBS_PER_SLICE = 2  # and lasts at least as long as this many jobs.
_WINDOW_HEAT = 0.8  # Of the mean link. Windows thin out the neighbours that spacing counts on.

# Rules of thumb.
_REVIEW_SHARE = 0.05  # Of a cycle, between two looks at the whole plan, which are slow.
_MOST_IDLE_ROWS = 3  # However many rows the fleet has, it gets the idle vehicles of only so many.

# Floors that keep a scale from being 0, and the rounding in a sum of shares.
_LEAST_HEAT, _LEAST_SLICE, _ROUNDING = 1e-6, 1e-9, 1e-9


class LimitsAnnealer:
    """The :class:`Annealer` for a fleet with limits.

    Attributes
    ----------
    jobs_per_route
        The mean at the start. It stands in for ``max_jobs``, whichever limit binds.
    spacing, depot_legs
        The medians of the jobs' heat, and of their ways from and to the nearest depots.
    slice_width
        The usual length of the slices of time within which links are paired.
    """

    # Per swap that the driver counts. This kernel makes half as many passes in a round.
    seconds_per_swap = 1.5e-8

    def __init__(self, run: Run, start: Routes | None) -> None:
        self.links = links = LinkTables(run.instance, run.locked)
        self.start = links.dispatched() if start is None else links.completed(start)
        self.num_routes = len(self.start.offsets) - 1
        self.jobs_per_route = run.instance.num_jobs / self.num_routes

        space = links.space
        mean_link = space.mean_link(self.start)
        self.landscape = Landscape.of(space, math.ceil(self.jobs_per_route), mean_link, run)
        heat = self._heat()
        links.tasks["heat"] = heat
        self.spacing = float(np.median(heat))
        legs = space.depot_legs(space.pickups, True) + space.depot_legs(space.dropoffs, False)
        self.depot_legs = float(np.median(legs))
        self.slice_width = self._slice_width()

    def cycle(self, regime: Regime, start: Routes, seed: int) -> Cycle:
        return _LimitsCycle(self, regime, start, seed)

    def score(self, routes: Routes) -> Score:
        instance = self.links.instance
        verdict = evaluate(instance, routes.solution(instance))
        num_faults = sum(violation.kind != "missing" for violation in verdict.violations)
        return num_faults, *verdict.rank(instance.objective)

    def _heat(self) -> Floats:
        """Each job's scale of temperature."""
        space, jobs = self.links.space, self.start.jobs
        heat = self.landscape.ends[DROPOFF, :-1, END_HEAT]
        followers = np.setdiff1d(np.arange(1, len(jobs)), self.start.offsets)
        if self.links.has_windows and len(followers):
            tails, heads = space.dropoffs[jobs[followers - 1]], space.pickups[jobs[followers]]
            lengths = np.minimum(space.distances(tails, heads), space.longest_real)
            heat = np.maximum(heat, _WINDOW_HEAT * lengths.mean())
        return np.maximum(heat, _LEAST_HEAT)

    def _slice_width(self) -> float:
        links = self.links
        width = max(links.horizon * _LINKS_PER_SLICE / len(links.tasks), _LEAST_SLICE)
        if not links.has_windows:
            return width
        time_per_job = float(np.median(links.tasks["duration"]) + self.spacing)
        return max(width, _JOBS_PER_SLICE * time_per_job)


class _LimitsCycle(Cycle):
    def __init__(self, annealer: LimitsAnnealer, regime: Regime, start: Routes, seed: int) -> None:
        super().__init__(regime, start, annealer.jobs_per_route, seed)
        self._annealer = annealer
        self._links = annealer.links
        # A job without a vehicle would outbid any soft limit. So then they are hard throughout.
        self._has_unserved = self._links.num_unserved(start) > 0
        self._fewest_routes = 0
        self._next_review = 0.0

    def finish(self) -> Routes:
        return self._links.completed(self._routes.unpacked())

    def _prepare(self, phase: Phase) -> None:
        """Now and then, inserts what jobs have come to fit, or counts the routes that must stay."""
        if phase.progress < self._next_review:
            return
        self._next_review = phase.progress + _REVIEW_SHARE
        routes = self._routes.unpacked()
        if self._has_unserved:
            self._routes = PackedRoutes.of(self._links.completed(routes))
        elif phase.is_soft:
            fullness = _total_fullness(self._links.instance, routes)
            self._fewest_routes = math.ceil(fullness - _ROUNDING)
        else:
            self._fewest_routes = 0

    def _idle_rows(self, phase: Phase) -> Ints:
        counts = self._links.counts
        used = np.bincount(self._routes.rows, minlength=len(counts) + 1)[:-1]  # Not stand-ins.
        wanted = idle_wanted(self._num_routes)
        idle = np.repeat(np.arange(len(counts)), np.clip(counts - used, 0, wanted))
        return self._rng.permutation(idle)[: wanted * min(len(counts), _MOST_IDLE_ROWS)]

    def _allowed_merges(self, phase: Phase) -> int:
        return self._num_routes - self._fewest_routes if phase.is_soft else self._num_routes

    def _kernel(self, phase: Phase, num_rounds: int, num_vehicles: int) -> PartKernel:
        annealer, links = self._annealer, self._links
        step = LimitsStep(phase.temperature, links.horizon, annealer.slice_width, num_rounds)
        curves, prices = annealer.landscape.curves, self._prices(phase)
        return partial(anneal_limits_part, links.tables, prices, curves, self._noise, step)

    def _prices(self, phase: Phase) -> Prices:
        annealer = self._annealer
        hard = self._links.prices._replace(usual=annealer.jobs_per_route)
        if self._has_unserved:
            return hard
        route_cost = annealer.depot_legs + float(self._links.vehicles["fixed_cost"].max())
        return hard._replace(
            stiffness=phase.stiffness * annealer.spacing,
            rate=phase.penalty * (route_cost / annealer.jobs_per_route + annealer.spacing),
            far=self._regime.far_worth * annealer.depot_legs if phase.is_soft else 0.0,
        )


def _total_fullness(instance: Instance, routes: Routes) -> float:
    """The routes' shares of their tightest limits, added up: about how many routes it takes."""
    fleet, plan = instance.fleet, routes.solution(instance)
    itinerary, rows = Itinerary(instance, plan), plan.vehicle_types
    num_jobs = np.diff(plan.offsets) / instance.jobs.stops_per_job
    usage = Usage(jobs=num_jobs, distance=itinerary.per_route(itinerary.leg))
    if np.isfinite(fleet.max_duration).any():
        durations = itinerary.time[itinerary.ends] - itinerary.time[itinerary.starts]
        usage = usage._replace(duration=durations)
    return float(usage.fullness(fleet, rows).sum())
