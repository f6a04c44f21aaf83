"""An instance as the tables that the kernels of this package take."""

import numpy as np

from mfsolver.kernels.space import Space
from mfsolver.kernels.terms import NOWHERE, TASK, VEHICLE, Prices, Record
from mfsolver.methods.construct.insertion import complete
from mfsolver.model import Instance, Objective
from mfsolver.model.arrays import Bools, Ints, offsets_of
from mfsolver.model.objective import vehicle_premium
from mfsolver.model.routes import Routes
from mfsolver.model.tasks import Tasks
from mfsolver.model.tolerance import SEARCH, allowance

_LEAST_TRIES, _MAX_TRIES = 1e6, 3e8  # Pairs of a job and a link that one completion may look at.
_TRIES_PER_SECOND = 1e8


class LinkTables:
    """``tables`` and the ``prices`` that make every limit hard.

    Attributes
    ----------
    horizon
        The time from the first window to the last, or 0 without windows.
    longest
        No link is longer than this.
    cost_unit
        The cost, in the instance's terms, of a price of 1.
    """

    def __init__(self, instance: Instance, locked: Bools | None = None) -> None:
        self.instance, self.space = instance, Space.of(instance)
        fleet, space, tasks = instance.fleet, self.space, Tasks.of(instance, SEARCH)
        pace = instance.speed / space.unit
        given = np.append(tasks.earliest, tasks.latest)
        given = given[np.isfinite(given)]
        origin = given.min() if len(given) else 0.0
        self.horizon = float((given.max(initial=origin) - origin) * pace)
        self.has_windows = bool(len(given))
        self._origin, self._pace = origin, pace

        self.tasks = np.zeros(instance.num_jobs, TASK)
        self.tasks["pickup"], self.tasks["dropoff"] = space.pickups, space.dropoffs
        self.tasks["length"], self.tasks["load"] = tasks.length / space.unit, instance.jobs.load
        self.set_times(self.tasks, tasks)
        self.tasks["is_locked"] = False if locked is None else locked
        self.vehicles = np.zeros(fleet.num_types + 1, VEHICLE)
        self.vehicles[-1] = (
            NOWHERE,
            NOWHERE,
            np.inf,
            np.inf,
            np.inf,
            np.inf,
            -np.inf,
            np.inf,
            0,
            0,
        )
        real = self.vehicles[:-1]
        real["earliest"] = (fleet.earliest - origin) * pace
        real["latest"] = (allowance(fleet.latest, SEARCH) - origin) * pace
        real["capacity"] = allowance(fleet.capacity)
        real["start"], real["end"], real["max_jobs"] = space.starts, space.ends, fleet.max_jobs
        real["max_distance"] = allowance(fleet.max_distance, SEARCH) / space.unit + 1e-300
        real["max_duration"] = allowance(fleet.max_duration, SEARCH) * pace + 1e-300
        self.cost_unit = (float(fleet.distance_cost.max()) or 1.0) * space.unit
        real["distance_cost"] = fleet.distance_cost * space.unit / self.cost_unit
        real["fixed_cost"] = fleet.fixed_cost / self.cost_unit

        points, _, matrix = space.geometry
        self.longest = (
            float(matrix.max(initial=0) + 2 * np.linalg.norm(np.ptp(points, axis=0))) or 1.0
        )
        if instance.objective is Objective.VEHICLES:
            real["fixed_cost"] += vehicle_premium(self.longest, real["fixed_cost"].max())
        unserved = 10 * (3 * self.longest + float(real["fixed_cost"].max()))
        self.tables = (space.geometry, self.tasks, self.vehicles)
        self.prices = Prices(1.0, 0.0, np.inf, np.inf, unserved)
        self.counts = np.minimum(fleet.count, instance.num_jobs).astype(np.int64)
        self._by_time = np.argsort(
            np.where(np.isinf(tasks.latest), np.inf, tasks.earliest), kind="stable"
        )

    def set_times(self, table: Record, tasks: Tasks) -> None:
        """Fills in a table of :data:`TASK` with the times of ``tasks``, on the kernels' clock."""
        table["duration"] = tasks.duration * self._pace
        table["earliest"] = (tasks.earliest - self._origin) * self._pace
        table["latest"] = (tasks.latest - self._origin) * self._pace

    def dispatched(self, tour: Ints | None = None, seconds: float = np.inf) -> Routes:
        """Cuts a ``tour`` into routes, or else gives the jobs, by time, to the nearest vehicles."""
        reach = int(np.clip(_tries(seconds) / len(self.tasks), 100, 5000)) if tour is None else 1
        nothing = Routes(np.empty(0, np.int64), np.zeros(1, np.int64))
        routes = self._complete(nothing, self._by_time if tour is None else tour, reach)
        return self.completed(routes, seconds) if self.num_unserved(routes) else routes

    def completed(self, routes: Routes, seconds: float = np.inf) -> Routes:
        """Feasible routes that are as much like the given ones as insertion can make them."""
        loose = len(self.tasks) - len(routes.jobs) + self.num_unserved(routes)
        reach = 0 if loose * len(self.tasks) <= _tries(seconds) else 200
        return self._complete(routes, self._by_time, reach)

    def num_unserved(self, routes: Routes) -> int:
        return int(np.diff(routes.offsets)[routes.rows() == len(self.counts)].sum())

    def _complete(self, routes: Routes, order: Ints, reach: int) -> Routes:
        columns = (routes.jobs, routes.offsets[:-1], np.diff(routes.offsets), routes.rows())
        plan = tuple(np.array(column, np.int64) for column in columns)
        jobs, _, sizes, rows = complete(
            self.tables, self.prices, plan, order, self.counts.copy(), reach
        )
        return Routes(jobs, offsets_of(sizes[sizes > 0]), rows[sizes > 0])


def _tries(seconds: float) -> float:
    return float(np.clip(seconds * _TRIES_PER_SECOND, _LEAST_TRIES, _MAX_TRIES))
