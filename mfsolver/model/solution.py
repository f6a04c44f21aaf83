"""A plan, as flat integer arrays. Only the evaluator says what it costs."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError
from mfsolver.model import arrays
from mfsolver.model.arrays import Bools, Ints
from mfsolver.model.fleet import Fleet
from mfsolver.model.instance import Instance

_LOWEST_NUMBER = -(2**53)  # A table may call its vehicles by any whole number.


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Solution:
    """Routes. Route ``r`` visits ``stops[offsets[r]:offsets[r + 1]]``; empty ones are dropped.

    Parameters
    ----------
    stops
        Stop numbers in driving order, without the depots. Shipment ``j`` is picked up at stop
        ``2 j`` and dropped off at stop ``2 j + 1``. Delivery ``j`` is stop ``j``.
    offsets
        Where each route starts in ``stops``, followed by ``len(stops)``.
    vehicle_types
        Each route's row in the fleet.
    vehicle_numbers
        Each route's vehicle, where a file or an earlier plan has settled that.
    """

    stops: Ints
    offsets: Ints
    vehicle_types: Ints
    vehicle_numbers: Ints | None

    def __init__(
        self,
        stops: ArrayLike,
        offsets: ArrayLike,
        vehicle_types: ArrayLike = 0,
        vehicle_numbers: ArrayLike | None = None,
    ) -> None:
        stops = arrays.indices("stops", stops).reshape(-1)
        offsets = arrays.indices("offsets", offsets).reshape(-1)
        lengths = np.diff(offsets)
        spans_stops = len(offsets) > 0 and offsets[0] == 0 and offsets[-1] == len(stops)
        if not spans_stops or np.any(lengths < 0):
            raise InputError(f"offsets must rise from 0 to {len(stops)}, the number of stops.")
        is_driven = lengths > 0
        types = arrays.indices("vehicle_types", vehicle_types, lengths.shape)
        if vehicle_numbers is not None:
            numbers = arrays.indices(
                "vehicle_numbers", vehicle_numbers, lengths.shape, _LOWEST_NUMBER
            )
            vehicle_numbers = numbers[is_driven]
        arrays.set_fields(
            self,
            stops=stops,
            offsets=arrays.indices("offsets", np.unique(offsets)),
            vehicle_types=arrays.indices("vehicle_types", types[is_driven]),
            vehicle_numbers=vehicle_numbers,
        )

    @property
    def num_routes(self) -> int:
        return len(self.offsets) - 1

    def numbers(self, fleet: Fleet) -> Ints:
        """Each route's vehicle, from 1."""
        if self.vehicle_numbers is not None and fleet.ids is None:
            return self.vehicle_numbers
        return fleet.numbers(self.vehicle_types)

    def vehicles(self, fleet: Fleet) -> np.ndarray:
        """What files and messages call each route's vehicle."""
        return self.numbers(fleet) if fleet.ids is None else fleet.ids[self.vehicle_types]

    def within(self, fleet: Fleet) -> "Solution":
        """The fullest routes that there are vehicles for."""
        fullest_first = np.argsort(-np.diff(self.offsets), kind="stable")
        types = self.vehicle_types[fullest_first]
        kept = np.zeros(self.num_routes, bool)
        kept[fullest_first] = arrays.occurrences(types) < fleet.count[types]
        return self.only(kept)

    def only(self, kept: Bools) -> "Solution":
        """The routes that are ``kept``."""
        lengths = np.diff(self.offsets)
        stops = self.stops[np.repeat(kept, lengths)]
        offsets = arrays.offsets_of(np.where(kept, lengths, 0))
        return Solution(stops, offsets, self.vehicle_types, self.vehicle_numbers)

    def __repr__(self) -> str:
        return f"<Solution: {len(self.stops):,} stops in {self.num_routes:,} routes>"

    @classmethod
    def from_known(
        cls, stops: Ints, offsets: Ints, vehicle_types: Ints, vehicle_numbers: Ints | None = None
    ) -> "Solution":
        """Like the constructor, but leaves out negative stops, and the routes of negative types."""
        is_kept = (stops >= 0) & np.repeat(vehicle_types >= 0, np.diff(offsets))
        kept_before = arrays.offsets_of(is_kept)
        return cls(stops[is_kept], kept_before[offsets], vehicle_types.clip(0), vehicle_numbers)

    @classmethod
    def from_jobs(
        cls, instance: Instance, jobs: Ints, offsets: Ints, vehicle_types: ArrayLike = 0
    ) -> "Solution":
        """Routes that finish each of ``jobs`` (indices into ``instance.jobs``) before the next."""
        stops_per_job = instance.jobs.stops_per_job
        stops = stops_per_job * jobs[:, None] + np.arange(stops_per_job)
        return cls(stops, stops_per_job * offsets, vehicle_types)

    def to_jobs(self, instance: Instance) -> tuple[Ints, Ints]:
        """The jobs in the order in which they are begun, and the routes' offsets into them."""
        jobs, steps = np.divmod(self.stops, instance.jobs.stops_per_job)
        begins_job = steps == 0
        return jobs[begins_job], arrays.offsets_of(begins_job)[self.offsets]

    @classmethod
    def from_routes(
        cls, instance: Instance, routes: Sequence[Sequence[int]], vehicle_types: ArrayLike = 0
    ) -> "Solution":
        """The inverse of :meth:`to_routes`, for vehicles that carry one job at a time."""
        rows = arrays.indices("routes", list(itertools.chain.from_iterable(routes)))
        remedy = "no job of the instance comes from that position of the input"
        arrays.require(np.isin(rows, instance.jobs.rows), "A job in routes", rows, remedy)
        offsets = arrays.offsets_of([len(route) for route in routes])
        jobs = np.searchsorted(instance.jobs.rows, rows)
        return cls.from_jobs(instance, jobs, offsets, vehicle_types)

    def to_routes(self, instance: Instance) -> list[list[int]]:
        """Each route's jobs, as positions in the user's input from 0: ``frame.iloc[route]``."""
        jobs, offsets = self.to_jobs(instance)
        return split_by_route(instance.jobs.rows[jobs], offsets)


def split_by_route(values: np.ndarray, offsets: Ints) -> list[list[Any]]:
    """One list of Python's own values for each route. ``np.split`` is slower for many routes."""
    flat = values.tolist()
    return [flat[first:last] for first, last in itertools.pairwise(offsets.tolist())]
