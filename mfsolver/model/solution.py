"""A plan, as flat integer arrays. Only the evaluator says what it costs."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError
from mfsolver.model import arrays
from mfsolver.model.arrays import Ints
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
    """

    stops: Ints
    offsets: Ints
    vehicle_types: Ints

    def __init__(self, stops: ArrayLike, offsets: ArrayLike, vehicle_types: ArrayLike = 0) -> None:
        stops = arrays.indices("stops", stops).reshape(-1)
        offsets = arrays.indices("offsets", offsets).reshape(-1)
        lengths = np.diff(offsets)
        if not len(offsets) or offsets[0] != 0 or offsets[-1] != len(stops) or np.any(lengths < 0):
            raise InputError(f"offsets must rise from 0 to {len(stops)}, the number of stops.")
        types = arrays.indices("vehicle_types", vehicle_types, lengths.shape)
        arrays.set_fields(
            self,
            stops=stops,
            offsets=arrays.indices("offsets", np.unique(offsets)),
            vehicle_types=arrays.indices("vehicle_types", types[lengths > 0]),
        )

    @property
    def num_routes(self) -> int:
        return len(self.offsets) - 1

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
