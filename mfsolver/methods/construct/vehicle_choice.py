"""Which row of the fleet a job goes to, before there are routes."""

from dataclasses import fields

import numpy as np

from mfsolver.evaluation.unservable import can_serve
from mfsolver.kernels.space import Space
from mfsolver.model import Fleet, Instance
from mfsolver.model.arrays import Floats, Ints, occurrences, offsets_of
from mfsolver.model.tasks import Tasks

NO_ROW = -1

# Rows that are tried for one job in one round. A rule of thumb: it covers a fleet that is given by
# types, and keeps the work linear for one that is given vehicle by vehicle.
_CHOICES = 32


class VehicleKinds:
    """Groups the rows that differ in no more than name and count. The first stands for its kind.

    Attributes
    ----------
    counts
        (rows,) the vehicles of each kind at its first row, and 0 at the others.
    """

    def __init__(self, fleet: Fleet) -> None:
        names = [field.name for field in fields(fleet) if field.name not in ("count", "ids")]
        table = np.column_stack([getattr(fleet, name) for name in names])
        _, firsts, inverse = np.unique(table, axis=0, return_index=True, return_inverse=True)
        self._fleet = fleet
        self._kind_of_row = firsts[inverse.ravel()]
        self.counts = np.bincount(self._kind_of_row, fleet.count, fleet.num_types)

    def own_rows(self, kinds: Ints) -> Ints:
        """Spreads each kind's routes over its rows. Those that are too many go to its last row."""
        rows = np.argsort(self._kind_of_row, kind="stable")
        first_of_kind = np.searchsorted(self._kind_of_row[rows], kinds)
        last_of_kind = np.searchsorted(self._kind_of_row[rows], kinds, "right") - 1
        # Vehicles are numbered through `rows`, and each route takes the next one of its kind.
        vehicles_before = offsets_of(np.minimum(self._fleet.count, len(kinds))[rows].astype(int))
        vehicles = vehicles_before[first_of_kind] + occurrences(kinds)
        positions = np.searchsorted(vehicles_before, vehicles, "right") - 1
        return rows[np.minimum(positions, last_of_kind)]


def best_rows(instance: Instance, tasks: Tasks, jobs: Ints, counts: Floats) -> Ints:
    """For each job, the largest and then nearest row that can serve it, or :data:`NO_ROW`.

    Only rows with ``counts`` above 0 are tried, and of many rows only some.
    """
    fleet = instance.fleet
    tasks, loads = tasks.take(jobs), instance.jobs.load[jobs]
    best = np.full(len(jobs), NO_ROW)
    best_capacity = np.full(len(jobs), -np.inf)
    best_way = np.full(len(jobs), np.inf)
    for rows in _choices(instance, jobs, np.flatnonzero(counts > 0)):
        capacity = fleet.capacity[rows]
        way = instance.metric.pairs(fleet.start[rows], tasks.first)
        is_better = (capacity > best_capacity) | ((capacity == best_capacity) & (way < best_way))
        is_better &= can_serve(instance, tasks, loads, rows)
        best = np.where(is_better, rows, best)
        best_capacity = np.where(is_better, capacity, best_capacity)
        best_way = np.where(is_better, way, best_way)
    return best


def _choices(instance: Instance, jobs: Ints, rows: Ints) -> Ints:
    """(choices, jobs or 1): all of a few ``rows``, or else the nearest and as many at random."""
    if len(rows) <= _CHOICES:
        return rows[:, None]
    space = Space.of(instance)
    half = _CHOICES // 2
    rows = rows[np.argsort(space.starts[rows], kind="stable")]
    nearest = space.nearest(space.pickups[jobs], space.starts[rows], half, inbound=True).found
    others = np.random.default_rng(len(rows)).integers(len(rows), size=(half, len(jobs)))
    return rows[np.vstack([nearest.T, others])]
