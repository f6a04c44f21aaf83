"""Travel times, windows and shifts in whole numbers, on a clock that starts at 0."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from mfsolver.methods.peers.integer.nodes import Legs, Nodes
from mfsolver.methods.peers.integer.scaling import Scaler
from mfsolver.model import Instance, Objective
from mfsolver.model.arrays import Ints
from mfsolver.model.tasks import Tasks
from mfsolver.model.tolerance import SEARCH, allowance

_HEADROOM = 4  # The clock ends at this fraction of the ceiling, since peers add times together.
_MAX_SPEED_PARTS = 100  # A rule of thumb: a speed that people type is a fraction no finer.
_DECIMAL_PARTS = 10**6  # A scale that is a power of ten already has such factors.


class IntegerTimes(NamedTuple):
    """Everything of the integer model that is a time."""

    durations: Ints | None  # Between nodes.
    # For each node after the depots:
    earliest: Ints
    latest: Ints
    service: Ints
    # For each row of the fleet:
    shift_start: Ints
    shift_end: Ints
    max_duration: Ints


class _Span(NamedTuple):
    """The first moment that matters, and how long after it the last one comes."""

    origin: float
    length: float


def no_times(instance: Instance, nodes: Nodes, scaler: Scaler) -> IntegerTimes:
    """Neutral values, for an instance in which time plays no part."""
    num_tasks, num_types = nodes.size - nodes.num_depots, instance.fleet.num_types
    return IntegerTimes(
        durations=None,
        earliest=np.zeros(num_tasks, np.int64),
        latest=np.full(num_tasks, scaler.ceiling),
        service=np.zeros(num_tasks, np.int64),
        shift_start=np.zeros(num_types, np.int64),
        shift_end=np.full(num_types, scaler.ceiling),
        max_duration=np.full(num_types, scaler.ceiling),
    )


def integer_times(
    instance: Instance, nodes: Nodes, distances: Legs, scaler: Scaler
) -> IntegerTimes:
    """Travel takes ``distances`` at the instance's speed, unless its metric has durations."""
    fleet, tasks = instance.fleet, nodes.tasks
    legs = nodes.legs(instance.metric.durations) if instance.metric.durations else distances
    longest_step = legs.longest / instance.speed + tasks.duration.max(initial=0)
    span = _clock_span(instance, tasks, longest_route=longest_step * nodes.size)
    scale = _time_scale(longest_step, span, instance.speed, scaler)
    origin = math.floor(span.origin * scale) / scale

    ready = scaler.up(np.maximum(tasks.earliest - origin, 0), scale)
    latest = scaler.down(tasks.latest - origin, scale)
    # A window may hold no whole number. Its stop then begins early and lasts longer.
    earliest = np.minimum(ready, latest)
    shift_start = scaler.up(np.maximum(fleet.earliest - origin, 0), scale)
    shift_end = scaler.down(allowance(fleet.latest, SEARCH) - origin, scale)
    return IntegerTimes(
        durations=scaler.legs(legs.table, scale / instance.speed),
        earliest=earliest,
        latest=latest,
        service=scaler.up(tasks.duration, scale) + ready - earliest,
        shift_start=shift_start,
        shift_end=np.maximum(shift_end, shift_start),
        max_duration=scaler.down(allowance(fleet.max_duration, SEARCH), scale),
    )


def _time_scale(longest_step: float, span: _Span, speed: float, scaler: Scaler) -> float:
    """It keeps one leg with its stop within the resolution, and the clock below the ceiling."""
    clock = Scaler(resolution=scaler.ceiling / _HEADROOM, ceiling=scaler.ceiling)
    scale = min(scaler.scale_for(longest_step), clock.scale_for(span.length))
    # At a speed of 3, whole distances take whole thirds, so the scale should be a multiple of 3.
    parts = Fraction(speed).limit_denominator(_MAX_SPEED_PARTS).numerator
    parts //= math.gcd(parts, _DECIMAL_PARTS)
    if 1 < parts <= _MAX_SPEED_PARTS:
        scale *= parts / 10 ** math.ceil(math.log10(parts))
    return scale


def _clock_span(instance: Instance, tasks: Tasks, longest_route: float) -> _Span:
    """Files spell "never" as a huge time, which would leave no digits for the real ones."""
    fleet = instance.fleet
    starts, ends = np.append(tasks.earliest, fleet.earliest), np.append(tasks.latest, fleet.latest)
    starts, ends = starts[np.isfinite(starts)], ends[np.isfinite(ends)]
    if not len(starts) and not len(ends):
        return _Span(0.0, longest_route)
    first = np.append(starts, ends).min()
    if np.isinf(fleet.earliest).any():  # Such a vehicle may have to leave long before.
        first -= longest_route
    last = starts.max(initial=first) + longest_route
    deadlines = ends[ends < last]
    if len(deadlines) and instance.objective is not Objective.MAKESPAN:
        first = max(first, deadlines.min() - longest_route)  # No route need begin before that.
    return _Span(float(first), float(last - first))
