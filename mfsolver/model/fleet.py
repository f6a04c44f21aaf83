"""The vehicles, as columns with one row per vehicle type."""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError
from mfsolver.model import arrays
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.jobs import checked_ids

OPEN = -1
"""The ``end`` of a vehicle that stays wherever its last stop is."""

_MAX_COUNT = 1e12  # Of one type, so that the numbers of all vehicles fit in 64 bits.


@dataclass(frozen=True, eq=False, init=False)
class Fleet:
    """Vehicle types. Each argument is one value for all types, or one for each.

    Parameters
    ----------
    start, end
        Indices into the metric. ``end`` defaults to ``start``, and may be :data:`OPEN`.
    count
        Vehicles available. Unused vehicles cost nothing.
    capacity
        Load that a vehicle can carry at once.
    max_jobs, max_distance, max_duration
        Limits on one route.
    earliest, latest
        The shift: the first departure and the last arrival.
    fixed_cost, distance_cost
        The cost of using a vehicle, and of each unit of distance that it drives.
    ids
        The vehicles' own names, where each row is one vehicle.
    """

    start: Ints
    end: Ints
    count: Floats
    capacity: Floats
    max_jobs: Floats
    max_distance: Floats
    max_duration: Floats
    earliest: Floats
    latest: Floats
    fixed_cost: Floats
    distance_cost: Floats
    ids: np.ndarray | None

    def __init__(
        self,
        start: ArrayLike = 0,
        end: ArrayLike | None = None,
        count: ArrayLike = np.inf,
        capacity: ArrayLike = 1.0,
        max_jobs: ArrayLike = np.inf,
        max_distance: ArrayLike = np.inf,
        max_duration: ArrayLike = np.inf,
        earliest: ArrayLike = -np.inf,
        latest: ArrayLike = np.inf,
        fixed_cost: ArrayLike = 0.0,
        distance_cost: ArrayLike = 1.0,
        ids: ArrayLike | None = None,
    ) -> None:
        start = arrays.indices("start", start).reshape(-1)
        if not len(start):
            raise InputError("The fleet has no start; give at least one depot.")
        shape = start.shape
        arrays.set_fields(
            self,
            start=start,
            end=start if end is None else arrays.indices("end", end, shape, OPEN),
            count=arrays.counts("count", count, shape, minimum=0),
            capacity=arrays.floats("capacity", capacity, shape, 0, finite=False),
            max_jobs=arrays.counts("max_jobs", max_jobs, shape, minimum=1),
            max_distance=arrays.floats("max_distance", max_distance, shape, 0, finite=False),
            max_duration=arrays.floats("max_duration", max_duration, shape, 0, finite=False),
            earliest=arrays.floats("earliest", earliest, shape, finite=False),
            latest=arrays.floats("latest", latest, shape, finite=False),
            fixed_cost=arrays.floats("fixed_cost", fixed_cost, shape, minimum=0),
            distance_cost=arrays.floats("distance_cost", distance_cost, shape, minimum=0),
            ids=None if ids is None else checked_ids(ids, len(start)),
        )
        if ids is not None:
            arrays.require(self.count <= 1, "count", self.count, "a row with an id is one vehicle")
        remedy = "leave it unlimited instead"
        arrays.require(
            np.isinf(self.count) | (self.count < _MAX_COUNT), "count", self.count, remedy
        )
        remedy = "a shift cannot end before it starts"
        arrays.require(self.earliest <= self.latest, "latest", self.latest, remedy)

    @property
    def num_types(self) -> int:
        return len(self.start)

    def changed(self, **columns: ArrayLike) -> "Fleet":
        """This fleet with other values in some columns."""
        return replace(self, **columns)  # type: ignore[arg-type]

    def take(self, rows: Ints) -> "Fleet":
        """These rows, without names."""
        names = [field.name for field in fields(self) if field.name != "ids"]
        return Fleet(**{name: getattr(self, name)[rows] for name in names})

    def usable(self, num_jobs: int) -> Ints:
        """The count of each type, with one vehicle per job standing in for no limit."""
        return np.where(np.isinf(self.count), num_jobs, self.count).astype(np.int64)

    def numbers(self, types: Ints) -> Ints:
        """Each route's vehicle, from 1: row by row, or by rows in turn if one is endless."""
        within = arrays.occurrences(types)
        if np.isinf(self.count).any():
            return within * self.num_types + types + 1
        return self._vehicles_before()[types] + within + 1

    def types_of(self, numbers: Ints) -> Ints:
        """The inverse of :meth:`numbers`. Numbers past the fleet count against its last row."""
        if np.isinf(self.count).any():
            return (numbers - 1) % self.num_types
        return np.searchsorted(self._vehicles_before()[1:], numbers)

    def _vehicles_before(self) -> Ints:
        """For each row of a limited fleet, how many vehicles the rows above it have."""
        return arrays.offsets_of(self.count.astype(np.int64))[:-1]
