"""Joins the jobs of one kind of vehicle into routes, by Clarke and Wright's savings.

Each round tries the loose ends of the routes with the ends nearest to them, best saving first.
"""

import numpy as np

from mfsolver.kernels.jit import read_only
from mfsolver.kernels.space import Space
from mfsolver.methods.construct.chains import (
    AFTER,
    BEFORE,
    FIGURES,
    Chains,
    Joins,
    RouteAllowance,
    join_chains,
)
from mfsolver.model import OPEN, Coordinates, Deliveries, Instance, Objective
from mfsolver.model.arrays import Ints, occurrences
from mfsolver.model.route_limits import Usage
from mfsolver.model.tasks import Tasks
from mfsolver.model.tolerance import SEARCH, allowance
from mfsolver.runtime.stopping import Stop

_CANDIDATES_PER_SECOND = 1e6  # Of the first round, with the later ones, on 20,000 trips.

# The rest are rules of thumb.
_NEIGHBOURS = 100  # That each end is tried with. Farther ones seldom are the best join left.
_HASTY_NEIGHBOURS = 4  # Once time is short.
_CANDIDATES = 2_000_000  # Joins in one round, which caps its memory,
_LEAST_NEIGHBOURS = 6  # unless that leaves an end fewer than these.
_USUAL_ROUNDS = 8
_MAX_ROUNDS = 40  # More than the usual only while there are too many routes.
_ROUTES_PER_JOIN = 200  # A round that makes no more than one join in so many routes is the last.


def affordable_neighbours(num_jobs: int, seconds: float) -> int:
    """With how many others each job can be tried."""
    return int(np.clip(seconds * _CANDIDATES_PER_SECOND / num_jobs, _HASTY_NEIGHBOURS, _NEIGHBOURS))


def merged_routes(
    instance: Instance,
    tasks: Tasks,
    jobs: Ints,
    row: int,
    count: float,
    stop: Stop,
    num_neighbours: int,
) -> list[Ints]:
    """Routes of the fleet's ``row`` for ``jobs``.

    A ``stop`` hurries the work, but ends it only once ``count`` vehicles suffice or cannot.
    """
    merger = _Merger(instance, tasks.take(jobs), jobs, row)
    # Down to so many routes, a join is made even at a loss.
    num_wanted = int(min(count, len(jobs))) if instance.objective is Objective.DISTANCE else 1
    num_routes = len(jobs)
    if stop():
        num_neighbours = _HASTY_NEIGHBOURS
    for num_rounds in range(1, _MAX_ROUNDS + 1):
        num_joins = merger.join_nearest(num_neighbours, num_needed=num_routes - num_wanted)
        num_routes -= num_joins
        if num_joins <= num_routes // _ROUTES_PER_JOIN or num_routes == 1:
            break
        if num_rounds >= _USUAL_ROUNDS or stop():
            if num_routes <= count:
                break
            num_neighbours = _HASTY_NEIGHBOURS
    return [jobs[route] for route in merger.chains.routes()]


class _Merger:
    """The ``chains`` of some jobs for one row of the fleet. They hold positions among the jobs."""

    def __init__(self, instance: Instance, tasks: Tasks, jobs: Ints, row: int) -> None:
        fleet = instance.fleet
        self._instance, self._tasks, self._row = instance, tasks, row
        self._space = Space.of(instance)
        self._pickups, self._dropoffs = self._space.pickups[jobs], self._space.dropoffs[jobs]
        self._vehicle = RouteAllowance(
            most=Usage.most(fleet, row, SEARCH),
            earliest=float(fleet.earliest[row]),
            latest=float(allowance(fleet.latest[row], SEARCH)),
        )
        self.chains = Chains.apart(self._figures_alone(jobs), self._can_turn())

    def join_nearest(self, num_neighbours: int, num_needed: int) -> int:
        """One round. Returns the number of joins, of which ``num_needed`` may be at a loss."""
        tails, heads = self.chains.open_at(AFTER), self.chains.open_at(BEFORE)
        at_tail, at_head = _candidates(
            self._space, self._dropoffs[tails], self._pickups[heads], num_neighbours
        )
        tails, heads = tails[at_tail], heads[at_head]
        if self.chains.can_turn:  # Each end is then its own nearest.
            is_pair = tails != heads
            tails, heads = tails[is_pair], heads[is_pair]
        return join_chains(self.chains, self._best_first(tails, heads), self._vehicle, num_needed)

    def _best_first(self, tails: Ints, heads: Ints) -> Joins:
        """By the distance saved, less what could be driven in the wait that a join forces."""
        instance, figures = self._instance, self.chains.figures
        origins, destinations = self._tasks.last[tails], self._tasks.first[heads]
        lengths = instance.metric.pairs(origins, destinations)
        times = instance.travel_times(origins, destinations)
        savings = figures["way_home"][tails] + figures["way_out"][heads] - lengths
        savings += instance.fleet.fixed_cost[self._row]
        waits = figures["earliest"][heads] - figures["latest"][tails]
        waits = np.maximum(waits - figures["duration"][tails] - times, 0)
        order = np.argsort(waits * instance.speed - savings, kind="stable")
        order = order[np.isfinite(lengths[order])]  # Some places have no road between them.
        return Joins(
            tails=read_only(tails[order]),
            heads=read_only(heads[order]),
            lengths=read_only(lengths[order]),
            times=read_only(times[order]),
            pays=read_only(savings[order] >= 0),
        )

    def _figures_alone(self, jobs: Ints) -> np.ndarray:
        instance, tasks = self._instance, self._tasks
        start, end = instance.fleet.start[self._row], instance.fleet.end[self._row]
        figures = np.zeros(len(jobs), FIGURES)
        figures["jobs"] = 1
        if isinstance(instance.jobs, Deliveries):  # Shipments are on board one at a time.
            figures["load"] = instance.jobs.load[jobs]
        figures["length"], figures["duration"] = tasks.length, tasks.duration
        figures["earliest"], figures["latest"] = tasks.earliest, tasks.latest
        figures["way_out"] = instance.metric.pairs(start, tasks.first)
        figures["time_out"] = instance.travel_times(start, tasks.first)
        if end != OPEN:
            figures["way_home"] = instance.metric.pairs(tasks.last, end)
            figures["time_home"] = instance.travel_times(tasks.last, end)
        return figures

    def _can_turn(self) -> bool:
        """Whether every route is as good backwards."""
        instance, tasks = self._instance, self._tasks
        return bool(
            isinstance(instance.jobs, Deliveries)
            and isinstance(instance.metric, Coordinates)
            and instance.fleet.end[self._row] == instance.fleet.start[self._row]
            and not np.isfinite([tasks.earliest, tasks.latest]).any()
        )


def _candidates(space: Space, tails: Ints, heads: Ints, most: int) -> tuple[Ints, Ints]:
    """Positions among the places ``tails`` and ``heads``: each tail with its nearest heads.

    Tails at one place would all find the same few heads. So each also gets a head of its own, as
    far past the nearest as the tail is past the first at its place.
    """
    count = min(max(_CANDIDATES // len(tails), _LEAST_NEIGHBOURS), most, len(heads))
    along_curve = np.argsort(heads, kind="stable")
    nearest = space.nearest(tails, heads[along_curve], count).found
    own = (nearest[:, 0] + occurrences(tails) + 1) % len(heads)
    found = np.column_stack([nearest, own])
    return np.repeat(np.arange(len(tails)), count + 1), along_curve[found.ravel()]
