"""How an annealing cycle runs from hot to cold.

A hard limit on route length freezes the search: only one tail swap in ``max_jobs`` respects it.
So a cycle has two phases. In the *soft* one, a weak spring pulls the routes to their limit,
stiffening as the temperature falls. In the *hard* one, routes may split and merge freely, and a
growing penalty drives out the last excess.

A link accepts a move whose change in price is below its temperature times a *noise*, which is
exponentially distributed. That is Metropolis' rule.

The phases and the regimes were tuned on the tables of ``benchmarks.trips`` and the re-planning case
of ``benchmarks.fleets``.
"""

from dataclasses import dataclass
from typing import NamedTuple

PASSES_PER_ROUND = 32  # Enough to pay for laying the links out.

# At a busy station most moves are free. They stir the routes, but would take all the time. So only
# some are made. Both values are rules of thumb.
FREE_CHANGE = 0.02  # A move is free if it changes the price by less than this many temperatures.
FREE_NOISE = 1.5  # A free swap needs this much noise, which it gets one time in e ** 1.5.


class GeometricRamp(NamedTuple):
    """A value that runs geometrically from ``first`` to ``last``."""

    first: float
    last: float

    def at(self, progress: float) -> float:
        return self.first * (self.last / self.first) ** progress


SOFT_SHARE = 0.8  # Of a cycle.
_QUENCH_SHARE = 0.03  # The temperature goes to zero over this last part.
_PENALTY = GeometricRamp(1.0, 60.0)  # Over the hard phase.
_TUNED_JOBS_PER_ROUTE = 15  # The limit in the tables that the regimes were tuned on.


class Phase(NamedTuple):
    """A cycle's settings at one moment. Each annealer multiplies them by its own scales.

    Attributes
    ----------
    progress
        The share of the cycle that is over.
    temperature
        Times the local spacing.
    stiffness
        Of the spring, times the median spacing. It is 0 in the hard phase.
    penalty
        Per excess job, times the worth of a place in a route. It is 0 in the soft phase.
    """

    progress: float
    is_soft: bool
    temperature: float
    stiffness: float
    penalty: float


@dataclass(frozen=True)
class Regime:
    """A schedule.

    Attributes
    ----------
    temperature
        Over the whole cycle.
    stiffness
        Over the soft phase, for routes of 15 jobs. Longer routes start with a weaker spring.
    far_worth
        Jobs worth more than this many times the median resist overfull routes even in the soft
        phase. Otherwise far districts would give up their vehicles, and never get them back.
    """

    temperature: GeometricRamp
    stiffness: GeometricRamp
    far_worth: float

    def phase(self, progress: float, jobs_per_route: float) -> Phase:
        temperature = self.temperature.at(progress) * min((1 - progress) / _QUENCH_SHARE, 1)
        if progress < SOFT_SHARE:
            first = self.stiffness.first * (_TUNED_JOBS_PER_ROUTE / jobs_per_route) ** 2
            stiffness = GeometricRamp(first, self.stiffness.last).at(progress / SOFT_SHARE)
            return Phase(progress, True, temperature, stiffness, penalty=0.0)
        penalty = _PENALTY.at((progress - SOFT_SHARE) / (1 - SOFT_SHARE))
        return Phase(progress, False, temperature, stiffness=0.0, penalty=penalty)


LOOSE = Regime(
    temperature=GeometricRamp(0.15, 0.015), stiffness=GeometricRamp(0.004, 0.35), far_worth=3.0
)
"""Best where loaded trips carry vehicles all over the map."""

FIRM = Regime(
    temperature=GeometricRamp(0.6, 0.03), stiffness=GeometricRamp(0.1, 0.6), far_worth=1.2
)
"""Best where trips are short, so that a route keeps to its own area."""

HOT = Regime(
    temperature=GeometricRamp(1.5, 0.5), stiffness=GeometricRamp(0.01, 0.05), far_worth=1.7
)
"""Lets a handful of routes try very uneven lengths."""

COOL = Regime(
    temperature=GeometricRamp(0.08, 0.03), stiffness=GeometricRamp(0.05, 0.4), far_worth=1.7
)
"""Mends a good plan without melting it."""
