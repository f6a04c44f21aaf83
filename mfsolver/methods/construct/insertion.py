"""Makes any routes feasible, and puts each loose job where it costs least.

The *reach* says where a job may go. With :data:`ANYWHERE`, every link is a candidate, and all sums
are kept right. With any other reach, a job goes to the end of one of that many routes. Then only
the routes' last links are candidates, and only their sums are kept right.
"""

from typing import NamedTuple

import numpy as np
from numba import types

from mfsolver.kernels import terms
from mfsolver.kernels.jit import Index, helper, inlined, kernel, reads, writes
from mfsolver.kernels.packed import PACKED_ROUTES, PackedRoutes
from mfsolver.kernels.terms import (
    LINK,
    NO_LINK,
    PRICES,
    ROUTE,
    TABLES,
    LinkedRoutes,
    Prices,
    Record,
    Tables,
)
from mfsolver.model.arrays import Bools, Ints

ANYWHERE = 0
NEWEST_ROUTE = 1

# Rules of thumb, for a reach of several routes.
_IDLE_WEIGHT = 0.1  # The price of a unit of time: a vehicle that waits less is a little better.
_JOBS_PER_CLEARING = 64  # Clearing out finished routes is a pass over all of them.
_STRIDE = 7919  # A prime, so that successive jobs see unrelated stretches of the candidates.

_USED = np.dtype([("links", "i8"), ("routes", "i8"), ("candidates", "i8")], align=True)


class _Draft(NamedTuple):
    """The plan so far. Its arrays fill from the front, and ``used`` says how far.

    Attributes
    ----------
    candidates
        The links that may take a job. None is the stand-in's.
    free
        The vehicles of each row that have no route.
    """

    linked: LinkedRoutes
    candidates: Ints
    used: Record
    free: Ints


class _Cheapest(NamedTuple):
    """The best of some choices, and what it adds to the price. That is infinite if none fits."""

    choice: int
    added: float


@helper
def _open_route(tables: Tables, draft: _Draft, row: int) -> Index:
    """Sets up an empty route just past those in use, and returns its only link."""
    at, vehicle = draft.used.links, tables.vehicles[row]
    route = draft.linked.routes[draft.used.routes]
    route.first = at
    route.row = row
    route.end = vehicle.end
    route.price = 0.0
    terms.begin_route(draft.linked.links[at], vehicle)
    draft.linked.links[at].route = draft.used.routes
    return at


@helper
def _keep_route(
    tables: Tables, prices: Prices, draft: _Draft, row: int, jobs: Ints, is_placed: Bools
) -> Index:
    """Sets up a route of ``jobs``, and returns its last link. It is not yet counted as in use.

    If it breaks a limit, it is made again, without each job that would not fit as its last.
    """
    links, route = draft.linked.links, draft.used.routes
    takes_all = True
    while True:
        last = _open_route(tables, draft, row)
        for job in jobs:
            link = links[last + 1]
            terms.extend_past(tables, link, links[last], job)
            link.next = NO_LINK
            link.after = 0
            is_placed[job] = (
                takes_all
                or tables.tasks[job].is_locked
                or terms.bill(tables, prices, row, link, link).total < np.inf
            )
            if is_placed[job]:
                links[last].next = last + 1
                last += 1
        terms.refresh(tables, prices, draft.linked, route)
        if draft.linked.routes[route].price < np.inf or not takes_all:
            return last
        takes_all = False


@inlined
def _add_candidate(candidates: Ints, used: Record, link: int) -> None:
    candidates[used.candidates] = link
    used.candidates += 1


@helper
def _drop_finished(tables: Tables, draft: _Draft, now: float) -> None:
    """Keeps only those of the routes' last links that a job from ``now`` on could follow."""
    links, routes = draft.linked
    kept = 0
    for at in draft.candidates[: draft.used.candidates]:
        link = links[at]
        vehicle = tables.vehicles[routes[link.route].row]
        is_over = now > min(link.past_latest + vehicle.max_duration, vehicle.latest)
        if link.before < vehicle.max_jobs and not is_over:
            draft.candidates[kept] = at
            kept += 1
    draft.used.candidates = kept


@helper
def _cheapest_link(
    tables: Tables, prices: Prices, draft: _Draft, job: int, reach: int, turn: int
) -> _Cheapest:
    """The best link for ``job`` within ``reach``, as a position among the candidates, or -1."""
    links, routes = draft.linked
    count = draft.used.candidates
    if reach == ANYWHERE:
        first, stop = 0, count
    elif reach == NEWEST_ROUTE:
        first, stop = max(count - 1, 0), count
    else:  # If there are more routes than that, they take turns.
        first = turn * _STRIDE % max(count - reach + 1, 1)
        stop = min(first + reach, count)
    idle_weight = 0.0 if reach == ANYWHERE else _IDLE_WEIGHT

    task, trial = tables.tasks[job], links[len(links) - 1]
    best, least = -1, np.inf
    for position in range(first, stop):
        link = links[draft.candidates[position]]
        route = routes[link.route]
        vehicle = tables.vehicles[route.row]
        if link.is_locked or link.before + link.after >= vehicle.max_jobs:
            continue
        if link.past_earliest + link.past_duration > task.latest + terms.ROUNDING:
            continue
        if task.load > vehicle.capacity:
            continue
        # Most links lose even without the way from the job's drop-off to their head.
        least_detour = terms.extend_past(tables, trial, link, job) + task.length - link.length
        if vehicle.distance_cost * least_detour >= least:
            continue
        added = terms.bill(tables, prices, route.row, trial, link).total - route.price
        added += idle_weight * (trial.past_duration - link.past_duration)
        if added < least:
            best, least = position, added
    return _Cheapest(best, least)


