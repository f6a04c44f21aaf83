"""One distance function for every metric."""

from typing import NamedTuple

import numpy as np
from numba import types

from mfsolver.kernels.jit import inlined, kernel, named, reads
from mfsolver.model.arrays import Floats, Ints


class Geometry(NamedTuple):
    """A metric as plain data, so that one cached kernel serves all. The arrays are read-only.

    Attributes
    ----------
    points
        (places, 3). A distance is the chord between two of them, turned into an arc.
    bend
        1 / radius² of the sphere that the points lie on, or 0 on a plane.
    matrix
        Empty, or else the (places, places) distances themselves. The points are then all zero.
    """

    points: Floats
    bend: float
    matrix: Floats


GEOMETRY = named(Geometry, points=reads(types.f8, 2), bend=types.f8, matrix=reads(types.f8, 2))


@inlined
def arc(squared_chord: float, bend: float) -> float:
    """The start of the arcsine's series: never above the true arc, and 1e-9 below at 600 km.

    The constants are single precision and rounded down, so that callers keep their own precision.
    """
    # arc / chord = 1 + x / 24 + 3 x² / 640 + 5 x³ / 7168 + ..., where x = (chord / radius)².
    x = squared_chord * bend
    series = np.float32(0.041666664) + x * (np.float32(0.0046874997) + x * np.float32(0.00069754))
    return np.sqrt(squared_chord) * (np.float32(1) + x * series)


@inlined
def distance(geometry: Geometry, origin: int, destination: int) -> float:
    points, bend, matrix = geometry
    if len(matrix):
        return matrix[origin, destination]
    dx = points[origin, 0] - points[destination, 0]
    dy = points[origin, 1] - points[destination, 1]
    dz = points[origin, 2] - points[destination, 2]
    return arc(dx * dx + dy * dy + dz * dz, bend)


@kernel(GEOMETRY, reads(types.i8), reads(types.i8))
def distances(geometry: Geometry, origins: Ints, destinations: Ints) -> Floats:
    """The distance from each origin to its destination."""
    lengths = np.empty(len(origins))
    for pair in range(len(origins)):
        lengths[pair] = distance(geometry, origins[pair], destinations[pair])
    return lengths
