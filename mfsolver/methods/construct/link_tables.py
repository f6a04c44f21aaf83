"""An instance as the tables of :mod:`mfsolver.kernels.terms`, and plans by insertion on them."""

import numpy as np

from mfsolver.kernels.packed import PackedRoutes
from mfsolver.kernels.space import Space
from mfsolver.kernels.terms import NOWHERE, TASK, VEHICLE, Prices, Record, Tables
from mfsolver.methods.construct.insertion import ANYWHERE, NEWEST_ROUTE, complete_routes
from mfsolver.model import Instance, Objective
from mfsolver.model.arrays import Bools, Ints
from mfsolver.model.objective import vehicle_premium
from mfsolver.model.routes import Routes
from mfsolver.model.tasks import Tasks
from mfsolver.model.tolerance import SEARCH, allowance

# A try is a pair of a job and a link that insertion looks at. These rules of thumb keep one
# completion between a hundredth of a second and a few seconds.
_TRIES_PER_SECOND = 1e8
_LEAST_TRIES, _MOST_TRIES = 1e6, 3e8
_LEAST_REACH, _MOST_REACH = 100, 5000  # Routes that a job is tried on when dispatching,
_COMPLETION_REACH = 200  # and when too many jobs are loose to try every link.

# A job without a vehicle pays this many times the most that a route of its own could cost. Also a
# rule of thumb: serving it must outweigh the detours that make room for it.
_UNSERVED_FACTOR = 10
_LEGS_OF_ONE_JOB = 3

_ALMOST_ZERO = 1e-300  # Added to limits, which the kernels divide by.


