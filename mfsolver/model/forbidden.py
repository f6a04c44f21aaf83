"""Tells real legs from the huge numbers by which a matrix says "not this way"."""

import numpy as np

from mfsolver.model.arrays import Bools, Floats

FORBIDDEN_LEGS = 1000
"""Searches see a forbidden leg as at most this many of the longest real ones."""

_GAP = 2**6  # No length lies between the longest real leg and this many times as much.


def longest_real_leg(table: Floats) -> float:
    """The length from which a search should take its scale, given a square table of distances.

    That is the last one before a wide gap, if the legs up to it join all places. Tight clusters
    leave such a gap too, but their short legs do not join them.
    """
    counts = np.zeros(2048, np.int64)
    for first in range(0, len(table), 256):  # In strips, to keep the temporaries small.
        exponents = np.ascontiguousarray(table[first : first + 256]).view(np.int64) >> 52 & 2047
        counts += np.bincount(exponents.ravel(), minlength=2048)
    exponents = np.flatnonzero(counts[1:]) + 1  # As doubles store them. Zeros have no scale.
    for exponent in exponents[:-1][np.diff(exponents) > np.log2(_GAP)]:
        is_real = table < 2.0 ** (exponent - 1022)
        if _joins_all(is_real | is_real.T):
            return float(table.max(where=is_real, initial=0))
    return float(table.max(initial=0))


def _joins_all(is_linked: Bools) -> bool:
    reached = newest = np.arange(len(is_linked)) == 0
    while newest.any():
        newest = is_linked[newest].any(axis=0) & ~reached
        reached = reached | newest
    return bool(reached.all())
