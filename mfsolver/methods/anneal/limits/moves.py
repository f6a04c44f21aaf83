"""Anneals routes under all limits: exchanges of futures, and moves of a stretch of jobs.

As in the plain annealer, links are laid out along a curve and tried against near neighbours. With
windows, each slice of time has a stretch of the layout to itself.
"""

import numpy as np
from numba import types

from mfsolver.kernels import terms
from mfsolver.kernels.jit import builder, helper, inlined, kernel, reads
from mfsolver.kernels.terms import LINK, PRICES, ROUTE, TABLES, Prices, Record, Tables, leg, price
from mfsolver.methods.anneal.draws import draw_offset, slots_by, total_and_most, uniform
from mfsolver.model.arrays import Floats, Ints

SWAP_PASSES, _MOVE_PASSES, _BLOCK = 12, 2, 128


@builder
def _slots(tasks: Record, plan: tuple, ranks: Floats, slicing: tuple, seed: Ints) -> Ints:
    """Each link's slot. A link lasts a while, and is put in the slice of a random moment in it."""
    jobs, starts, sizes, _ = plan
    horizon, width = slicing
    width *= 4 ** (2 * uniform(seed) - 1)
    count, link, phase = len(sizes) + total_and_most(sizes)[0], 0, uniform(seed)
    bucket, num_slices, by_head = (
        np.empty(count, np.int32),
        int(horizon / width) + 2,
        uniform(seed) < 0.5,
    )
    for route in range(len(sizes)):
        for position in range(sizes[route] + 1):
            has_tail, has_head = position > 0, position < sizes[route]
            rank, since, until = uniform(seed), 0.0, horizon
            if has_tail:
                job = jobs[starts[route] + position - 1]
                rank, since = ranks[1, job], max(tasks[job].earliest + tasks[job].duration, 0.0)
            if has_head:
                job = jobs[starts[route] + position]
                until = min(tasks[job].latest, horizon)
                rank = ranks[0, job] if by_head or not has_tail else rank
            share = uniform(seed)
            if has_tail != has_head:  # A depot link mostly stays near its one job.
                share = share**3 if has_tail else 1 - share**3
            moment = min(max(since + share * (until - since), 0.0), horizon)
            key = (int(moment / width + phase) + rank) / num_slices if horizon else rank
            bucket[link], link = int(key * 4 * count), link + 1
    return slots_by(bucket, 4 * count)


@builder
def _lay_out(tables: Tables, prices: Prices, plan: tuple, slots: Ints, heat: float) -> tuple:
    jobs, starts, sizes, rows = plan
    links, routes, link = np.empty(len(slots), LINK), np.empty(len(sizes), ROUTE), 0
    for route in range(len(sizes)):
        vehicle = tables[2][rows[route]]
        routes[route].first, routes[route].row, routes[route].end = (
            slots[link],
            rows[route],
            vehicle.end,
        )
        terms.begin(links[slots[link]], vehicle)
        for position in range(sizes[route] + 1):
            job = jobs[starts[route] + max(position - 1, 0)] if sizes[route] else 0
            here = links[slots[link]]
            here.job, here.heat = job if position else -1, heat * tables[1][job].heat
            here.next = slots[link + 1] if position < sizes[route] else -1
            link += 1
        terms.refresh(tables, prices, links, routes, route)
    return links, routes


@inlined
def _way(tables: Tables, past: Record, future: Record, end: int) -> float:
    """The length of the link from one's tail to another's head, or else to ``end``."""
    if future.after:
        return leg(tables[0], past.tail, future.head)
    return leg(tables[0], past.tail, end) if past.before else 0.0


@inlined
def _is_late(past: Record, future: Record) -> bool:
    ready = past.past_earliest + past.past_duration
    return future.after > 0 and ready > future.future_latest + terms.ROUNDING


@inlined
def _swap(
    tables: Tables, prices: Prices, state: tuple, pair: tuple, noise: float, merges: int
) -> int:
    """Tries to exchange two links' futures. Returns how many more routes may be emptied."""
    links, routes = state
    a, b = links[pair[0]], links[pair[1]]
    if a.route == b.route or a.is_locked or b.is_locked or _is_late(a, b) or _is_late(b, a):
        return merges
    one, other, limit = routes[a.route], routes[b.route], a.heat * noise
    if not (a.after or b.after) or (one.row == other.row and not (a.before or b.before)):
        return merges
    emptied = (a.before + b.after == 0) + (b.before + a.after == 0)
    emptied -= (a.before + a.after == 0) + (b.before + b.after == 0)
    if emptied > 0 and merges <= 0:
        return merges
    added = _way(tables, a, b, one.end) + _way(tables, b, a, other.end) - a.length - b.length
    if one.end != other.end:
        for link, old, new in ((a, one.end, other.end), (b, other.end, one.end)):
            if link.after:
                added += leg(tables[0], link.last, new) - leg(tables[0], link.last, old)
    # Most swaps fail on distance alone, even if they were to end both routes' penalties.
    refund = one.penalty + other.penalty
    if added - refund > limit and emptied <= 0 and (a.before or b.before):
        return merges
    change = price(tables, prices, one.row, a, b)[0] - one.price - other.price
    change += price(tables, prices, other.row, b, a)[0] if change < np.inf else 0.0
    # At a busy station most swaps are free. They stir the routes, but would take all the time.
    if not change < limit or (abs(change) < 0.02 * a.heat and noise < 1.5):
        return merges
    a.next, b.next = b.next, a.next
    for route in (a.route, b.route):
        terms.refresh(tables, prices, links, routes, route)
    return merges - emptied


