"""The clock of consecutive stretches of a route (Vidal et al., 2013).

A *span* is a stretch's least duration, and the earliest and the latest time to begin it that keep
that duration and every window. If the earliest is after the latest, a window is missed.
"""

from typing import TypeAlias

from mfsolver.kernels.jit import inlined

Span: TypeAlias = tuple[float, float, float]


@inlined
def follow(first: Span, travel: float, second: Span) -> Span:
    gap = first[0] + travel
    wait = max(second[1] - gap - first[2], 0.0)
    earliest = max(min(second[1] - gap, first[2]), first[1])
    return gap + wait + second[0], earliest, min(second[2] - gap, first[2])
