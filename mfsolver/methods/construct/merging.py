"""Joins the jobs of one kind of vehicle into routes, by Clarke and Wright's savings."""

import numpy as np
from numba import types

from mfsolver.kernels.jit import helper, kernel, reads, writes
from mfsolver.kernels.nearest import build_tree, search
from mfsolver.kernels.schedule import follow
from mfsolver.kernels.space import Space
from mfsolver.model import OPEN, Coordinates, Deliveries, Instance, Objective
from mfsolver.model.arrays import Floats, Ints, occurrences
from mfsolver.model.tasks import Tasks
from mfsolver.model.tolerance import SEARCH, allowance
from mfsolver.runtime.stopping import Stop

# A route's figures, kept at both its ends. The last four are that end's own legs.
_JOBS, _LOAD, _LENGTH, _DURATION, _EARLIEST, _LATEST, _OUT, _HOME, _OUT_TIME, _HOME_TIME = range(10)
_CANDIDATES = 2_000_000  # In one round.
_CANDIDATES_PER_SECOND = 1e6  # Of the first round, with the later ones, on 20,000 trips.
_NEIGHBOURS, _HASTY_NEIGHBOURS = 100, 4
_USUAL_ROUNDS, _MAX_ROUNDS = 8, 40  # More than the usual only while there are too many routes.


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
    neighbours: int,
) -> list[Ints]:
    """Routes of the fleet's ``row`` for ``jobs``.

    A ``stop`` hurries the work, but ends it only once ``count`` vehicles suffice or cannot.
    """
    fleet, metric = instance.fleet, instance.metric
    tasks, space = tasks.take(jobs), Space.of(instance)
    is_delivery = isinstance(instance.jobs, Deliveries)
    end = tasks.last if fleet.end[row] == OPEN else fleet.end[row]
    legs = ((fleet.start[row], tasks.first), (tasks.last, end))
    loads = instance.jobs.load[jobs] if is_delivery else np.zeros(len(jobs))
    columns = [np.ones(len(jobs)), loads, *tasks[2:], *(metric.pairs(*leg) for leg in legs)]
    table = np.column_stack([*columns, *(instance.travel_times(*leg) for leg in legs)])
    most = [fleet.max_jobs, fleet.capacity, fleet.max_distance, fleet.max_duration, fleet.latest]
    limits = (*allowance([column[row] for column in most], SEARCH), fleet.earliest[row])
    can_turn = (
        is_delivery
        and isinstance(metric, Coordinates)
        and fleet.end[row] == fleet.start[row]
        and not np.isfinite([tasks.earliest, tasks.latest]).any()
    )
    links, other_end = np.full((len(jobs), 2), -1), np.arange(len(jobs))
    wanted = min(count, len(jobs)) if instance.objective is Objective.DISTANCE else 1
    num_routes, neighbours = len(jobs), _HASTY_NEIGHBOURS if stop() else neighbours
    for done in range(1, _MAX_ROUNDS + 1):
        is_free = (links < 0).any(axis=1, keepdims=True) | (links < 0) if can_turn else links < 0
        heads, tails = np.flatnonzero(is_free[:, 0]), np.flatnonzero(is_free[:, 1])
        places = space.dropoffs[jobs[tails]], space.pickups[jobs[heads]]
        tail, head = _candidates(space, *places, neighbours)
        tail, head = tails[tail], heads[head]
        if can_turn:
            tail, head = tail[tail != head], head[tail != head]
        ends = tasks.last[tail], tasks.first[head]
        length, time = metric.pairs(*ends), instance.travel_times(*ends)
        saving = table[tail, _HOME] + table[head, _OUT] - length + fleet.fixed_cost[row]
        wait = table[head, _EARLIEST] - table[tail, _LATEST] - table[tail, _DURATION] - time
        order = np.argsort(np.maximum(wait, 0) * instance.speed - saving, kind="stable")
        order = order[np.isfinite(length[order])]  # Some places have no road between them.
        arcs = (tail[order], head[order], length[order], time[order], saving[order] >= 0)
        merges = _merge(*arcs, limits, can_turn, int(num_routes - wanted), table, links, other_end)
        num_routes -= merges
        if merges <= num_routes // 200 or num_routes == 1:
            break
        if done >= _USUAL_ROUNDS or stop():
            if num_routes <= count:
                break
            neighbours = _HASTY_NEIGHBOURS
    order, starts = _walk(links, can_turn)
    return np.split(jobs[order], np.flatnonzero(starts)[1:])


