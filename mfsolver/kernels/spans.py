"""The clock of consecutive stretches of a route (Vidal et al., 2013).

A *span* is a stretch's least duration, and the earliest and the latest time to begin it that keep
that duration and every window. If the earliest is after the latest, a window is missed.
"""

from typing import TypeAlias

from mfsolver.kernels.jit import inlined

Span: TypeAlias = tuple[float, float, float]  # Kernels build these in place, from their records.


@inlined
def follow(first: Span, travel: float, second: Span) -> Span:
    """The span of ``first``, then a drive that takes ``travel``, then ``second``."""
    first_duration, first_earliest, first_latest = first
    second_duration, second_earliest, second_latest = second
    gap = first_duration + travel  # From one's beginning to the other's, without a wait.
    wait = max(second_earliest - gap - first_latest, 0.0)
    earliest = max(min(second_earliest - gap, first_latest), first_earliest)
    latest = min(second_latest - gap, first_latest)
    return gap + wait + second_duration, earliest, latest
