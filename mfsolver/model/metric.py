"""Metrics own the places of an instance and the distances between them."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError, UnsupportedError, unknown_name
from mfsolver.model import arrays
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.rounding import Rounding

EARTH_RADIUS_KM = 6371.0088  # The mean radius.
MAX_BLOCK_BYTES = 2 * 2**30  # Of one table of distances, which is then 16,384 places square.
DOUBLE_BYTES = 8
STRIP_ROWS = 256  # A large table is worked on in strips, to keep the temporaries small.

# TSPLIB's own constants. Its published optima depend on these very digits.
_TSPLIB_PI = 3.141592
_TSPLIB_RADIUS_KM = 6378.388


class Metric(ABC):
    """Distances between places, which are numbered from 0.

    Attributes
    ----------
    durations
        Travel times at a speed of 1, where they are not the distances.
    """

    unit: str | None = None
    rounding = Rounding()
    durations: "Metric | None" = None

    @property
    def has_no_shortcuts(self) -> bool:
        """Whether the triangle inequality is known to hold."""
        return False

    @property
    @abstractmethod
    def num_places(self) -> int: ...

    @abstractmethod
    def pairs(self, origins: Ints, destinations: Ints) -> Floats:
        """The distance from each origin to its destination. The two arrays broadcast."""

    def block(self, origins: Ints, destinations: Ints) -> Floats:
        """The (origins, destinations) table of distances, refused if it is too large."""
        size = DOUBLE_BYTES * len(origins) * len(destinations)
        if size > MAX_BLOCK_BYTES:
            raise UnsupportedError(
                f"A table of {len(origins):,} by {len(destinations):,} distances needs "
                f"{size / 2**30:.1f} GB; the limit is {MAX_BLOCK_BYTES / 2**30:g} GB."
            )
        table = np.empty((len(origins), len(destinations)))
        for first in range(0, len(origins), STRIP_ROWS):
            strip = slice(first, first + STRIP_ROWS)
            table[strip] = self.pairs(origins[strip, None], destinations[None, :])
        return table

    def describe(self, places: Ints) -> dict[str, np.ndarray]:
        """The columns that stand for ``places`` in a table."""
        return {"node": places}

    def positions(self, places: Ints) -> Floats | None:
        """(places, 2) coordinates to draw by, across and up, if there are any."""
        return None

    def arguments(self) -> dict[str, Any]:
        """What the constructor needs to build this metric again."""
        raise UnsupportedError(f"A {type(self).__name__} cannot be written to a file.")


class Coordinates(Metric):
    """A metric whose places are the rows of an (n, 2) array."""

    axes: ClassVar[tuple[str, str]]

    def __init__(self, points: ArrayLike, rounding: str | Rounding = "none") -> None:
        self.points = self.checked("points", points)
        self.rounding = Rounding.of(rounding)

    @classmethod
    def checked(cls, name: str, points: ArrayLike) -> Floats:
        """Validates coordinates, calling them ``name`` in errors."""
        return arrays.points(name, points)

    @property
    def num_places(self) -> int:
        return len(self.points)

    @property
    def has_no_shortcuts(self) -> bool:
        return self.rounding.mode in ("none", "ceil")

    def positions(self, places: Ints) -> Floats:
        if self.axes[0] == "lat":
            return self.points[places, ::-1]
        return self.points[places]

    def arguments(self) -> dict[str, Any]:
        return {"points": self.points, "rounding": self.rounding}

    def describe(self, places: Ints) -> dict[str, np.ndarray]:
        return {axis: self.points[places, column] for column, axis in enumerate(self.axes)}


class Plane(Coordinates):
    """Straight lines between (x, y) points."""

    axes = ("x", "y")

    def pairs(self, origins: Ints, destinations: Ints) -> Floats:
        x, y = self.points.T
        squared = (x[origins] - x[destinations]) ** 2 + (y[origins] - y[destinations]) ** 2
        return self.rounding(np.sqrt(squared))


class GreatCircle(Coordinates):
    """Kilometres over the globe between (latitude, longitude) points in degrees."""

    axes = ("lat", "lon")
    unit = "km"
    LIMITS = (90, 180)  # The largest latitude and longitude.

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
        return self.rounding(2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(haversine, 1))))


def on_globe(degrees: Floats) -> Floats:
    """(x, y, z) in km, in which the nearest points are also the nearest on the globe."""
    lat, lon = np.radians(degrees).T
    ring = np.cos(lat)
    return EARTH_RADIUS_KM * np.column_stack([ring * np.cos(lon), ring * np.sin(lon), np.sin(lat)])


class Tsplib(Metric):
    """TSPLIB's other distance functions (Reinelt, 1995), on points of two or three columns."""

    FORMULAS = ("ATT", "GEO", "MAN_2D", "MAX_2D", "EUC_3D", "MAN_3D", "MAX_3D")

    def __init__(self, points: ArrayLike, formula: str, rounding: str | Rounding) -> None:
        if formula not in self.FORMULAS:
            raise unknown_name("formula", formula, self.FORMULAS)
        self.points = arrays.floats("points", points)
        width = 3 if formula.endswith("3D") else 2
        if self.points.shape[1:] != (width,):
            raise InputError(f"{formula} needs {width} coordinates for each node.")
        self.formula = formula
        self.rounding = Rounding.of(rounding)

    @property
    def num_places(self) -> int:
        return len(self.points)

    def pairs(self, origins: Ints, destinations: Ints) -> Floats:
        here, there = self.points[origins], self.points[destinations]
        if self.formula == "GEO":
            arcs = _tsplib_arcs(here, there)
            if self.rounding.name == "floor":
                arcs = arcs + 1  # TSPLIB's way of rounding up.
            return np.where(origins == destinations, 0, self.rounding(arcs))
        steps = np.abs(here - there)
        if self.formula.startswith("MAN"):
            return self.rounding(steps.sum(axis=-1))
        if self.formula.startswith("MAX"):
            return self.rounding(steps.max(axis=-1))
        squared = (steps**2).sum(axis=-1)
        if self.formula == "ATT":
            squared = squared / 10
        return self.rounding(np.sqrt(squared))

    def describe(self, places: Ints) -> dict[str, np.ndarray]:
        return {"x": self.points[places, 0], "y": self.points[places, 1]}

    def positions(self, places: Ints) -> Floats:
        if self.formula == "GEO":
            return self.points[places, ::-1]
        return self.points[places, :2]

    def arguments(self) -> dict[str, Any]:
        return {"points": self.points, "formula": self.formula, "rounding": self.rounding}


