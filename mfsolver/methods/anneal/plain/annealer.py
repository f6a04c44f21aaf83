"""The plain annealer's scales, and what its kernel is given in each phase of a cycle."""

from functools import partial

import numpy as np

from mfsolver.kernels.space import Space
from mfsolver.methods.anneal.cycle import Cycle, PartKernel
from mfsolver.methods.anneal.driver import PLAIN_SECONDS_PER_SWAP, Score
from mfsolver.methods.anneal.landscape import Landscape
from mfsolver.methods.anneal.parts import idle_wanted
from mfsolver.methods.anneal.plain.repair import cut_to_limits
from mfsolver.methods.anneal.plain.rounds import PlainStep, anneal_plain_part
from mfsolver.methods.anneal.schedule import PASSES_PER_ROUND, Phase, Regime
from mfsolver.model.arrays import Ints
from mfsolver.model.route_limits import RouteLimits
from mfsolver.model.routes import Routes
from mfsolver.runtime.run import Run


class PlainAnnealer:
    """The :class:`Annealer` where only ``max_jobs`` and the fleet's size limit the links."""

    seconds_per_swap = PLAIN_SECONDS_PER_SWAP

    def __init__(self, run: Run, start: Routes) -> None:
        self.start = start
        self.space = Space.of(run.instance)
        self.limits = RouteLimits.of(run.instance)
        self.num_routes = self.limits.min_routes
        mean_link = self.space.mean_link(start)
        self.landscape = Landscape.of(self.space, self.limits.max_jobs, mean_link, run)

    def cycle(self, regime: Regime, start: Routes, seed: int) -> Cycle:
        return _PlainCycle(self, regime, start, seed)

    def score(self, routes: Routes) -> Score:
        return (self.space.empty_distance(routes),)


class _PlainCycle(Cycle):
    def __init__(self, annealer: PlainAnnealer, regime: Regime, start: Routes, seed: int) -> None:
        super().__init__(regime, start, annealer.limits.max_jobs, seed)
        self._geometry = annealer.space.geometry
        self._limits = annealer.limits
        self._landscape = landscape = annealer.landscape
        threshold = regime.far_worth * landscape.median_worth
        self._far_worths = np.maximum(landscape.worths - threshold, 0)

    def finish(self) -> Routes:
        return cut_to_limits(self._routes.unpacked(), self._limits)

    def _idle_rows(self, phase: Phase) -> Ints:
        if phase.is_soft:
            return np.empty(0, np.int64)
        num_free = self._limits.max_routes - self._num_routes
        return np.zeros(min(idle_wanted(self._num_routes), num_free), np.int64)

    def _allowed_merges(self, phase: Phase) -> int:
        if phase.is_soft:
            return self._num_routes - self._limits.min_routes
        return len(self._routes.jobs)

    def _kernel(self, phase: Phase, num_rounds: int, num_vehicles: int) -> PartKernel:
        landscape, max_jobs = self._landscape, self._limits.max_jobs
        if phase.is_soft:
            worths, worth_scale = self._far_worths, 1 / max_jobs
        else:
            worths, worth_scale = landscape.worths, phase.penalty / max_jobs
        step = PlainStep(
            temperature=phase.temperature,
            stiffness=phase.stiffness * landscape.spacing,
            penalty=phase.penalty * (landscape.median_worth + landscape.spacing),
            worth_scale=worth_scale,
            max_jobs=max_jobs,
            first_round=self._rounds_done,
            num_rounds=num_rounds,
            swap_passes=PASSES_PER_ROUND if num_vehicles > 1 else 0,
            # The fewer the routes, the more often nearby links belong to the same one.
            reorder_passes=max(PASSES_PER_ROUND // self._limits.min_routes, 1),
        )
        ends, curves = landscape.ends, landscape.curves
        return partial(anneal_plain_part, self._geometry, ends, curves, worths, self._noise, step)
