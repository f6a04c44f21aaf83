"""Makes any routes feasible, and puts each loose job where it costs least."""

import numpy as np
from numba import types

from mfsolver.kernels import terms
from mfsolver.kernels.jit import Index, helper, kernel, reads, writes
from mfsolver.kernels.terms import LINK, PRICES, ROUTE, TABLES, Prices, Record, Tables, price
from mfsolver.model.arrays import Ints

_IDLE_WEIGHT = 0.1  # When dispatching, a vehicle that has waited less is a little better.


@helper
def _open(tables: Tables, links: Record, route: Record, at: int, row: int) -> None:
    route.first, route.row, route.end, route.price = at, row, tables[2][row].end, 0.0
    terms.begin(links[at], tables[2][row])


@helper
def _fill(
    tables: Tables,
    prices: Prices,
    links: Record,
    route: Record,
    jobs: Ints,
    is_placed: Record,
    check: bool,
) -> Index:
    """Gives an empty route the ``jobs``, or only those that fit. Returns its last link."""
    at = np.int64(route.first)
    for job in jobs:
        terms.extend(tables, links[at + 1], links[at], job)
        links[at + 1].next, links[at + 1].after = -1, 0
        is_placed[job] = (
            not check
            or tables[1][job].is_locked
            or (price(tables, prices, route.row, links[at + 1], links[at + 1])[0] < np.inf)
        )
        if is_placed[job]:
            links[at].next, at = at + 1, at + 1
    return at


@helper
def _cheapest(
    tables: Tables, prices: Prices, state: tuple, candidates: Ints, job: int, idle: float
) -> tuple:
    """The position among ``candidates`` of the best link for ``job``, and the added price."""
    links, routes, trial = state
    task, best, least = tables[1][job], -1, np.inf
    for position in range(len(candidates)):
        link = links[candidates[position]]
        route = routes[link.route]
        if link.is_locked or link.before + link.after >= tables[2][route.row].max_jobs:
            continue
        if link.past_earliest + link.past_duration > task.latest + terms.ROUNDING:
            continue
        if task.load > tables[2][route.row].capacity:
            continue
        if terms.extend(tables, trial, link, job) + task.length - link.length >= least:
            continue
        added = price(tables, prices, route.row, trial, link)[0] - route.price
        added += idle * (trial.past_duration - link.past_duration)
        if added < least:
            best, least = position, added
    return best, least


@helper
def _cheapest_vehicle(
    tables: Tables, prices: Prices, scratch: Record, free: Ints, job: int
) -> tuple:
    best, least = len(tables[2]) - 1, np.inf
    for row in range(len(free)):
        if free[row] > 0 and tables[1][job].load <= tables[2][row].capacity:
            terms.begin(scratch[0], tables[2][row])
            terms.extend(tables, scratch[1], scratch[0], job)
            cost, _ = price(tables, prices, row, scratch[1], scratch[0])
            if cost < least:
                best, least = row, cost
    return best, least


@helper
def _drop_finished(tables: Tables, state: tuple, candidates: Ints, now: float) -> int:
    """Keeps the routes' ends that a job from ``now`` on could follow, and returns their number."""
    links, routes, _ = state
    kept = 0
    for at in candidates:
        link, vehicle = links[at], tables[2][routes[links[at].route].row]
        is_over = now > min(link.past_latest + vehicle.max_duration, vehicle.latest)
        if link.before < vehicle.max_jobs and not is_over:
            candidates[kept], kept = at, kept + 1
    return kept


@kernel(
    TABLES, PRICES, types.UniTuple(writes(types.i8), 4), reads(types.i8), writes(types.i8), types.i8
)
def complete(
    tables: Tables, prices: Prices, plan: tuple, order: Ints, free: Ints, reach: int
) -> tuple[Ints, Ints, Ints, Ints]:
    """``plan`` without the jobs that break a limit, and then with all other jobs, in ``order``.

    With a ``reach`` of 0, a job may go anywhere. Otherwise it follows one of that many routes, and
    takes a ``free`` vehicle only if it must. What fits nowhere goes to the stand-in.
    """
    jobs, starts, sizes, rows = plan
    room, stand_in = len(order) + len(sizes) + 1, len(tables[2]) - 1
    links, routes, scratch = np.zeros(2 * room, LINK), np.zeros(room, ROUTE), np.zeros(3, LINK)
    is_placed, candidates = np.zeros(len(order), np.bool_), np.empty(2 * room, np.int64)
    state, num_links, num_routes, count = (links, routes, scratch[2]), 0, 0, 0
    for given in range(len(sizes)):
        last, mine = -1, jobs[starts[given] : starts[given] + sizes[given]]
        if rows[given] == stand_in or not len(mine):
            continue
        for attempt in range(2):
            _open(tables, links, routes[num_routes], num_links, rows[given])
            last = _fill(tables, prices, links, routes[num_routes], mine, is_placed, attempt > 0)
            terms.refresh(tables, prices, links, routes, num_routes)
            if routes[num_routes].price < np.inf:
                break
        for at in range(last if reach else num_links, last + 1):
            candidates[count], count = at, count + 1
        free[rows[given]] -= 1
        num_links, num_routes = last + 1, num_routes + 1

    for turn, job in enumerate(order):
        if is_placed[job]:
            continue
        if reach > 1 and turn % 64 == 0:
            count = _drop_finished(tables, state, candidates[:count], tables[1][job].earliest)
        # Past the reach, the routes take turns. A reach of 1 means the newest route.
        first = count - reach if reach == 1 else turn * 7919 % max(count - reach + 1, 1)
        first = max(first, 0) if reach else 0
        some = candidates[first : min(first + reach, count) if reach else count]
        best, least = _cheapest(tables, prices, state, some, job, _IDLE_WEIGHT * (reach > 0))
        at = some[best] if best >= 0 else -1
        if best < 0 or not reach:
            row, cost = _cheapest_vehicle(tables, prices, scratch, free, job)
            if best < 0 or cost < least:
                _open(tables, links, routes[num_routes], num_links, row)
                at, links[num_links].route, best = num_links, num_routes, count - first
                num_links, num_routes = num_links + 1, num_routes + 1
                if row != stand_in:
                    candidates[count], count, free[row] = at, count + 1, free[row] - 1
        link, route = links[num_links], routes[links[at].route]
        terms.extend(tables, link, links[at], job)
        link.next, link.route, links[at].next = links[at].next, links[at].route, num_links
        if reach:  # Only the end of the route matters, and refreshing all of it would be quadratic.
            link.after, link.length = 0, terms.leg(tables[0], link.tail, route.end)
            route.price, candidates[first + best] = (
                price(tables, prices, route.row, link, link)[0],
                num_links,
            )
        else:
            terms.refresh(tables, prices, links, routes, link.route)
            if route.row != stand_in:
                candidates[count], count = num_links, count + 1
        num_links += 1
    return terms.read_back(links, routes[:num_routes], len(order))
