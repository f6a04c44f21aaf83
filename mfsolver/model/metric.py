"""Metrics own the places of an instance and the distances between them."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError, UnsupportedError
from mfsolver.model import arrays
from mfsolver.model.arrays import Floats, Ints

EARTH_RADIUS_KM = 6371.0088
MAX_BLOCK_BYTES = 2 * 2**30


class Metric(ABC):
    """Distances between places, which are numbered from 0."""

    unit: str | None = None

    @property
    @abstractmethod
    def num_places(self) -> int: ...

    @abstractmethod
    def pairs(self, origins: Ints, destinations: Ints) -> Floats:
        """The distance from each origin to its destination. The two arrays broadcast."""

    def block(self, origins: Ints, destinations: Ints) -> Floats:
        """The (origins, destinations) table of distances, refused if it is too large."""
        size = 8 * len(origins) * len(destinations)
        if size > MAX_BLOCK_BYTES:
            raise UnsupportedError(
                f"A table of {len(origins):,} by {len(destinations):,} distances needs "
                f"{size / 2**30:.1f} GB; the limit is {MAX_BLOCK_BYTES / 2**30:g} GB."
            )
        table = np.empty((len(origins), len(destinations)))
        for first in range(0, len(origins), 256):  # In strips, to keep the temporaries small.
            strip = slice(first, first + 256)
            table[strip] = self.pairs(origins[strip, None], destinations[None, :])
        return table

    def describe(self, places: Ints) -> dict[str, np.ndarray]:
        """The columns that stand for ``places`` in a table."""
        return {"node": places}


class Coordinates(Metric):
    """A metric whose places are the rows of an (n, 2) array."""

    axes: ClassVar[tuple[str, str]]

    def __init__(self, points: ArrayLike) -> None:
        self.points = self.checked("points", points)

    @classmethod
    def checked(cls, name: str, points: ArrayLike) -> Floats:
        """Validates coordinates, calling them ``name`` in errors."""
        return arrays.points(name, points)

    @property
    def num_places(self) -> int:
        return len(self.points)

    def describe(self, places: Ints) -> dict[str, np.ndarray]:
        return {axis: self.points[places, column] for column, axis in enumerate(self.axes)}


class Plane(Coordinates):
    """Straight lines between (x, y) points."""

    axes = ("x", "y")

    def pairs(self, origins: Ints, destinations: Ints) -> Floats:
        x, y = self.points.T
        return np.sqrt((x[origins] - x[destinations]) ** 2 + (y[origins] - y[destinations]) ** 2)


class GreatCircle(Coordinates):
    """Kilometres over the globe between (latitude, longitude) points in degrees."""

    axes = ("lat", "lon")
    unit = "km"
    LIMITS = (90, 180)

    @classmethod
    def checked(cls, name: str, points: ArrayLike) -> Floats:
        array = arrays.points(name, points)
        remedy = "give (latitude, longitude) in degrees, within ±90 and ±180"
        arrays.require(np.abs(array) <= cls.LIMITS, name, array, remedy)
        return array

    def pairs(self, origins: Ints, destinations: Ints) -> Floats:
        lat, lon = self.points.T
        lat_from, lat_to = np.radians(lat[origins]), np.radians(lat[destinations])
        across = np.sin(np.radians(lon[origins] - lon[destinations]) / 2) ** 2
        along = np.sin((lat_from - lat_to) / 2) ** 2
        haversine = along + np.cos(lat_from) * np.cos(lat_to) * across
        return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(haversine, 1)))


class Matrix(Metric):
    """Given distances, from row to column. They need not be symmetric."""

    def __init__(self, distances: ArrayLike, unit: str | None = None) -> None:
        table = arrays.floats("distances", distances, minimum=0)
        if table.ndim != 2 or table.shape[0] != table.shape[1]:
            raise InputError(f"distances has shape {table.shape}; expected a square matrix.")
        diagonal = table.diagonal()
        arrays.require(diagonal == 0, "The diagonal of distances", diagonal, "set it to 0")
        self._distances = table
        self.unit = unit

    @property
    def num_places(self) -> int:
        return len(self._distances)

    def pairs(self, origins: Ints, destinations: Ints) -> Floats:
        return self._distances[origins, destinations]
