"""Hilbert curves: orders in which neighbours in the list are neighbours on the map."""

import numpy as np
from numba import types

from mfsolver.kernels.jit import kernel, reads
from mfsolver.model.arrays import Floats, Ints

_BITS = 31


@kernel(reads(types.i8), reads(types.i8))
def _hilbert_keys(columns: Ints, rows: Ints) -> Ints:
    keys = np.empty(len(columns), np.int64)
    for point in range(len(columns)):
        x, y, key = columns[point], rows[point], 0
        for bit in range(_BITS - 1, -1, -1):
            right, up = (x >> bit) & 1, (y >> bit) & 1
            key = 4 * key + ((3 * right) ^ up)
            # Turn the quadrant without branching: mirror the lower right, transpose both lower.
            mirror = -(right & (1 - up))
            transpose = (x ^ y) & (up - 1)
            x, y = x ^ mirror ^ transpose, y ^ mirror ^ transpose
        keys[point] = key
    return keys


def curve_keys(chart: Floats, angle: float = 0.0, shift: tuple[float, float] = (0, 0)) -> Ints:
    """Each (x, y) point's position along a curve that is turned, and shifted by up to (1, 1)."""
    cos, sin = np.cos(angle), np.sin(angle)
    x, y = cos * chart[:, 0] - sin * chart[:, 1], sin * chart[:, 0] + cos * chart[:, 1]
    extent = max(np.ptp(x), np.ptp(y)) or 1.0
    half = 2 ** (_BITS - 1) - 1
    columns = ((x - x.min()) / extent + shift[0]) * half
    rows = ((y - y.min()) / extent + shift[1]) * half
    return _hilbert_keys(columns.astype(np.int64), rows.astype(np.int64))
