"""Spends a run's time or effort on cycles of annealing, on all cores.

A large instance is split into parts that are annealed side by side. A small one has too few routes
for that, so whole cycles run side by side instead. Two short cycles come first. These *probes* give
an early plan, and show which regime suits the instance.

The budget's steps are *passes*, each of which tries one swap for every link.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Protocol, TypeAlias, TypeVar

from mfsolver.methods.anneal.cycle import Cycle
from mfsolver.methods.anneal.parts import kernel_seeds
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
from mfsolver.runtime.budget import Budget
from mfsolver.runtime.run import Run

T = TypeVar("T")
Score: TypeAlias = tuple[float, ...]

# What an effort of 1 buys of the plain kernel. A slower kernel gets as much time, in fewer passes.
# `benchmarks.peers --only scale` gives the seconds and the gaps that come of it.
_DEFAULT_PASSES = 20_000
_DEFAULT_SWAPS = 1e8  # These are spent too, so that small instances get more passes,
_MOST_PASSES_PER_JOB = 2000  # but tiny ones no more than they can use.
PLAIN_SECONDS_PER_SWAP = 4e-9
_PASS_OVERHEAD = 50  # A pass takes about as long as if there were this many more jobs.

# Cycles and their regimes were tuned with the schedules, on the tables of `benchmarks.trips` and
# the re-planning case of `benchmarks.fleets`.
_SATURATION = 500_000  # Passes. Past this, a fresh cycle gains more than a longer one.
_SATURATION_PER_JOB = 1000  # Small instances get there sooner.
_MELTING_PASSES = 100_000  # With fewer, melting the user's plan loses more than it can regain.
_PROBE_SHARE = 0.07  # Of the budget, for each probe.
_LEAST_PROBE = 700  # Passes. A shorter probe says nothing about its regime.
_TINY = 40  # Up to so many jobs, the hot regime takes a turn too.

# Rules of thumb.
_LEAST_JOBS_PER_PART, _LEAST_ROUTES_PER_PART = 1500, 30  # A link finds partners only in its part.
_SWAPS_PER_STEP = 600_000  # About 2 ms a part, which hides Python's share.
_LEAST_STEPS = 60  # Of a cycle. The temperature falls only between steps.
_WIND_DOWN = 0.3  # Seconds to make the routes feasible when the run is stopped.

_NOTHING_LEFT = 1e-9  # Of the budget. The cycles' shares add up to 1 only to within rounding.


class Annealer(Protocol):
    """An instance, made ready for one of the kernels.

    Attributes
    ----------
    start
        Feasible routes to begin with.
    num_routes
        About how many routes a plan has.
    seconds_per_swap
        Roughly. It sets how many passes an effort buys, and how many cycles fit a time limit.
    """

    start: Routes
    num_routes: int
    seconds_per_swap: float

    def cycle(self, regime: Regime, start: Routes, seed: int) -> Cycle: ...

    def score(self, routes: Routes) -> Score:
        """Lower is better."""


def run_cycles(annealer: Annealer, run: Run) -> None:
    """Searches from ``annealer.start``, and offers the run each cycle's result that is better."""
    with ThreadPoolExecutor(max(run.threads - 1, 1)) as pool:
        _CycleRunner(annealer, run, pool).spend_budget()