@helper
def _cheapest_vehicle(tables: Tables, prices: Prices, draft: _Draft, job: int) -> _Cheapest:
    """The best row with a free vehicle for a route of ``job`` alone, or else the stand-in's."""
    links = draft.linked.links
    start, trial = links[len(links) - 2], links[len(links) - 1]
    best, least = len(tables.vehicles) - 1, np.inf
    for row in range(len(draft.free)):
        vehicle = tables.vehicles[row]
        if draft.free[row] > 0 and tables.tasks[job].load <= vehicle.capacity:
            terms.begin_route(start, vehicle)
            terms.extend_past(tables, trial, start, job)
            added = terms.bill(tables, prices, row, trial, start).total
            if added < least:
                best, least = row, added
    return _Cheapest(best, least)


@inlined
def _insert(tables: Tables, draft: _Draft, job: int, at: int) -> Index:
    """Puts ``job`` into the link ``at``. Returns the new link after it, with its past only."""
    new = draft.used.links
    draft.used.links += 1
    link, previous = draft.linked.links[new], draft.linked.links[at]
    terms.extend_past(tables, link, previous, job)
    link.route = previous.route
    link.next = previous.next
    previous.next = new
    return new


@helper
def _place(tables: Tables, prices: Prices, draft: _Draft, job: int, reach: int, turn: int) -> None:
    """Gives ``job`` to a route, or to a new one. Under a reach, a new one is the last resort."""
    candidates, used = draft.candidates, draft.used
    position, added = _cheapest_link(tables, prices, draft, job, reach, turn)
    if position < 0 or reach == ANYWHERE:
        row, added_alone = _cheapest_vehicle(tables, prices, draft, job)
        if position < 0 or added_alone < added:
            first = _open_route(tables, draft, row)
            used.links += 1
            used.routes += 1
            if row == len(tables.vehicles) - 1:  # The stand-in: each of its jobs rides alone.
                _insert(tables, draft, job, first)
                return
            draft.free[row] -= 1
            position = used.candidates
            _add_candidate(candidates, used, first)

    new = _insert(tables, draft, job, candidates[position])
    link = draft.linked.links[new]
    if reach == ANYWHERE:
        terms.refresh(tables, prices, draft.linked, np.int64(link.route))
        _add_candidate(candidates, used, new)
    else:  # Only the end of the route matters, and refreshing all of it would be quadratic.
        route = draft.linked.routes[link.route]
        link.after = 0
        link.length = terms.leg(tables.geometry, link.tail, route.end)
        route.price = terms.bill(tables, prices, route.row, link, link).total
        candidates[position] = new


@kernel(TABLES, PRICES, PACKED_ROUTES, reads(types.i8), writes(types.i8), types.i8)
def complete_routes(
    tables: Tables, prices: Prices, given: PackedRoutes, order: Ints, free: Ints, reach: int
) -> PackedRoutes:
    """The ``given`` routes without the jobs that break a limit, and then with all other jobs.

    ``order`` lists every job, and the loose ones are placed in that order. What fits nowhere goes
    to the stand-in. ``free`` counts the vehicles of each row, and is left with the unused ones.
    ``prices`` must make every limit hard.
    """
    # At worst each job opens a route, with two links. The two links to spare are for trials.
    room = len(order) + len(given.sizes) + 1
    linked = LinkedRoutes(np.zeros(2 * room, LINK), np.zeros(room, ROUTE))
    counters = np.zeros(1, _USED)
    used = counters[0]
    draft = _Draft(linked, np.empty(2 * room, np.int64), used, free)
    is_placed = np.zeros(len(order), np.bool_)

    for route in range(len(given.sizes)):
        row, start, size = given.rows[route], given.starts[route], given.sizes[route]
        if row == len(tables.vehicles) - 1 or size == 0:  # The stand-in's jobs are loose.
            continue
        last = _keep_route(tables, prices, draft, row, given.jobs[start : start + size], is_placed)
        for at in range(used.links if reach == ANYWHERE else last, last + 1):
            _add_candidate(draft.candidates, used, at)
        used.links = last + 1
        used.routes += 1
        free[row] -= 1

    for turn, job in enumerate(order):
        if is_placed[job]:
            continue
        if reach > NEWEST_ROUTE and turn % _JOBS_PER_CLEARING == 0:
            _drop_finished(tables, draft, tables.tasks[job].earliest)
        _place(tables, prices, draft, job, reach, turn)
    # A record does not keep its array alive, so the array must be in use up to here.
    routes = linked.routes[: counters[0].routes]
    return terms.pack_links(LinkedRoutes(linked.links, routes), len(order))
