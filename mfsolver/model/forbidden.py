"""Tells real legs from the huge numbers by which a matrix says "not this way"."""

import numpy as np

from mfsolver.model.arrays import Bools, Floats, Ints
from mfsolver.model.metric import STRIP_ROWS

FORBIDDEN_LEGS = 1000
"""Searches see a forbidden leg as at most this many of the longest real ones. A rule of thumb."""

# No length lies between the longest real leg and this many times as much. A rule of thumb: real
# lengths leave no such gap, and people mark a forbidden leg with a far larger number.
_GAP = 2**6

# A double holds a sign, 11 bits of exponent and 52 of fraction. One whose exponent is stored as e
# is at least 2 ** (e - bias), and below twice that.
_FRACTION_BITS = 52
_NUM_EXPONENTS = 2**11
_EXPONENT_BIAS = 1023


def longest_real_leg(table: Floats) -> float:
    """The length from which a search should take its scale, given a square table of distances.

    That is the last one before a wide gap, if the legs up to it join all places. Tight clusters
    leave such a gap too, but their short legs do not join them.
    """
    exponents = _stored_exponents(table)
    is_before_gap = np.diff(exponents) > np.log2(_GAP)
    for exponent in exponents[:-1][is_before_gap]:
        is_real = table < 2.0 ** (exponent - _EXPONENT_BIAS + 1)
        if _joins_all(is_real | is_real.T):
            return float(table.max(where=is_real, initial=0))
    return float(table.max(initial=0))


def _stored_exponents(table: Floats) -> Ints:
    """The distinct ones, rising. Reading them off the bits spares a logarithm for each leg."""
    counts = np.zeros(_NUM_EXPONENTS, np.int64)
    for first in range(0, len(table), STRIP_ROWS):
        bits = np.ascontiguousarray(table[first : first + STRIP_ROWS]).view(np.int64)
        exponents = (bits >> _FRACTION_BITS) & (_NUM_EXPONENTS - 1)
        counts += np.bincount(exponents.ravel(), minlength=_NUM_EXPONENTS)
    counts[0] = 0  # Zeros have no scale.
    return np.flatnonzero(counts)


def _joins_all(is_linked: Bools) -> bool:
    """Whether links lead from the first place to all others, by breadth-first search."""
    reached = newest = np.arange(len(is_linked)) == 0
    while newest.any():
        newest = is_linked[newest].any(axis=0) & ~reached
        reached = reached | newest
    return bool(reached.all())
