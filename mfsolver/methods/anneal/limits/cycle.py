"""One annealing cycle under all limits. Its phases are those of the plain problem's cycle."""

import math
from functools import partial

import numpy as np

from mfsolver.evaluation import Itinerary, evaluate
from mfsolver.kernels.terms import Prices
from mfsolver.methods.anneal.landscape import Landscape
from mfsolver.methods.anneal.limits.moves import anneal_routes
from mfsolver.methods.anneal.schedule import PENALTY, SOFT_SHARE, Gather, Regime, ramp
from mfsolver.methods.construct.link_tables import LinkTables
from mfsolver.model.arrays import offsets_of
from mfsolver.model.routes import Routes
from mfsolver.runtime.run import Run

# With windows, a slice of time holds this many links, and lasts at least this many jobs.
_LINKS_PER_SLICE, _JOBS_PER_SLICE = 40, 2
_WINDOW_HEAT = 0.8  # Of the mean link. Windows thin out the neighbours that spacing counts on.


class FleetSearch:
    """What the annealer needs for a fleet with limits."""

    seconds_per_swap = 1.5e-8  # For the plain kernel's count of passes, of which this makes half.

    def __init__(self, run: Run, start: Routes | None) -> None:
        self.problem = problem = LinkTables(run.instance, run.locked)
        self.start = problem.dispatched() if start is None else problem.completed(start)
        space, size = problem.space, run.instance.num_jobs
        self.num_routes = len(self.start.offsets) - 1
        self.usual = size / self.num_routes
        mean_link = space.mean_link(self.start)
        self.landscape = Landscape.of(
            space, math.ceil(self.usual), mean_link, run.rng, run.stop_after(0.1)
        )
        heat = self.landscape.ends[1, :-1, -1]
        inner = np.setdiff1d(np.arange(1, size), self.start.offsets)
        if problem.has_windows and len(inner):
            jobs = self.start.jobs
            links = space.distances(space.dropoffs[jobs[inner - 1]], space.pickups[jobs[inner]])
            heat = np.maximum(heat, _WINDOW_HEAT * np.minimum(links, space.longest_real).mean())
        problem.tasks["heat"] = heat = np.maximum(heat, 1e-6)
        self.spacing = float(np.median(heat))
        legs = space.depot_legs(space.pickups, True) + space.depot_legs(space.dropoffs, False)
        self.depot_legs = float(np.median(legs))
        self.slice_width = max(problem.horizon * _LINKS_PER_SLICE / size, 1e-9)
        if problem.has_windows:
            busy = np.median(problem.tasks["duration"]) + self.spacing
            self.slice_width = max(self.slice_width, _JOBS_PER_SLICE * float(busy))

    def cycle(self, regime: Regime, start: Routes, seed: int) -> "FleetCycle":
        return FleetCycle(self, regime, start, seed)

    def score(self, routes: Routes) -> tuple[float, ...]:
        instance = self.problem.instance
        verdict = evaluate(instance, routes.solution(instance))
        faults = sum(violation.kind != "missing" for violation in verdict.violations)
        return faults, *verdict.rank(instance.objective)

    def fullness(self, routes: Routes) -> float:
        """The routes' shares of their tightest limits, added up."""
        instance = self.problem.instance
        fleet, itinerary = instance.fleet, Itinerary(instance, plan := routes.solution(instance))
        uses = {
            "max_jobs": np.diff(plan.offsets) / 2,
            "max_distance": itinerary.per_route(itinerary.leg),
        }
        if np.isfinite(fleet.max_duration).any():
            uses["max_duration"] = itinerary.time[itinerary.ends] - itinerary.time[itinerary.starts]
        shares = [
            used / (getattr(fleet, name)[plan.vehicle_types] + 1e-300)
            for name, used in uses.items()
        ]
        return float(np.max(shares, axis=0).sum())


class FleetCycle:
    def __init__(self, search: FleetSearch, regime: Regime, start: Routes, seed: int) -> None:
        self._search, self._regime, self._routes = search, regime, start
        self._rng = np.random.default_rng(seed)
        self._noise = self._rng.exponential(size=8192).astype(np.float32)
        # A job without a vehicle would outbid any soft limit.
        self._is_hard = search.problem.num_unserved(start) > 0
        self._fewest, self._measured = 0, -1.0

    def step(self, progress: float, num_rounds: int, num_parts: int, gather: Gather) -> None:
        """Deals the routes and a few idle vehicles out to parts, and anneals each on its own."""
        search, problem, rng = self._search, self._search.problem, self._rng
        if progress >= self._measured + 0.05:
            self._measured = progress
            if self._is_hard:
                self._routes = problem.completed(self._routes)
            # While limits are soft, nothing else keeps all routes from merging.
            is_soft = progress < SOFT_SHARE and not self._is_hard
            self._fewest = math.ceil(search.fullness(self._routes) - 1e-9) if is_soft else 0
        routes = self._routes
        used = np.bincount(routes.rows(), minlength=len(problem.counts) + 1)[:-1]
        wanted = 2 + len(routes.rows()) // 50
        idle = np.repeat(np.arange(len(used)), np.clip(problem.counts - used, 0, wanted))
        rows = np.append(routes.rows(), rng.permutation(idle)[: wanted * min(len(used), 3)])
        sizes = np.append(
            np.diff(routes.offsets), np.zeros(len(rows) - len(routes.rows()), np.int64)
        )
        merges = len(routes.rows()) - (self._fewest if progress < SOFT_SHARE else 0)
        scales = (self._regime.heat(progress), problem.horizon, search.slice_width)
        tables = (problem.tables, self._prices(progress), search.landscape.curves, self._noise)
        starts, order, tasks = offsets_of(sizes), rng.permutation(len(sizes)), []
        for part, seed in enumerate(rng.integers(2**62, size=num_parts).tolist()):
            mine, counts = order[part::num_parts], ((merges + part) // num_parts, num_rounds, seed)
            plan = (routes.jobs, starts[mine], sizes[mine], rows[mine])
            tasks.append(partial(anneal_routes, *tables, plan, scales, counts))
        jobs, _, sizes, rows = map(np.concatenate, zip(*gather(tasks), strict=True))
        self._routes = Routes(jobs, offsets_of(sizes[sizes > 0]), rows[sizes > 0])

    def finish(self) -> Routes:
        return self._search.problem.completed(self._routes)

    def _prices(self, progress: float) -> Prices:
        search, hard = self._search, self._search.problem.prices
        prices = hard._replace(usual=search.usual)
        fixed = float(search.problem.vehicles["fixed_cost"].max())
        if self._is_hard:
            return prices
        if progress < SOFT_SHARE:
            stiffness = self._regime.spring(progress, search.usual) * search.spacing
            return prices._replace(
                stiffness=stiffness, rate=0.0, far=self._regime.far_worth * search.depot_legs
            )
        factor = ramp(*PENALTY, (progress - SOFT_SHARE) / (1 - SOFT_SHARE))
        return prices._replace(
            rate=factor * ((search.depot_legs + fixed) / search.usual + search.spacing), far=0.0
        )