def _tsplib_arcs(here: Floats, there: Floats) -> Floats:
    """Kilometres between (latitude, longitude) points that are written as degrees.minutes."""
    here, there = _tsplib_radians(here), _tsplib_radians(there)
    north, east = np.moveaxis(np.cos(here - there), -1, 0)
    latitude_sum = (here + there)[..., 0]
    cosine = ((1 + east) * north - (1 - east) * np.cos(latitude_sum)) / 2
    return _TSPLIB_RADIUS_KM * np.arccos(np.clip(cosine, -1, 1))


def _tsplib_radians(angles: Floats) -> Floats:
    # The fraction counts minutes, so the degrees are whole + 5/3 (angle - whole).
    return _TSPLIB_PI * (5 * angles - 2 * np.trunc(angles)) / (3 * 180)


class Matrix(Metric):
    """Given distances, from row to column. They need not be symmetric.

    ``durations`` is a second matrix, of travel times. ``nodes`` names the places in tables, and
    ``points`` puts them in pictures.
    """

    def __init__(
        self,
        distances: ArrayLike,
        unit: str | None = None,
        *,
        durations: ArrayLike | None = None,
        nodes: ArrayLike | None = None,
        points: ArrayLike | None = None,
        rounding: str | Rounding = "none",
    ) -> None:
        table = arrays.floats("distances", distances, minimum=0)
        if table.ndim != 2 or table.shape[0] != table.shape[1]:
            raise InputError(f"distances has shape {table.shape}; expected a square matrix.")
        diagonal = table.diagonal()
        arrays.require(diagonal == 0, "The diagonal of distances", diagonal, "set it to 0")
        self.unit = unit
        self.rounding = Rounding.of(rounding)
        self._distances = self.rounding(table)
        if durations is not None:
            self.durations = Matrix(arrays.floats("durations", durations, table.shape, minimum=0))
        count = len(table)
        if nodes is None:
            self._nodes = np.arange(count)
        else:
            self._nodes = arrays.indices("nodes", nodes, (count,))
        self._points = None if points is None else arrays.floats("points", points, (count, 2))

    @property
    def num_places(self) -> int:
        return len(self._distances)

    def pairs(self, origins: Ints, destinations: Ints) -> Floats:
        return self._distances[origins, destinations]

    def describe(self, places: Ints) -> dict[str, np.ndarray]:
        return {"node": self._nodes[places]}

    def positions(self, places: Ints) -> Floats | None:
        return None if self._points is None else self._points[places]

    def arguments(self) -> dict[str, Any]:
        durations = None
        if self.durations is not None:
            durations = self.durations.arguments()["distances"]
        return {
            "distances": self._distances,
            "unit": self.unit,
            "durations": durations,
            "nodes": self._nodes,
            "points": self._points,
        }
