"""One annealing cycle, from hot to cold.

A hard limit on route length freezes the search: only one tail swap in ``max_jobs`` respects it.
So a cycle has two phases. In the *soft* one, no route is added, and a weak spring pulls all lengths
to ``max_jobs``, stiffening as the temperature falls. In the *hard* one, routes may split and merge,
and a growing penalty drives out the last excess.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from mfsolver.kernels.space import Space
from mfsolver.model.arrays import Floats, Ints, offsets_of
from mfsolver.reductions import RouteLimits, Routes
from mfsolver.search.landscape import Landscape
from mfsolver.search.repair import repair
from mfsolver.search.rounds import anneal_routes

Gather: TypeAlias = Callable[[Sequence[Callable[[], tuple[Ints, Ints]]]], list[tuple[Ints, Ints]]]

PASSES_PER_ROUND = 32
SOFT_SHARE = 0.8
_QUENCH_SHARE = 0.03  # The temperature goes to zero over this last part.
_PENALTY = (1.0, 60.0)  # Per excess job, times the worth of a place in its route.


@dataclass(frozen=True)
class Regime:
    """A schedule. Each pair runs geometrically from its first value to its second.

    Attributes
    ----------
    temperature
        Times the local spacing.
    stiffness
        Times the median spacing, for routes of 15 jobs.
    far_worth
        Jobs worth more than this many times the median resist overfull routes even in the soft
        phase. Otherwise far districts would give up their vehicles, and never get them back.
    """

    temperature: tuple[float, float]
    stiffness: tuple[float, float]
    far_worth: float


LOOSE = Regime((0.18, 0.02), (0.01, 0.4), 1.7)
"""Best where loaded trips carry vehicles all over the map."""

FIRM = Regime((0.6, 0.03), (0.1, 0.6), 1.2)
"""Best where trips are short, so that a route keeps to its own area."""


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
        temperature = _ramp(*self._regime.temperature, progress)
        temperature *= min((1 - progress) / _QUENCH_SHARE, 1)
        if progress < SOFT_SHARE:
            first, last = self._regime.stiffness
            stiffness = _ramp(first * (15 / max_jobs) ** 2, last, progress / SOFT_SHARE)
            return self._far_worths, (temperature, stiffness * landscape.spacing, 0.0, 1 / max_jobs)
        factor = _ramp(*_PENALTY, (progress - SOFT_SHARE) / (1 - SOFT_SHARE))
        penalty = factor * (landscape.median_worth + landscape.spacing)
        return landscape.worths, (temperature, 0.0, penalty, factor / max_jobs)


def _ramp(first: float, last: float, progress: float) -> float:
    return first * (last / first) ** progress
