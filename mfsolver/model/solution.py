"""A plan, as flat integer arrays. Only the evaluator says what it costs."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError
from mfsolver.model import arrays
from mfsolver.model.arrays import Bools, Ints
from mfsolver.model.fleet import Fleet
from mfsolver.model.instance import Instance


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
        if not len(offsets) or offsets[0] != 0 or offsets[-1] != len(stops) or np.any(lengths < 0):
            raise InputError(f"offsets must rise from 0 to {len(stops)}, the number of stops.")
        types = arrays.indices("vehicle_types", vehicle_types, lengths.shape)
        if vehicle_numbers is not None:
            numbers = arrays.indices("vehicle_numbers", vehicle_numbers, lengths.shape, -(2**53))
            vehicle_numbers = numbers[lengths > 0]
        arrays.set_fields(
            self,
            stops=stops,
            offsets=arrays.indices("offsets", np.unique(offsets)),
            vehicle_types=arrays.indices("vehicle_types", types[lengths > 0]),
            vehicle_numbers=vehicle_numbers,
        )

    @property
    def num_routes(self) -> int:
        return len(self.offsets) - 1

    def numbers(self, fleet: Fleet) -> Ints:
        """Each route's vehicle, from 1."""
        is_settled = self.vehicle_numbers is not None and fleet.ids is None
        return np.asarray(self.vehicle_numbers) if is_settled else fleet.numbers(self.vehicle_types)

    def vehicles(self, fleet: Fleet) -> np.ndarray:
        """What files and messages call each route's vehicle."""
        return self.numbers(fleet) if fleet.ids is None else fleet.ids[self.vehicle_types]

    def within(self, fleet: Fleet) -> "Solution":
        """The fullest routes that there are vehicles for."""
        lengths = np.diff(self.offsets)
        order = np.lexsort([-lengths, self.vehicle_types])
        types, kept = self.vehicle_types[order], np.zeros(len(order), bool)
        kept[order] = np.arange(len(order)) - np.searchsorted(types, types) < fleet.count[types]
        return self.only(kept)

    def only(self, kept: Bools) -> "Solution":
        """The routes that are ``kept``."""
        lengths = np.diff(self.offsets)
        stops, offsets = self.stops[np.repeat(kept, lengths)], arrays.offsets_of(lengths * kept)
        return Solution(stops, offsets, self.vehicle_types, self.vehicle_numbers)

    def __repr__(self) -> str:
        return f"<Solution: {len(self.stops):,} stops in {self.num_routes:,} routes>"

    @classmethod
    def from_jobs(
        cls, instance: Instance, jobs: Ints, offsets: Ints, vehicle_types: ArrayLike = 0
    ) -> "Solution":
        """Routes that finish each of ``jobs`` (indices into ``instance.jobs``) before the next."""
        width = instance.jobs.stops_per_job
        return cls(width * jobs[:, None] + np.arange(width), width * offsets, vehicle_types)

    def to_jobs(self, instance: Instance) -> tuple[Ints, Ints]:
        """The jobs in the order in which they are begun, and the routes' offsets into them."""
        jobs, step = np.divmod(self.stops, instance.jobs.stops_per_job)
        return jobs[step == 0], arrays.offsets_of(step == 0)[self.offsets]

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
        rows = instance.jobs.rows[jobs].tolist()
        return [rows[first:last] for first, last in itertools.pairwise(offsets.tolist())]
