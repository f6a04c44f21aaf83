"""Clarke and Wright's savings on nearest neighbours: a start for any instance, in linear time.

Shipments are done one at a time. Where the fleet is tight, the plan may use too many vehicles.
"""

import heapq

import numpy as np

from mfsolver.methods.construct.merging import affordable_neighbours, merged_routes
from mfsolver.methods.construct.vehicle_choice import NO_ROW, VehicleKinds, best_rows
from mfsolver.model import Instance, Objective, Solution
from mfsolver.model.arrays import Floats, Ints, offsets_of
from mfsolver.model.tasks import Tasks
from mfsolver.model.tolerance import SEARCH
from mfsolver.runtime.stopping import Stop

# Rules of thumb. The first three keep the work linear, however many rows the fleet has.
_DEALS_PER_JOB = 4  # How often a job may be dealt out, on average,
_SPARE_DEALS = 200_000  # with so many more in all, so that a small instance is never cut short.
_ROWS_ALWAYS_MERGED = 32  # In one round. After a stop, later rows get a route for each job.
_LINK_SHARE = 0.1  # A guess at the empty drive before a job, in mean jobs.


def savings_routes(instance: Instance, stop: Stop, seconds: float = np.inf) -> Solution:
    """Each job goes to the largest, then nearest, vehicles that are left and can serve it.

    The jobs of the routes that a kind of vehicle has no room for are dealt out again. The fewer
    ``seconds`` there are, the fewer neighbours are tried.
    """
    dealer = _Dealer(instance, stop, affordable_neighbours(instance.num_jobs, seconds))
    jobs = np.arange(instance.num_jobs)
    deals_left = _DEALS_PER_JOB * len(jobs) + _SPARE_DEALS
    while len(jobs):
        deals_left -= len(jobs)
        if deals_left < 0 or not dealer.has_free_vehicles or stop():
            dealer.deal_to_any_vehicles(jobs)
            break
        jobs = dealer.deal_to_free_vehicles(jobs)
    return dealer.solution()


class _Dealer:
    """The routes so far, and the vehicles of each kind that are still free."""

    def __init__(self, instance: Instance, stop: Stop, num_neighbours: int) -> None:
        self._instance, self._stop, self._num_neighbours = instance, stop, num_neighbours
        self._tasks = Tasks.of(instance, SEARCH)
        self._times = self._tasks.duration + _LINK_SHARE * (self._tasks.duration.mean() or 1)
        self._kinds = VehicleKinds(instance.fleet)
        self._free = self._kinds.counts.copy()
        self._routes: list[Ints] = []
        self._kind_of_route: list[int] = []

    @property
    def has_free_vehicles(self) -> bool:
        return bool(self._free.any())

    def deal_to_free_vehicles(self, jobs: Ints) -> Ints:
        """Keeps the fullest routes that there are vehicles for, and returns the other jobs."""
        row_of_job = best_rows(self._instance, self._tasks, jobs, self._free)
        if (row_of_job == NO_ROW).all():  # Another round would fare no better.
            self.deal_to_any_vehicles(jobs)
            return np.empty(0, np.int64)
        left_over = [jobs[row_of_job == NO_ROW]]
        for row, routes in self._routes_by_row(jobs, row_of_job).items():
            num_kept = int(min(self._free[row], len(routes)))
            self._keep(row, routes[:num_kept])
            left_over += routes[num_kept:]
        return np.sort(np.concatenate(left_over))

    def deal_to_any_vehicles(self, jobs: Ints) -> None:
        """Puts every job in a route, even where no vehicle is left or none can serve it."""
        counts = self._kinds.counts
        row_of_job = best_rows(self._instance, self._tasks, jobs, counts)
        row_of_job[row_of_job == NO_ROW] = counts.argmax()
        for row, routes in self._routes_by_row(jobs, row_of_job).items():
            self._keep(row, routes)

    def solution(self) -> Solution:
        offsets = offsets_of([len(route) for route in self._routes])
        rows = self._kinds.own_rows(np.array(self._kind_of_route))
        return Solution.from_jobs(self._instance, np.concatenate(self._routes), offsets, rows)

    def _routes_by_row(self, jobs: Ints, row_of_job: Ints) -> dict[int, list[Ints]]:
        """Each row's routes for its jobs, fullest first."""
        instance, stop = self._instance, self._stop
        by_row: dict[int, list[Ints]] = {}
        for row, mine in _jobs_by_row(jobs, row_of_job).items():
            free = self._free[row]
            if len(by_row) >= _ROWS_ALWAYS_MERGED and stop():
                routes = list(mine[:, None])
            else:
                routes = merged_routes(
                    instance, self._tasks, mine, row, free, stop, self._num_neighbours
                )
            if instance.objective is Objective.MAKESPAN:
                routes = _shared_out(routes, int(min(free, len(mine))), self._times)
            by_row[row] = sorted(routes, key=len, reverse=True)
        return by_row

    def _keep(self, row: int, routes: list[Ints]) -> None:
        self._routes += routes
        self._kind_of_route += [row] * len(routes)
        self._free[row] = max(self._free[row] - len(routes), 0)


def _jobs_by_row(jobs: Ints, row_of_job: Ints) -> dict[int, Ints]:
    order = np.argsort(row_of_job, kind="stable")
    rows, firsts = np.unique(row_of_job[order], return_index=True)
    groups = zip(rows.tolist(), np.split(jobs[order], firsts[1:]), strict=True)
    return {row: mine for row, mine in groups if row != NO_ROW}


def _shared_out(routes: list[Ints], count: int, times: Floats) -> list[Ints]:
    """Cuts the routes into ``count`` pieces in all, so that the longest takes little time."""
    clocks = [np.cumsum(times[route]) for route in routes]
    shared = []
    for route, clock, num_pieces in zip(routes, clocks, _apportion(clocks, count), strict=True):
        # A job goes to the piece that holds its middle.
        middles = (clock + np.append(0, clock[:-1])) / 2
        borders = clock[-1] * np.arange(1, num_pieces) / num_pieces
        cuts = np.unique(np.searchsorted(middles, borders))
        shared += np.split(route, cuts[(cuts > 0) & (cuts < len(route))])
    return shared


def _apportion(clocks: list[Floats], count: int) -> list[int]:
    """Each route's share of ``count`` vehicles, which are no more than the jobs.

    ``clocks`` has the time at which each job of a route is over. Each spare vehicle goes to the
    route whose pieces are then the longest.
    """
    num_pieces = [1] * len(clocks)
    longest_first = [(-clock[-1], route) for route, clock in enumerate(clocks) if len(clock) > 1]
    heapq.heapify(longest_first)
    for _ in range(count - len(clocks)):
        _, route = heapq.heappop(longest_first)
        num_pieces[route] += 1
        if num_pieces[route] < len(clocks[route]):  # Or else each of its jobs has a vehicle.
            heapq.heappush(longest_first, (-clocks[route][-1] / num_pieces[route], route))
    return num_pieces