def _candidates(space: Space, tails: Ints, heads: Ints, most: int) -> tuple[Ints, Ints]:
    """Each tail with its nearest heads, and, for places that coincide, with its peers by rank."""
    order = np.argsort(heads, kind="stable")
    tolls, count = np.zeros(len(heads)), min(max(_CANDIDATES // len(tails), 6), most, len(heads))
    found, values = np.empty((len(tails), count), np.int64), np.empty((len(tails), count))
    tree = build_tree(space.geometry[0], heads[order], tolls)
    search(space.geometry, tree, heads[order], tolls, tails, False, found, values)
    found = np.column_stack([found, (found[:, 0] + occurrences(tails) + 1) % len(heads)])
    return np.repeat(np.arange(len(tails)), count + 1), order[found.ravel()]


@helper
def _joined(table: Floats, tail: int, head: int, length: float, time: float) -> tuple:
    """The figures of one route followed by another."""
    first, second = table[tail], table[head]
    span = follow(
        (first[_DURATION], first[_EARLIEST], first[_LATEST]),
        time,
        (second[_DURATION], second[_EARLIEST], second[_LATEST]),
    )
    jobs, load = first[_JOBS] + second[_JOBS], first[_LOAD] + second[_LOAD]
    return jobs, load, first[_LENGTH] + length + second[_LENGTH], span[0], span[1], span[2]


@kernel(
    *[reads(types.i8)] * 2,
    *[reads(types.f8)] * 2,
    reads(types.b1),
    types.UniTuple(types.f8, 6),
    types.b1,
    types.i8,
    writes(types.f8, 2),
    writes(types.i8, 2),
    writes(types.i8),
)
def _merge(
    tails: Ints,
    heads: Ints,
    lengths: Floats,
    times: Floats,
    pays: np.ndarray,
    limits: tuple,
    can_turn: bool,
    needed: int,
    table: Floats,
    links: Ints,
    other_end: Ints,
) -> int:
    """Joins routes along the arcs in order. The first ``needed`` joins need not pay."""
    max_jobs, capacity, max_distance, max_duration, shift_end, shift_start = limits
    merges = 0
    for arc in range(len(tails)):
        tail, head = tails[arc], heads[arc]
        out = 0 if can_turn and links[tail, 1] >= 0 else 1
        into = 1 if can_turn and links[head, 0] >= 0 else 0
        if links[tail, out] >= 0 or links[head, into] >= 0 or other_end[tail] == head:
            continue
        if tail == head or not (pays[arc] or merges < needed):
            continue
        first, last = other_end[tail], other_end[head]
        route = _joined(table, tail, head, lengths[arc], times[arc])
        begin = max(route[_EARLIEST], shift_start + table[first, _OUT_TIME])
        to_end = route[_DURATION] + table[last, _HOME_TIME]
        if (
            route[_JOBS] <= max_jobs
            and route[_LOAD] <= capacity
            and table[first, _OUT] + route[_LENGTH] + table[last, _HOME] <= max_distance
            and table[first, _OUT_TIME] + to_end <= max_duration
            and begin <= route[_LATEST]
            and begin + to_end <= shift_end
        ):
            links[tail, out], links[head, into] = head, tail
            other_end[first], other_end[last] = last, first
            for column in range(len(route)):
                table[first, column] = table[last, column] = route[column]
            merges += 1
    return merges


@kernel(reads(types.i8, 2), types.b1)
def _walk(links: Ints, can_turn: bool) -> tuple[Ints, np.ndarray]:
    """The jobs route by route, and whether each position begins one."""
    order, starts = np.empty(len(links), np.int64), np.zeros(len(links), np.bool_)
    seen, position = np.zeros(len(links), np.bool_), 0
    for first in range(len(links)):
        if seen[first] or not (links[first, 0] < 0 or (can_turn and links[first, 1] < 0)):
            continue
        starts[position], before, job = True, -1, first
        while job >= 0:
            order[position], seen[job], position = job, True, position + 1
            before, job = job, links[job, 0] + links[job, 1] - before
    return order, starts