class LinkTables:
    """An instance on the kernels' scales of distance, time and cost.

    Attributes
    ----------
    tables
        For the kernels: read-only views of the space's geometry, ``tasks`` and ``vehicles``.
    prices
        Those that make every limit hard.
    counts
        The vehicles of each row of the fleet, but no more than there are jobs.
    horizon
        The time from the first window to the last, or 0 without windows.
    longest
        No link is longer than this.
    cost_unit
        The cost, in the instance's terms, of a price of 1.
    """

    def __init__(self, instance: Instance, locked: Bools | None = None) -> None:
        self.instance = instance
        self.space = Space.of(instance)
        fleet, tasks = instance.fleet, Tasks.of(instance, SEARCH)

        # The kernels' clock starts at the first window, and a vehicle drives 1 in a time of 1.
        moments = np.append(tasks.earliest, tasks.latest)
        moments = moments[np.isfinite(moments)]
        self.has_windows = len(moments) > 0
        self._origin = moments.min() if self.has_windows else 0.0
        self._pace = instance.speed / self.space.unit
        self.horizon = float((moments.max(initial=self._origin) - self._origin) * self._pace)

        points, matrix = self.space.geometry.points, self.space.geometry.matrix
        diagonal = np.linalg.norm(np.ptp(points, axis=0))  # No arc is twice as long as its chord.
        self.longest = float(matrix.max(initial=0) + 2 * diagonal) or 1.0
        self.cost_unit = (float(fleet.distance_cost.max()) or 1.0) * self.space.unit

        self.tasks = self._task_table(tasks, locked)
        self.vehicles = np.append(self._vehicle_table(), _stand_in())
        self.tables = Tables.of(self.space.geometry, self.tasks, self.vehicles)
        self.counts = np.minimum(fleet.count, instance.num_jobs).astype(np.int64)
        dearest_route = _LEGS_OF_ONE_JOB * self.longest + float(self.vehicles["fixed_cost"].max())
        unserved = _UNSERVED_FACTOR * dearest_route
        self.prices = Prices(usual=1.0, stiffness=0.0, rate=np.inf, far=np.inf, unserved=unserved)
        urgency = np.where(np.isinf(tasks.latest), np.inf, tasks.earliest)
        self._by_time = np.argsort(urgency, kind="stable")

    def set_times(self, table: Record, tasks: Tasks) -> None:
        """Fills in a table of :data:`TASK` with the times of ``tasks``, on the kernels' clock."""
        table["duration"] = tasks.duration * self._pace
        table["earliest"] = (tasks.earliest - self._origin) * self._pace
        table["latest"] = (tasks.latest - self._origin) * self._pace

    def dispatched(self, tour: Ints | None = None, seconds: float = np.inf) -> Routes:
        """Cuts a ``tour`` into routes, or else gives the jobs, by time, to the nearest vehicles."""
        nothing = Routes(np.empty(0, np.int64), np.zeros(1, np.int64))
        if tour is None:
            reach = int(np.clip(_tries(seconds) / len(self.tasks), _LEAST_REACH, _MOST_REACH))
            routes = self._complete(nothing, self._by_time, reach)
        else:
            routes = self._complete(nothing, tour, NEWEST_ROUTE)
        return self.completed(routes, seconds) if self.num_unserved(routes) else routes

    def completed(self, routes: Routes, seconds: float = np.inf) -> Routes:
        """Feasible routes that are as much like the given ones as insertion can make them."""
        num_loose = len(self.tasks) - len(routes.jobs) + self.num_unserved(routes)
        can_try_all = num_loose * len(self.tasks) <= _tries(seconds)
        return self._complete(routes, self._by_time, ANYWHERE if can_try_all else _COMPLETION_REACH)

    def num_unserved(self, routes: Routes) -> int:
        """The jobs that ride on the stand-in."""
        return int(np.diff(routes.offsets)[routes.rows() == len(self.counts)].sum())

    def _complete(self, routes: Routes, order: Ints, reach: int) -> Routes:
        given, free = PackedRoutes.of(routes), self.counts.copy()
        return complete_routes(self.tables, self.prices, given, order, free, reach).unpacked()

    def _task_table(self, tasks: Tasks, locked: Bools | None) -> Record:
        table = np.zeros(self.instance.num_jobs, TASK)
        table["pickup"], table["dropoff"] = self.space.pickups, self.space.dropoffs
        table["length"] = tasks.length / self.space.unit
        table["load"] = self.instance.jobs.load
        if locked is not None:
            table["is_locked"] = locked
        self.set_times(table, tasks)
        return table

    def _vehicle_table(self) -> Record:
        fleet, space = self.instance.fleet, self.space
        table = np.zeros(fleet.num_types, VEHICLE)
        table["start"], table["end"] = space.starts, space.ends
        table["earliest"] = (fleet.earliest - self._origin) * self._pace
        table["latest"] = (allowance(fleet.latest, SEARCH) - self._origin) * self._pace
        table["capacity"] = allowance(fleet.capacity)
        table["max_jobs"] = fleet.max_jobs
        table["max_distance"] = allowance(fleet.max_distance, SEARCH) / space.unit + _ALMOST_ZERO
        table["max_duration"] = allowance(fleet.max_duration, SEARCH) * self._pace + _ALMOST_ZERO
        table["distance_cost"] = fleet.distance_cost * space.unit / self.cost_unit
        table["fixed_cost"] = fleet.fixed_cost / self.cost_unit
        if self.instance.objective is Objective.VEHICLES:
            table["fixed_cost"] += vehicle_premium(self.longest, table["fixed_cost"].max())
        return table


def _stand_in() -> Record:
    """A vehicle that is nowhere, and has no limit and no cost."""
    table = np.zeros(1, VEHICLE)
    table["start"] = table["end"] = NOWHERE
    table["earliest"], table["latest"] = -np.inf, np.inf
    for limit in ("capacity", "max_jobs", "max_distance", "max_duration"):
        table[limit] = np.inf
    return table


def _tries(seconds: float) -> float:
    return float(np.clip(seconds * _TRIES_PER_SECOND, _LEAST_TRIES, _MOST_TRIES))