class _CycleRunner:
    def __init__(self, annealer: Annealer, run: Run, pool: ThreadPoolExecutor) -> None:
        self._annealer, self._run, self._pool = annealer, run, pool
        self._best = annealer.start
        self._best_score = annealer.score(annealer.start)
        self._num_jobs = num_jobs = run.instance.num_jobs

        most_parts = min(
            num_jobs // _LEAST_JOBS_PER_PART, annealer.num_routes // _LEAST_ROUTES_PER_PART
        )
        self._num_parts = max(min(run.lanes, most_parts), 1)
        self._cycles_at_once = run.lanes if self._num_parts == 1 else 1

        passes = min(_DEFAULT_PASSES + _DEFAULT_SWAPS / num_jobs, _MOST_PASSES_PER_JOB * num_jobs)
        passes *= PLAIN_SECONDS_PER_SWAP / annealer.seconds_per_swap
        seconds_per_pass = annealer.seconds_per_swap * (num_jobs + _PASS_OVERHEAD) / self._num_parts
        self._budget = run.budget(passes, seconds_per_step=seconds_per_pass)
        saturation = min(_SATURATION, _SATURATION_PER_JOB * num_jobs)
        self._longest_share = saturation / max(self._budget.steps, 1)  # For one cycle.

    def spend_budget(self) -> None:
        """Probes two regimes, and divides the rest evenly among as few cycles as can use it."""
        regimes = self._in_turn(*self._ranked_regimes())
        while True:
            left = 1 - self._budget.used
            if left <= _NOTHING_LEFT or self._run.should_stop():
                return
            num_waves = math.ceil(left / self._longest_share)
            self._wave(list(itertools.islice(regimes, self._cycles_at_once)), left / num_waves)

    def _ranked_regimes(self) -> list[Regime]:
        """Two regimes, the better one first: by their probes, if the budget allows for those."""
        is_mending = self._run.has_initial and self._budget.steps < _MELTING_PASSES
        regimes = [COOL, LOOSE] if is_mending else [LOOSE, FIRM]
        share = min(_PROBE_SHARE, self._longest_share)
        if share * self._budget.steps < _LEAST_PROBE:
            return regimes
        scores = dict(zip(regimes, self._wave(regimes, share), strict=True))
        return sorted(regimes, key=lambda regime: scores[regime])

    def _in_turn(self, better: Regime, worse: Regime) -> Iterator[Regime]:
        """The regimes of the cycles to come. A probe can mislead, so the worse one gets a turn."""
        second = HOT if self._num_jobs <= _TINY else better
        return itertools.cycle([better, second, better, worse])

    def _wave(self, regimes: list[Regime], share: float) -> list[Score]:
        """Runs one cycle per regime from the best routes, each on ``share`` of the budget."""
        seeds = kernel_seeds(self._run.rng, len(regimes))
        cycles = [
            partial(self._run_cycle, regime, seed, share)
            for regime, seed in zip(regimes, seeds, strict=True)
        ]
        results = self._gather(cycles) if self._cycles_at_once > 1 else [one() for one in cycles]
        self._budget.spend(share * self._budget.steps * len(regimes) / self._cycles_at_once)

        scores = [self._annealer.score(routes) for routes in results]
        if min(scores) < self._best_score:
            self._best_score = min(scores)
            self._best = results[scores.index(self._best_score)]
            self._run.offer(self._best.solution(self._run.instance))
        return scores

    def _run_cycle(self, regime: Regime, seed: int, share: float) -> Routes:
        cycle = self._annealer.cycle(regime, self._best, seed)
        used_before = self._budget.used
        budget = self._budget.part(share)
        passes_per_step = min(
            _SWAPS_PER_STEP * self._num_parts / self._num_jobs, budget.steps / _LEAST_STEPS
        )
        num_rounds = max(int(passes_per_step / PASSES_PER_ROUND), 1)
        advance = partial(
            cycle.advance, num_rounds=num_rounds, num_parts=self._num_parts, gather=self._gather
        )
        progress = 0.0
        while progress < 1 and not self._run.should_stop(used_before + share * progress):
            advance(progress)
            budget.spend(num_rounds * PASSES_PER_ROUND)
            progress = budget.used
        if self._run.stopped:
            _wind_down(advance, progress)
        return cycle.finish()

    def _gather(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        """Runs the tasks on the run's threads. This one takes its share: it reports progress."""
        if self._run.threads == 1:
            return [task() for task in tasks]
        futures = {index: self._pool.submit(tasks[index]) for index in range(1, len(tasks))}
        results = {0: tasks[0]()}
        for index in reversed(futures):
            if futures[index].cancel():  # No other thread has begun it.
                results[index] = tasks[index]()
        return [
            results[index] if index in results else futures[index].result()
            for index in range(len(tasks))
        ]


def _wind_down(advance: Callable[[float], None], progress: float) -> None:
    """Hurries through the rest of a cycle, from no later than the middle of its soft phase."""
    first = min(progress, SOFT_SHARE / 2)
    budget = Budget(_WIND_DOWN, math.inf)
    while (used := budget.used) < 1:
        advance(first + (1 - first) * used)
