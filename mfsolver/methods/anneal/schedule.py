"""How an annealing cycle runs from hot to cold.

A hard limit on route length freezes the search: only one tail swap in ``max_jobs`` respects it.
So a cycle has two phases. In the *soft* one, no route is added, and a weak spring pulls all lengths
to ``max_jobs``, stiffening as the temperature falls. In the *hard* one, routes may split and merge,
and a growing penalty drives out the last excess.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

Gather: TypeAlias = Callable[[Sequence[Callable[[], Any]]], list[Any]]

PASSES_PER_ROUND = 32
SOFT_SHARE = 0.8
_QUENCH_SHARE = 0.03  # The temperature goes to zero over this last part.
PENALTY = (1.0, 60.0)  # Per excess job, times the worth of a place in its route.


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

    def heat(self, progress: float) -> float:
        return ramp(*self.temperature, progress) * min((1 - progress) / _QUENCH_SHARE, 1)

    def spring(self, progress: float, jobs_per_route: float) -> float:
        first, last = self.stiffness
        return ramp(first * (15 / jobs_per_route) ** 2, last, progress / SOFT_SHARE)


LOOSE = Regime((0.15, 0.015), (0.004, 0.35), 3.0)
"""Best where loaded trips carry vehicles all over the map."""

FIRM = Regime((0.6, 0.03), (0.1, 0.6), 1.2)
"""Best where trips are short, so that a route keeps to its own area."""

HOT = Regime((1.5, 0.5), (0.01, 0.05), 1.7)
"""Lets a handful of routes try very uneven lengths."""

COOL = Regime((0.08, 0.03), (0.05, 0.4), 1.7)
"""Mends a good plan without melting it."""


def ramp(first: float, last: float, progress: float) -> float:
    return first * (last / first) ** progress
