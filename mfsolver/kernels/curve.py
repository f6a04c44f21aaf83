"""Hilbert curves: orders in which neighbours in the list are neighbours on the map."""

import numpy as np
from numba import types

from mfsolver.kernels.jit import kernel, reads
from mfsolver.model.arrays import Floats, Ints

_BITS = 31  # Of each coordinate, so that a key of twice as many fits a signed 64-bit integer.


@kernel(reads(types.i8), reads(types.i8))
def _hilbert_keys(columns: Ints, rows: Ints) -> Ints:
    """Each point's position along the curve through a square grid of ``2 ** _BITS`` cells a side.

    From the highest bit down, each pair of bits picks a quadrant, and so two bits of the key.
    """
    keys = np.empty(len(columns), np.int64)
    for point in range(len(columns)):
        x, y = columns[point], rows[point]
        key = 0
        for bit in range(_BITS - 1, -1, -1):
            right, up = (x >> bit) & 1, (y >> bit) & 1
            # The curve passes the lower left, upper left, upper right and lower right: 0 to 3.
            key = 4 * key + ((3 * right) ^ up)
            # Turn the quadrant: mirror the lower right one, and transpose both lower ones. Masks
            # stand for branches here, since no processor could predict these bits.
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
    half = 2 ** (_BITS - 1) - 1  # The points span half of the grid, which leaves room to shift.
    columns = ((x - x.min()) / extent + shift[0]) * half
    rows = ((y - y.min()) / extent + shift[1]) * half
    return _hilbert_keys(columns.astype(np.int64), rows.astype(np.int64))
