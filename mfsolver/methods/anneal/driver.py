"""Simulated annealing of the empty links: spends a run's time or effort on cycles, on all cores.

A large instance is split into parts that are annealed side by side. A small one has too few routes
for that, so whole cycles run side by side instead. Two short cycles come first. They give an early
plan, and show which regime suits the instance.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Protocol, TypeVar

from mfsolver.methods.anneal.schedule import (
    COOL,
    FIRM,
    HOT,
    LOOSE,
    PASSES_PER_ROUND,
    SOFT_SHARE,
    Regime,
)
from mfsolver.model.routes import Routes
from mfsolver.runtime import clock
from mfsolver.runtime.run import Run

T = TypeVar("T")

# Work is counted in passes. Each tries one swap for every link.
_DEFAULT_PASSES, _DEFAULT_SWAPS = 20_000, 1e8  # Both are spent, so small instances get more passes.
_SATURATION = 500_000  # Past this, a fresh cycle gains more than a longer one.
_PROBE_SHARE, _LEAST_PROBE = 0.07, 700
_SWAPS_PER_STEP = 600_000  # About 2 ms a part, which hides Python's share.
_TINY = 40  # Jobs.
_WIND_DOWN = 0.3  # Seconds to make the routes feasible when the run is stopped.


class Links(Protocol):
    """A kind of instance, with its kernel. A cycle has ``step`` and ``finish``."""

    start: Routes
    num_routes: int
    seconds_per_swap: float  # Rough. It only chooses the number of cycles within a time limit.

    def cycle(self, regime: Regime, start: Routes, seed: int) -> Any: ...

    def score(self, routes: Routes) -> tuple[float, ...]:
        """Lower is better."""


def anneal(links: Links, run: Run) -> None:
    """Searches from ``links.start``, and offers the run the result of each cycle."""
    with ThreadPoolExecutor(max(run.threads - 1, 1)) as pool:
        _Annealer(links, run, pool).search()


class _Annealer:
    def __init__(self, links: Links, run: Run, pool: ThreadPoolExecutor):
        self.links, self.run, self.pool = links, run, pool
        self.best, self.best_score = links.start, links.score(links.start)
        self.size = size = run.instance.num_jobs

        # Without a time limit the split must not depend on the machine, or the plan would.
        lanes = run.threads if run.is_timed else 2
        self.num_parts = min(lanes, size // 1500, links.num_routes // 30) or 1
        self.width = lanes if self.num_parts == 1 else 1  # Cycles that run at once.
        self.started, self.seconds = clock.now(), run.remaining
        if run.is_timed:
            self.passes = (
                self.seconds * min(self.num_parts, lanes) / (links.seconds_per_swap * (size + 50))
            )
        else:
            self.passes = run.effort * min(_DEFAULT_PASSES + _DEFAULT_SWAPS / size, 2000 * size)
            self.passes *= 4e-9 / links.seconds_per_swap
        self.saturation = min(_SATURATION, 1000 * size) / max(self.passes, 1)  # As a share.
        self.charged = 0.0

    def search(self) -> None:
        # With few passes, melting the user's plan would lose more than it could regain.
        is_mending = self.run.has_initial and self.passes < _SATURATION / 5
        scores: dict[Regime, Any] = {COOL: 0, LOOSE: 1} if is_mending else {LOOSE: 0, FIRM: 1}
        probe = min(_PROBE_SHARE, self.saturation)
        if probe * self.passes >= _LEAST_PROBE:
            scores = dict(zip(scores, self.wave(list(scores), probe), strict=True))
        better, worse = sorted(scores, key=scores.__getitem__)
        done = 0
        while (left := 1 - self.spent()) > 1e-9 and not self.run.should_stop():
            turns = (better, HOT if self.size <= _TINY else better, better, worse)
            regimes = [turns[(done + lane) % 4] for lane in range(self.width)]
            self.wave(regimes, left / math.ceil(left / self.saturation))
            done += self.width

    def spent(self) -> float:
        """The share of the time, or else of the work, that is used."""
        if self.run.is_timed:
            return (clock.now() - self.started) / max(self.seconds, 1e-9)
        return self.charged

    def wave(self, regimes: list[Regime], share: float) -> list[tuple[float, ...]]:
        """Runs one cycle per regime from the best routes, and returns their scores."""
        seeds = self.run.rng.integers(2**62, size=len(regimes)).tolist()
        tasks = [partial(self.cycle, *pair, share) for pair in zip(regimes, seeds, strict=True)]
        results = self.gather(tasks) if self.width > 1 else [task() for task in tasks]
        self.charged += share * len(regimes) / self.width
        scores = list(map(self.links.score, results))
        if min(scores) < self.best_score:
            self.best, self.best_score = results[scores.index(min(scores))], min(scores)
            self.run.offer(self.best.solution(self.run.instance))
        return scores

    def cycle(self, regime: Regime, seed: int, share: float) -> Routes:
        run, passes = self.run, share * self.passes
        cycle = self.links.cycle(regime, self.best, seed)
        passes_per_step = min(_SWAPS_PER_STEP * self.num_parts / self.size, passes / 60)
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
        futures = [self.pool.submit(task) for task in tasks[1:]] if self.run.threads > 1 else []
        results = {0: tasks[0]()}
        for index in reversed(range(1, len(tasks))):
            if not futures or futures[index - 1].cancel():
                results[index] = tasks[index]()
        return [results[i] if i in results else futures[i - 1].result() for i in range(len(tasks))]
