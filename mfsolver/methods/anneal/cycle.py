"""What the cycles of both annealers do in a step."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from mfsolver.kernels.packed import PackedRoutes
from mfsolver.methods.anneal.parts import DealtPart, deal_out
from mfsolver.methods.anneal.schedule import Phase, Regime
from mfsolver.model.arrays import Ints
from mfsolver.model.routes import Routes

Gather: TypeAlias = Callable[[Sequence[Callable[[], PackedRoutes]]], list[PackedRoutes]]
PartKernel: TypeAlias = Callable[[DealtPart], PackedRoutes]

# Drawing noise for each move would cost more than the move. So each pass reads a random stretch of
# this many draws, which take 32 kB and stay in the processor's cache.
_NOISE_SIZE = 8192


class Cycle(ABC):
    """Routes that are being annealed. Until :meth:`finish`, they may break their limits."""

    def __init__(self, regime: Regime, start: Routes, jobs_per_route: float, seed: int) -> None:
        self._regime = regime
        self._routes = PackedRoutes.joined([PackedRoutes.of(start)])  # None of them is empty.
        self._jobs_per_route = jobs_per_route
        self._rng = np.random.default_rng(seed)
        self._noise = self._rng.exponential(size=_NOISE_SIZE).astype(np.float32)
        self._rounds_done = 0

    @property
    def _num_routes(self) -> int:
        return len(self._routes.sizes)

    def advance(self, progress: float, num_rounds: int, num_parts: int, gather: Gather) -> None:
        """One step: deals the routes and a few idle vehicles out, and anneals each part."""
        phase = self._regime.phase(progress, self._jobs_per_route)
        self._prepare(phase)
        routes = self._routes.with_idle(self._idle_rows(phase))
        parts = deal_out(routes, self._allowed_merges(phase), num_parts, self._rng)
        kernel = self._kernel(phase, num_rounds, len(routes.sizes))
        annealed = gather([partial(kernel, part) for part in parts])
        self._routes = PackedRoutes.joined(annealed)
        self._rounds_done += num_rounds

    @abstractmethod
    def finish(self) -> Routes:
        """The routes, with any breach of a limit mended."""

    def _prepare(self, phase: Phase) -> None:  # noqa: B027
        """May change the routes before they are dealt out."""

    @abstractmethod
    def _idle_rows(self, phase: Phase) -> Ints:
        """The fleet's row of each idle vehicle that may take over jobs in this step."""

    @abstractmethod
    def _allowed_merges(self, phase: Phase) -> int:
        """How many routes may be emptied. While limits are soft, nothing else stops merging."""

    @abstractmethod
    def _kernel(self, phase: Phase, num_rounds: int, num_vehicles: int) -> PartKernel:
        """The kernel, with all of its arguments but the part. ``num_vehicles`` are dealt out."""
