"""Loads and capacities in whole numbers."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from mfsolver.methods.peers.integer.scaling import MARGIN, Scaler
from mfsolver.model import Instance
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.tolerance import SEARCH, allowance

# The largest load gets this many times less than the resolution, since a vehicle holds several.
_HEADROOM = 10
# Distinct loads in which to look for a common part. A rule of thumb: with more they were measured,
# not counted, and the search is a loop in Python.
_MAX_FRACTIONS = 1000


class IntegerLoads(NamedTuple):
    """Each job's load, and the capacity of each row of the fleet."""

    loads: Ints
    capacity: Ints


def integer_loads(instance: Instance, scaler: Scaler) -> IntegerLoads:
    real_loads = instance.jobs.load
    real_capacity = allowance(instance.fleet.capacity, SEARCH)
    scale = _load_scale(real_loads, scaler)
    loads, capacity = scaler.up(real_loads, scale), scaler.down(real_capacity, scale)

    # Rounding must not keep a job from the smallest vehicle that holds it.
    by_size = np.argsort(real_capacity)
    smallest = np.searchsorted(real_capacity[by_size], real_loads)
    room = np.append(capacity[by_size], scaler.ceiling)[smallest]  # The ceiling, if none does.
    return IntegerLoads(np.minimum(loads, room), capacity)


def _load_scale(loads: Floats, scaler: Scaler) -> float:
    """A power of ten if that makes all loads whole. Otherwise a multiple of their common part."""
    scale = scaler.scale_for(loads.max(initial=0) * _HEADROOM)
    if np.array_equal(scaler.up(loads, scale), scaler.down(loads, scale)):
        return scale
    parts = _common_parts(loads, most=int(scaler.resolution / _HEADROOM))
    return scaler.scale_for(parts * _HEADROOM) * parts / loads.max()


def _common_parts(loads: Floats, most: int) -> int:
    """Into how many parts to cut the largest load so that all are whole, or 1 if past ``most``."""
    shares = np.unique(loads) / loads.max()
    if len(shares) > _MAX_FRACTIONS:
        return 1
    parts = 1
    for share in shares.tolist():
        fraction = Fraction(share).limit_denominator(most)
        parts = math.lcm(parts, fraction.denominator)
        if parts > most or abs(fraction - share) > MARGIN * share:
            return 1
    return parts
