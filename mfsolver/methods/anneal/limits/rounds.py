"""The kernel with limits. In each round it lays the links out, runs passes, and reads them back.

As in the plain kernel, links are laid out along a curve and tried against near neighbours. With
windows, each slice of time has a stretch of the layout to itself.
"""

from typing import NamedTuple

import numpy as np
from numba import types

from mfsolver.kernels import terms
from mfsolver.kernels.jit import builder, helper, kernel, named, reads
from mfsolver.kernels.packed import PackedRoutes
from mfsolver.kernels.terms import (
    LINK,
    NO_JOB,
    NO_LINK,
    PRICES,
    ROUTE,
    TABLES,
    LinkedRoutes,
    Prices,
    Record,
    Tables,
)
from mfsolver.methods.anneal.draws import (
    BUCKETS_PER_LINK,
    count_jobs,
    draw_offset,
    draw_uniform,
    slots_by,
)
from mfsolver.methods.anneal.landscape import DROPOFF, PICKUP
from mfsolver.methods.anneal.limits.moves import try_stretch_move, try_swap
from mfsolver.methods.anneal.parts import DEALT_PART, DealtPart
from mfsolver.model.arrays import Floats, Ints

_BLOCK = 128  # Links that get all their passes at once: 15 kB, within the first-level cache.

# Rules of thumb.
_SWAP_PASSES, _STRETCH_PASSES = 12, 2  # In a round.
_MOST_EXTRA_PASSES = 6  # Of stretch moves, for a part with so few routes that swaps can do little.
_WIDTH_RANGE = 4  # A round's slices of time are up to this many times wider or narrower than usual.


class LimitsStep(NamedTuple):
    """What all parts do in one step of a cycle.

    Attributes
    ----------
    temperature
        A factor on each job's heat.
    horizon, slice_width
        The time from the first window to the last, or 0, and the usual width of a slice of it.
    """

    temperature: float
    horizon: float
    slice_width: float
    num_rounds: int


_LIMITS_STEP = named(
    LimitsStep, temperature=types.f8, horizon=types.f8, slice_width=types.f8, num_rounds=types.i8
)


@builder
def _sort_links(
    tasks: Record, routes: PackedRoutes, ranks: Floats, step: LimitsStep, stream: Ints
) -> Ints:
    """Each link's slot, route by route: by slice of time, and within that by ``ranks``.

    A link lasts a while, and is put in the slice of a random moment in it. ``ranks`` are
    (2, jobs + 1) positions on a curve. Half of the rounds go by heads, and the others by tails.
    """
    horizon = step.horizon
    width = step.slice_width * _WIDTH_RANGE ** (2 * draw_uniform(stream) - 1)
    shift = draw_uniform(stream)  # Of the slices' borders, in slices.
    is_by_head = draw_uniform(stream) < 0.5
    num_slices = int(horizon / width) + 2
    num_links = len(routes.sizes) + count_jobs(routes.sizes)
    buckets = np.empty(num_links, np.int32)
    link = 0
    for route in range(len(routes.sizes)):
        start, size = routes.starts[route], routes.sizes[route]
        for position in range(size + 1):
            follows_job, leads_to_job = position > 0, position < size
            rank = draw_uniform(stream)  # An idle vehicle goes anywhere.
            since, until = 0.0, horizon
            if follows_job:
                job = routes.jobs[start + position - 1]
                since = max(tasks[job].earliest + tasks[job].duration, 0.0)
                rank = ranks[DROPOFF, job]
            if leads_to_job:
                job = routes.jobs[start + position]
                until = min(tasks[job].latest, horizon)
                if is_by_head or not follows_job:
                    rank = ranks[PICKUP, job]
            share = draw_uniform(stream)
            if follows_job != leads_to_job:  # A depot link mostly stays near its one job.
                share = share**3 if follows_job else 1 - share**3
            moment = min(max(since + share * (until - since), 0.0), horizon)
            key = (int(moment / width + shift) + rank) / num_slices if horizon else rank
            buckets[link] = int(key * BUCKETS_PER_LINK * num_links)
            link += 1
    return slots_by(buckets, BUCKETS_PER_LINK * num_links)


