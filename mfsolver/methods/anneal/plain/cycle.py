"""One annealing cycle of a plain instance, on the kernel that runs in SIMD lanes."""

from functools import partial

import numpy as np

from mfsolver.kernels.space import Space
from mfsolver.methods.anneal.landscape import Landscape
from mfsolver.methods.anneal.plain.repair import repair
from mfsolver.methods.anneal.plain.rounds import anneal_routes
from mfsolver.methods.anneal.schedule import (
    PASSES_PER_ROUND,
    PENALTY,
    SOFT_SHARE,
    Gather,
    Regime,
    ramp,
)
from mfsolver.model.arrays import Floats, offsets_of
from mfsolver.model.route_limits import RouteLimits
from mfsolver.model.routes import Routes
from mfsolver.runtime.run import Run


class PlainSearch:
    """What the annealer needs where only ``max_jobs`` and the fleet's size limit the links."""

    seconds_per_swap = 4e-9

    def __init__(self, run: Run, start: Routes) -> None:
        self.start, self._space = start, Space.of(run.instance)
        self._limits = limits = RouteLimits.of(run.instance)
        self.num_routes = limits.min_routes
        mean_link = self._space.mean_link(start)
        stop = run.stop_after(0.1)
        self._landscape = Landscape.of(self._space, limits.max_jobs, mean_link, run.rng, stop)

    def cycle(self, regime: Regime, start: Routes, seed: int) -> "Cycle":
        return Cycle(self._space, self._limits, self._landscape, regime, start, seed)

    def score(self, routes: Routes) -> tuple[float, ...]:
        return (self._space.empty_distance(routes),)


class Cycle:
    """Routes that are being annealed. Until :meth:`finish`, they may be too long."""

    def __init__(
        self,
        space: Space,
        limits: RouteLimits,
        landscape: Landscape,
        regime: Regime,
        start: Routes,
        seed: int,
    ) -> None:
        self._space, self._limits, self._landscape, self._regime = space, limits, landscape, regime
        self._jobs, self._sizes = start.jobs.astype(np.int32), np.diff(start.offsets)
        self._rng = np.random.default_rng(seed)
        self._noise = self._rng.exponential(size=8192).astype(np.float32)
        threshold = regime.far_worth * landscape.median_worth
        self._far_worths = np.maximum(landscape.worths - threshold, 0)
        self._rounds = 0

    def step(self, progress: float, num_rounds: int, num_parts: int, gather: Gather) -> None:
        """Deals the routes out to parts at random, and anneals each part on its own."""
        limits, landscape = self._limits, self._landscape
        sizes = self._sizes[self._sizes > 0]
        merges = len(sizes) - limits.min_routes
        if progress >= SOFT_SHARE:
            unused = min(2 + len(sizes) // 50, limits.max_routes - len(sizes))
            sizes, merges = np.append(sizes, np.zeros(unused, np.int64)), len(self._jobs)
        worths, prices = self._prices(progress)
        tables = (self._space.geometry, landscape.ends, landscape.curves, worths, self._noise)
        # The fewer the routes, the more often nearby links belong to the same one.
        passes = (
            PASSES_PER_ROUND * (len(sizes) > 1),
            max(PASSES_PER_ROUND // limits.min_routes, 1),
        )
        starts, order = offsets_of(sizes), self._rng.permutation(len(sizes))
        tasks = []
        for part, seed in enumerate(self._rng.integers(2**62, size=num_parts).tolist()):
            mine, allowance = order[part::num_parts], (merges + part) // num_parts
            counts = (limits.max_jobs, allowance, *passes, self._rounds, num_rounds, seed)
            plan = (self._jobs, starts[mine], sizes[mine])
            tasks.append(partial(anneal_routes, *tables, *plan, prices, counts))
        self._jobs, self._sizes = map(np.concatenate, zip(*gather(tasks), strict=True))
        self._rounds += num_rounds

    def finish(self) -> Routes:
        return repair(Routes(self._jobs.astype(np.int64), offsets_of(self._sizes)), self._limits)

    def _prices(self, progress: float) -> tuple[Floats, tuple[float, float, float, float]]:
        """The jobs' worths, then temperature, stiffness, penalty and the scale of the worths."""
        landscape, max_jobs = self._landscape, self._limits.max_jobs
        temperature = self._regime.heat(progress)
        if progress < SOFT_SHARE:
            stiffness = self._regime.spring(progress, max_jobs)
            return self._far_worths, (temperature, stiffness * landscape.spacing, 0.0, 1 / max_jobs)
        factor = ramp(*PENALTY, (progress - SOFT_SHARE) / (1 - SOFT_SHARE))
        penalty = factor * (landscape.median_worth + landscape.spacing)
        return landscape.worths, (temperature, 0.0, penalty, factor / max_jobs)