@helper
def _move(tables: Tables, prices: Prices, state: tuple, trio: tuple, noise: float) -> None:
    """Tries to move the jobs between the first two links into the third."""
    links, routes = state
    a, b, c = links[trio[0]], links[trio[1]], links[trio[2]]
    is_inside = c.route == a.route and a.before <= c.before <= b.before
    if is_inside or a.is_locked or c.is_locked:
        return
    if c.past_earliest + c.past_duration > tables[1][links[a.next].job].latest + terms.ROUNDING:
        return
    if c.after and tables[1][b.job].earliest > c.future_latest + terms.ROUNDING:
        return
    one, other = routes[a.route], routes[c.route]
    added = _way(tables, a, b, one.end) + _way(tables, c, a, other.end)
    added += _way(tables, b, c, other.end) - a.length - b.length - c.length
    refund = one.penalty + (one.price if a.before + b.after == 0 else 0.0)
    if added - refund > a.heat * noise or (not refund and abs(added) < 0.02 * a.heat):
        return
    # A stretch has no sums of its own, so the move is made, and taken back if it does not pay.
    both, before = (a.route, c.route), one.price + other.price
    a.next, b.next, c.next = b.next, c.next, a.next
    for attempt in range(2):
        for route in both:
            terms.refresh(tables, prices, links, routes, route)
        if attempt or one.price + other.price - before < a.heat * noise:
            return
        a.next, b.next, c.next = c.next, a.next, b.next


@helper
def _run_passes(
    tables: Tables, prices: Prices, state: tuple, noise: Floats, seed: Ints, merges: int
) -> int:
    links, count = state[0], len(state[0])
    few_routes = min(SWAP_PASSES // len(state[1]), 6)
    for first in range(0, count, _BLOCK):
        for turn in range(SWAP_PASSES + _MOVE_PASSES + few_routes):
            offset, second = draw_offset(seed, count), draw_offset(seed, count)
            draws = noise[int(uniform(seed) * (len(noise) - _BLOCK)) :]
            for a in range(first, min(first + _BLOCK, count - offset)):
                b, draw = a + offset, draws[a - first]
                if turn < SWAP_PASSES:
                    merges = _swap(tables, prices, state, (a, b), draw, merges)
                    continue
                if links[a].route == links[b].route:  # Two near links of one route close a loop.
                    trio = (a, b) if links[a].before < links[b].before else (b, a)
                    third = (
                        (b + second) % count if turn % 2 else (a + count - second % count) % count
                    )
                else:
                    start, third = (a, b) if turn % 2 else (b, a)
                    trio = (start, int(links[start].next))
                if trio[1] >= 0 and (merges > 0 or links[trio[0]].before + links[trio[1]].after):
                    _move(tables, prices, state, (trio[0], trio[1], third), draw)
    return merges


@kernel(
    TABLES,
    PRICES,
    reads(types.f4, 3),
    reads(types.f4),
    types.UniTuple(types.Array(types.i8, 1, "C"), 4),
    types.UniTuple(types.f8, 3),
    types.UniTuple(types.i8, 3),
)
def anneal_routes(
    tables: Tables,
    prices: Prices,
    curves: Floats,
    noise: Floats,
    plan: tuple,
    scales: tuple[float, float, float],
    counts: tuple[int, int, int],
) -> tuple[Ints, Ints, Ints, Ints]:
    """``plan`` and the result are as :func:`terms.read_back` gives them."""
    heat, horizon, slice_width = scales
    merges, num_rounds, first_seed = counts
    seed, num_jobs = np.full(1, 2 * first_seed + 1, np.uint64), total_and_most(plan[2])[0]
    for _ in range(num_rounds):
        ranks = curves[int(uniform(seed) * len(curves))]
        slots = _slots(tables[1], plan, ranks, (horizon, slice_width), seed)
        links, routes = _lay_out(tables, prices, plan, slots, heat)
        merges = _run_passes(tables, prices, (links, routes), noise, seed, merges)
        plan = terms.read_back(links, routes, num_jobs)
    return plan
