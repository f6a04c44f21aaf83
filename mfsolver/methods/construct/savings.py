"""Clarke and Wright's savings on nearest neighbours: a start for any instance, in linear time.

Shipments are done one at a time. Where the fleet is tight, the plan may use too many vehicles.
"""

import heapq
from dataclasses import fields

import numpy as np

from mfsolver.evaluation.unservable import can_serve
from mfsolver.kernels.nearest import build_tree, search
from mfsolver.kernels.space import Space
from mfsolver.methods.construct.merging import affordable_neighbours, merged_routes
from mfsolver.model import Fleet, Instance, Objective, Solution, arrays
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.tasks import Tasks
from mfsolver.model.tolerance import SEARCH
from mfsolver.runtime.stopping import Stop

_CHOICES = 32  # Rows of the fleet that are tried for one job in one round.
_ROUNDS_PER_JOB, _SPARE_ROUNDS = 4, 200_000  # How often jobs may be dealt out, in all.
_LINK_SHARE = 0.1  # A guess at the empty drive before a job, in mean jobs.


def savings_routes(instance: Instance, stop: Stop, seconds: float = np.inf) -> Solution:
    """Each job goes to the largest, then nearest, vehicles that are left and can serve it.

    The jobs of the routes that a kind of vehicle has no room for are dealt out again. The fewer
    ``seconds`` there are, the fewer neighbours are tried.
    """
    fleet, tasks = instance.fleet, Tasks.of(instance, SEARCH)
    kind_of_row = _first_equal_row(fleet)
    counts = np.bincount(kind_of_row, fleet.count, fleet.num_types)
    left, free = np.arange(instance.num_jobs), counts.copy()
    neighbours = affordable_neighbours(len(left), seconds)
    budget = _ROUNDS_PER_JOB * len(left) + _SPARE_ROUNDS
    work = tasks.duration + _LINK_SHARE * (tasks.duration.mean() or 1)
    routes: list[Ints] = []
    kinds: list[int] = []
    while len(left):
        budget -= len(left)
        is_last = not free.any() or budget < 0 or stop()
        row_of = _best_rows(instance, tasks, left, counts if is_last else free)
        if (row_of < 0).all() and not is_last:
            row_of, is_last = _best_rows(instance, tasks, left, counts), True
        if is_last:
            row_of[row_of < 0] = counts.argmax()
        surplus = [left[row_of < 0]]
        for turn, (row, jobs) in enumerate(_by_row(left, row_of)):
            if turn >= _CHOICES and stop():
                built = list(jobs[:, None])
            else:
                built = merged_routes(instance, tasks, jobs, row, free[row], stop, neighbours)
            if instance.objective is Objective.MAKESPAN:
                built = _shared_out(built, int(min(free[row], len(jobs))), work)
            built.sort(key=len, reverse=True)
            kept = len(built) if is_last else int(min(free[row], len(built)))
            routes += built[:kept]
            kinds += [row] * kept
            surplus += built[kept:]
            free[row] = max(free[row] - kept, 0)
        left = np.sort(np.concatenate(surplus))
    offsets = arrays.offsets_of(list(map(len, routes)))
    rows = _own_rows(fleet, kind_of_row, np.array(kinds))
    return Solution.from_jobs(instance, np.concatenate(routes), offsets, rows)


def _first_equal_row(fleet: Fleet) -> Ints:
    """For each row, the first that differs from it in no more than its name and its count."""
    names = [field.name for field in fields(fleet) if field.name not in ("count", "ids")]
    table = np.column_stack([getattr(fleet, name) for name in names])
    _, firsts, inverse = np.unique(table, axis=0, return_index=True, return_inverse=True)
    return firsts[inverse.ravel()]


def _own_rows(fleet: Fleet, kind_of_row: Ints, kinds: Ints) -> Ints:
    """Spreads each kind's routes over its rows. Those that are too many go to its last row."""
    by_kind = np.argsort(kind_of_row, kind="stable")
    sorted_kinds = kind_of_row[by_kind]
    vehicles_before = arrays.offsets_of(np.minimum(fleet.count, len(kinds))[by_kind].astype(int))
    vehicle = vehicles_before[np.searchsorted(sorted_kinds, kinds)] + arrays.occurrences(kinds)
    last = np.searchsorted(sorted_kinds, kinds, "right") - 1
    return by_kind[np.minimum(np.searchsorted(vehicles_before, vehicle, "right") - 1, last)]


def _by_row(jobs: Ints, row_of: Ints) -> list[tuple[int, Ints]]:
    order = np.argsort(row_of, kind="stable")
    rows, firsts = np.unique(row_of[order], return_index=True)
    groups = zip(rows.tolist(), np.split(jobs[order], firsts[1:]), strict=True)
    return [(row, mine) for row, mine in groups if row >= 0]


def _shared_out(routes: list[Ints], count: int, durations: Floats) -> list[Ints]:
    """Cuts the routes into ``count`` pieces in all, so that the longest takes little time."""
    clocks = [np.cumsum(durations[route]) for route in routes]
    pieces = [1] * len(routes)
    longest = [(-clock[-1], at) for at, clock in enumerate(clocks)]
    heapq.heapify(longest)
    for _ in range(count - len(routes)):
        while longest and pieces[longest[0][1]] == len(routes[longest[0][1]]):
            heapq.heappop(longest)  # Each of its jobs has a vehicle already.
        at = longest[0][1]
        pieces[at] += 1
        heapq.heapreplace(longest, (-clocks[at][-1] / pieces[at], at))
    shared = []
    for route, clock, parts in zip(routes, clocks, pieces, strict=True):
        middles = (clock + np.append(0, clock[:-1])) / 2
        cuts = np.unique(np.searchsorted(middles, clock[-1] * np.arange(1, parts) / parts))
        shared += np.split(route, cuts[(cuts > 0) & (cuts < len(route))])
    return shared


def _best_rows(instance: Instance, tasks: Tasks, jobs: Ints, counts: Floats) -> Ints:
    """For each job, the largest and then nearest of its choices that can serve it, or -1."""
    fleet, loads, tasks = instance.fleet, instance.jobs.load[jobs], tasks.take(jobs)
    best = np.full(len(jobs), -1)
    room, reach = np.full(len(jobs), -np.inf), np.full(len(jobs), np.inf)
    for rows in _choices(instance, jobs, np.flatnonzero(counts > 0)):
        capacity, away = fleet.capacity[rows], instance.metric.pairs(fleet.start[rows], tasks.first)
        is_better = (capacity > room) | ((capacity == room) & (away < reach))
        is_better &= can_serve(instance, tasks, loads, rows)
        best = np.where(is_better, rows, best)
        room, reach = np.where(is_better, capacity, room), np.where(is_better, away, reach)
    return best


def _choices(instance: Instance, jobs: Ints, rows: Ints) -> Ints:
    """(choices, jobs or 1): all of a few ``rows``, or else the nearest and some at random."""
    if len(rows) <= _CHOICES:
        return rows[:, None]
    space, half = Space.of(instance), _CHOICES // 2
    rows, tolls = rows[np.argsort(space.starts[rows], kind="stable")], np.zeros(len(rows))
    nearest, lengths = np.empty((len(jobs), half), np.int64), np.empty((len(jobs), half))
    starts = space.starts[rows]
    tree = build_tree(space.geometry[0], starts, tolls)
    search(space.geometry, tree, starts, tolls, space.pickups[jobs], True, nearest, lengths)
    others = np.random.default_rng(len(rows)).integers(len(rows), size=(half, len(jobs)))
    return rows[np.vstack([nearest.T, others])]
