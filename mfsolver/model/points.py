"""Pairs of coordinates: what kind they are, where their middle is, and how messages show one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.model.arrays import Floats
from mfsolver.model.metric import Coordinates, GreatCircle


@dataclass(frozen=True)
class Points:
    """(n, 2) coordinates whose source says what they are: (lat, lon), or else (x, y)."""

    values: Floats
    is_in_degrees: bool

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype, copy=copy)


def median_point(kind: type[Coordinates], points: Floats) -> Floats:
    """The component-wise median. On the globe, longitudes run on across ±180."""
    if not issubclass(kind, GreatCircle) or np.ptp(points[:, 1]) <= 180:
        return np.median(points, axis=0)
    lat, lon = points.T
    mean_direction = np.angle(np.exp(1j * np.radians(lon)).sum(), deg=True)
    middle = np.median(_turned_towards(mean_direction, lon))
    return np.array([np.median(lat), _turned_towards(0, middle)])


def point_as_text(point: ArrayLike) -> str:
    """As ``--depot`` takes it."""
    return ",".join(f"{value:.9g}" for value in np.ravel(point))


def _turned_towards(meridian: float, longitudes: Any) -> Any:
    """The same longitudes, by whole turns within 180 degrees of ``meridian``."""
    return longitudes + 360 * np.round((meridian - longitudes) / 360)
