"""Simulated annealing of the empty links: spends a run's time or effort on cycles, on all cores.

A large instance is split into parts that are annealed side by side. A small one has too few routes
for that, so whole cycles run side by side instead. Two short cycles come first. They give an early
plan, and show which regime suits the instance.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import numpy as np

from mfsolver import clock
from mfsolver.kernels.space import Space
from mfsolver.model import Instance
from mfsolver.reductions import RouteLimits, Routes
from mfsolver.run import Run
from mfsolver.search.cycle import FIRM, LOOSE, PASSES_PER_ROUND, SOFT_SHARE, Cycle, Regime
from mfsolver.search.landscape import Landscape

T = TypeVar("T")

# Work is counted in passes. Each tries one swap for every link.
_DEFAULT_PASSES, _DEFAULT_SWAPS = 20_000, 1e8  # Both are spent, so small instances get more passes.
_SATURATION = 500_000  # Past this, a fresh cycle gains more than a longer one.
_PROBE_SHARE, _LEAST_PROBE = 0.07, 700
_SWAPS_PER_STEP = 600_000  # About 2 ms a part, which hides Python's share.
_SECONDS_PER_SWAP = 4e-9  # Rough. It only chooses the number of cycles within a time limit.
_WIND_DOWN = 0.3  # Seconds to make the routes feasible when the run is stopped.


def anneal(instance: Instance, start: Routes, run: Run) -> None:
    """Searches from ``start``, and offers the run the result of each cycle."""
    with ThreadPoolExecutor(max(run.threads - 1, 1)) as pool:
        _Annealer(instance, start, run, pool).search()


class _Annealer:
    def __init__(self, instance: Instance, start: Routes, run: Run, pool: ThreadPoolExecutor):
        self.instance, self.run, self.pool = instance, run, pool
        self.space, self.limits = Space.of(instance), RouteLimits.of(instance)
        self.best, self.best_length = start, self.space.empty_distance(start)
        size = instance.num_jobs
        mean_link = self.best_length / (size + len(start.offsets) - 1)
        stop = run.stop_after(0.1)
        self.landscape = Landscape.of(self.space, self.limits.max_jobs, mean_link, run.rng, stop)

        # Without a time limit the split must not depend on the machine, or the plan would.
        lanes = run.threads if run.is_timed else 2
        self.num_parts = (
            min(lanes * (1 + size // 250_000), size // 1500, self.limits.min_routes // 30) or 1
        )
        self.width = lanes if self.num_parts == 1 else 1  # Cycles that run at once.
        self.started, self.seconds = clock.now(), run.remaining
        if run.is_timed:
            self.passes = (
                self.seconds * min(self.num_parts, lanes) / (_SECONDS_PER_SWAP * (size + 50))
            )
        else:
            self.passes = run.effort * min(_DEFAULT_PASSES + _DEFAULT_SWAPS / size, 2000 * size)
        self.saturation = min(_SATURATION, 1000 * size) / max(self.passes, 1)  # As a share.
        self.charged = 0.0

    def search(self) -> None:
        lengths = {LOOSE: 0.0, FIRM: math.inf}
        probe = min(_PROBE_SHARE, self.saturation)
        if probe * self.passes >= _LEAST_PROBE:
            lengths = dict(zip(lengths, self.wave(list(lengths), probe), strict=True))
        better, worse = sorted(lengths, key=lengths.__getitem__)
        done = 0
        while (left := 1 - self.spent()) > 1e-9 and not self.run.should_stop():
            regimes = [worse if (done + lane) % 4 == 3 else better for lane in range(self.width)]
            self.wave(regimes, left / math.ceil(left / self.saturation))
            done += self.width

    def spent(self) -> float:
        """The share of the time, or else of the work, that is used."""
        if self.run.is_timed:
            return (clock.now() - self.started) / max(self.seconds, 1e-9)
        return self.charged

    def wave(self, regimes: list[Regime], share: float) -> list[float]:
        """Runs one cycle per regime from the best routes, and returns their empty distances."""
        seeds = self.run.rng.integers(2**62, size=len(regimes)).tolist()
        tasks = [partial(self.cycle, *pair, share) for pair in zip(regimes, seeds, strict=True)]
        results = self.gather(tasks) if self.width > 1 else [task() for task in tasks]
        self.charged += share * len(regimes) / self.width
        lengths = [self.space.empty_distance(routes) for routes in results]
        if min(lengths) < self.best_length:
            self.best, self.best_length = results[int(np.argmin(lengths))], min(lengths)
            self.run.offer(self.best.solution(self.instance))
        return lengths

    def cycle(self, regime: Regime, seed: int, share: float) -> Routes:
        run, passes = self.run, share * self.passes
        cycle = Cycle(self.space, self.limits, self.landscape, regime, self.best, seed)
        passes_per_step = min(_SWAPS_PER_STEP * self.num_parts / self.space.num_jobs, passes / 60)
        num_rounds = max(int(passes_per_step / PASSES_PER_ROUND), 1)
        step = partial(
            cycle.step, num_rounds=num_rounds, num_parts=self.num_parts, gather=self.gather
        )
        first, started, progress = self.spent(), clock.now(), 0.0
        while progress < 1 and not run.should_stop(first + share * progress):
            step(progress)
            if run.is_timed:
                progress = (clock.now() - started) / (share * self.seconds)
            else:
                progress += num_rounds * PASSES_PER_ROUND / passes
        started = clock.now()
        while run.stopped and (late := (clock.now() - started) / _WIND_DOWN) < 1:
            first = min(progress, SOFT_SHARE / 2)
            step(first + (1 - first) * late)
        return cycle.finish()

    def gather(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        """Runs the tasks on the run's threads. This one takes its share: it reports progress."""
        mine = tasks[: math.ceil(len(tasks) / self.run.threads)]
        others = [self.pool.submit(task) for task in tasks[len(mine) :]]
        return [task() for task in mine] + [future.result() for future in others]
