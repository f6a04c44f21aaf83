"""Simulated annealing of the empty links, on all cores.

A hard limit on route length freezes the search: only one tail swap in ``max_jobs`` respects it.
So a *cycle* has two phases. In the soft one, the number of routes is held and a weak spring pulls
their lengths to ``max_jobs``, stiffening as the temperature falls. In the hard one, routes may
split and merge, and a growing penalty drives out the last excess.
"""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from mfsolver import clock
from mfsolver.kernels.space import Space
from mfsolver.model import Instance
from mfsolver.model.arrays import Ints, offsets_of
from mfsolver.reductions import RouteLimits, Routes
from mfsolver.run import Run
from mfsolver.search.landscape import Landscape
from mfsolver.search.repair import repair
from mfsolver.search.rounds import anneal_routes

# Schedules run geometrically from the first value to the second.
TEMPERATURE = (0.2, 0.03)  # Times the local spacing.
STIFFNESS = (0.01, 0.4)  # Times the median spacing.
PENALTY = (1.0, 60.0)  # Times the worth of a place in a route.
SOFT_SHARE, QUENCH_SHARE = 0.8, 0.03
FAR_WORTH, FAR_PENALTY = 2.0, 4.0  # Keeps vehicles in districts worth this many times the median.

PASSES_PER_ROUND = 32
DEFAULT_PASSES = 20_000
SATURATION = 400_000  # Passes. Past this, a fresh cycle gains more than a longer one.
PAIRS_PER_CALL = 500_000  # About a millisecond, which is long enough to hide Python's overhead.


def anneal(instance: Instance, start: Routes, run: Run) -> None:
    """Searches from ``start`` until the run's time or effort is spent, offering it each result."""
    space, limits = Space.of(instance), RouteLimits.of(instance)
    mean_link = space.empty_distance(start) / (space.num_jobs + len(start.offsets) - 1)
    landscape = Landscape.of(space, limits.max_jobs, mean_link, run.rng, run.stop_after(0.1))
    with ThreadPoolExecutor(run.threads) as pool:
        annealer = _Annealer(space, limits, landscape, start, run, pool)
        while annealer.spent() < 1 and not run.should_stop():
            run.offer(annealer.cycle().solution(instance))


class _Annealer:
    def __init__(
        self,
        space: Space,
        limits: RouteLimits,
        landscape: Landscape,
        start: Routes,
        run: Run,
        pool: ThreadPoolExecutor,
    ) -> None:
        self.space, self.limits, self.landscape = space, limits, landscape
        self.run, self.pool = run, pool
        self.jobs, self.sizes = start.jobs.astype(np.int32), np.diff(start.offsets)
        self.noise = run.rng.exponential(size=8192).astype(np.float32)
        self.median_worth = float(np.median(landscape.worths))
        self.far_worths = np.maximum(landscape.worths - FAR_WORTH * self.median_worth, 0)
        size = space.num_jobs
        self.num_parts = PARTS or (1 if min(size / 1500, limits.min_routes / 40) < 1 else 2)
        self.num_rounds = min(max(PAIRS_PER_CALL * self.num_parts // (size * PASSES_PER_ROUND), 1), 32)
        self.budget = run.effort * min(DEFAULT_PASSES + 1.5e8 / size, 3000 * size)
        self.started, self.seconds = clock.now(), run.remaining
        self.passes = self.rounds = self.cycles = 0

    def spent(self) -> float:
        """The share of the time, or else of the work, that is used."""
        if self.run.is_timed:
            return (clock.now() - self.started) / max(self.seconds, 1e-9)
        return self.passes / self.budget

    def cycle(self) -> Routes:
        first = self.spent()
        while (progress := (self.spent() - first) / (1 - first)) < 1 and not self.run.should_stop(self.spent()):
            self.step(progress)
        self.cycles += 1
        return repair(Routes(self.jobs.astype(np.int64), offsets_of(self.sizes)), self.limits)

    def step(self, progress: float) -> None:
        """Deals the routes out to the parts at random, and anneals each part on its own."""
        limits, landscape, rng = self.limits, self.landscape, self.run.rng
        temperature = _ramp(TEMPERATURE, progress) * min((1 - progress) / QUENCH_SHARE, 1)
        sizes = self.sizes[self.sizes > 0]
        if progress < SOFT_SHARE:
            first, last = STIFFNESS
            stiffness = _ramp((first * min(15 / limits.max_jobs, 1) ** KE, last), progress / SOFT_SHARE)
            prices = (temperature, stiffness * landscape.spacing, 0.0, FAR_PENALTY / limits.max_jobs)
            worths, merges = self.far_worths, len(sizes) - limits.min_routes
        else:
            factor = _ramp(PENALTY, (progress - SOFT_SHARE) / (1 - SOFT_SHARE))
            penalty = factor * (self.median_worth + landscape.spacing)
            prices = (temperature, 0.0, penalty, factor / limits.max_jobs)
            worths, merges = landscape.worths, len(self.jobs)
            spare = min(2 + len(sizes) // 50, limits.max_routes - len(sizes))
            sizes = np.append(sizes, np.zeros(spare, np.int64))
        starts, order = offsets_of(sizes), rng.permutation(len(sizes))
        seeds = rng.integers(2**62, size=self.num_parts).tolist()
        reorders = max(1, PASSES_PER_ROUND // limits.min_routes)
        swaps = PASSES_PER_ROUND if len(sizes) > 1 else 0

        def anneal_part(part: int) -> tuple[Ints, Ints]:
            mine = order[part :: self.num_parts]
            share = (merges + part) // self.num_parts
            counts = (limits.max_jobs, share, swaps, reorders, self.rounds, self.num_rounds, seeds[part])
            tables = (landscape.ends, landscape.curves, worths, self.noise)
            plan = (self.jobs, starts[mine], sizes[mine])
            return anneal_routes(self.space.geometry, *tables, *plan, prices, counts)

        others = [self.pool.submit(anneal_part, part) for part in range(1, self.num_parts)]
        results = [anneal_part(0), *(other.result() for other in others)]
        self.jobs, self.sizes = (np.concatenate(column) for column in zip(*results, strict=True))
        self.rounds += self.num_rounds
        self.passes += self.num_rounds * PASSES_PER_ROUND


PARTS=0
KE=2
def _ramp(ends: tuple[float, float], progress: float) -> float:
    return ends[0] * math.pow(ends[1] / ends[0], progress)