@builder
def _lay_out(
    tables: Tables, prices: Prices, routes: PackedRoutes, slots: Ints, temperature: float
) -> LinkedRoutes:
    """Chains the routes' links, each in its slot, and computes all their sums."""
    linked = LinkedRoutes(np.empty(len(slots), LINK), np.empty(len(routes.sizes), ROUTE))
    done = 0
    for route in range(len(routes.sizes)):
        start, size = routes.starts[route], routes.sizes[route]
        record, vehicle = linked.routes[route], tables.vehicles[routes.rows[route]]
        record.first = slots[done]
        record.row = routes.rows[route]
        record.end = vehicle.end
        terms.begin_route(linked.links[slots[done]], vehicle)
        for position in range(size + 1):
            # A route's first link has the heat of the job after it, and an idle one that of job 0.
            job = routes.jobs[start + max(position - 1, 0)] if size else 0
            link = linked.links[slots[done]]
            link.heat = temperature * tables.tasks[job].heat
            link.job = job if position else NO_JOB
            link.next = slots[done + 1] if position < size else NO_LINK
            done += 1
        terms.refresh(tables, prices, linked, route)
    return linked


@helper
def _run_passes(
    tables: Tables, prices: Prices, linked: LinkedRoutes, noise: Floats, stream: Ints, merges: int
) -> int:
    """Makes one round's passes. Returns what is left of ``merges``."""
    links, count = linked.links, len(linked.links)
    extra_passes = min(_SWAP_PASSES // len(linked.routes), _MOST_EXTRA_PASSES)
    for first in range(0, count, _BLOCK):
        for turn in range(_SWAP_PASSES + _STRETCH_PASSES + extra_passes):
            offset = draw_offset(stream, count)
            aside = draw_offset(stream, count)
            draws = noise[int(draw_uniform(stream) * (len(noise) - _BLOCK)) :]
            is_odd = turn % 2 == 1
            for a in range(first, min(first + _BLOCK, count - offset)):
                b, draw = a + offset, draws[a - first]
                if turn < _SWAP_PASSES:
                    merges = try_swap(tables, prices, linked, links[a], links[b], draw, merges)
                    continue
                if links[a].route == links[b].route:
                    # The jobs between two near links form a loop, which fits any link nearby.
                    begin, end = (a, b) if links[a].before < links[b].before else (b, a)
                    into = (b + aside) % count if is_odd else (a - aside) % count
                else:  # The job after one link goes into the other.
                    begin, into = (a, b) if is_odd else (b, a)
                    end = int(links[begin].next)
                    if end < 0:
                        continue
                # A whole route may move only while swaps may still merge routes.
                if merges > 0 or links[begin].before + links[end].after > 0:
                    try_stretch_move(
                        tables, prices, linked, links[begin], links[end], links[into], draw
                    )
    return merges


@kernel(TABLES, PRICES, reads(types.f4, 3), reads(types.f4), _LIMITS_STEP, DEALT_PART)
def anneal_limits_part(
    tables: Tables, prices: Prices, curves: Floats, noise: Floats, step: LimitsStep, part: DealtPart
) -> PackedRoutes:
    """The part's routes after one step: on the same vehicles, with the same jobs among them.

    ``curves`` is as in :class:`Landscape`. No argument is changed.
    """
    routes, merges = part.routes, part.merges
    num_jobs = count_jobs(routes.sizes)
    stream = np.full(1, 2 * part.seed + 1, np.uint64)
    for _ in range(step.num_rounds):
        ranks = curves[int(draw_uniform(stream) * len(curves))]
        slots = _sort_links(tables.tasks, routes, ranks, step, stream)
        linked = _lay_out(tables, prices, routes, slots, step.temperature)
        merges = _run_passes(tables, prices, linked, noise, stream, merges)
        routes = terms.pack_links(linked, num_jobs)
    return routes
