"""The plain kernel. In each round it lays the links out in slots, runs passes, and reads them back.

Rounds alternate in direction. Read backwards, a route's heads are tails, so the same moves pair
links whose pickups are close instead of links whose drop-offs are.
"""

from typing import NamedTuple

import numpy as np
from numba import types

from mfsolver.kernels.distance import GEOMETRY, Geometry
from mfsolver.kernels.jit import builder, kernel, named, reads
from mfsolver.kernels.packed import PackedRoutes
from mfsolver.methods.anneal.draws import (
    BUCKETS_PER_LINK,
    count_jobs,
    draw_offset,
    draw_uniform,
    slots_by,
)
from mfsolver.methods.anneal.landscape import DROPOFF, END_HEAT, PICKUP
from mfsolver.methods.anneal.parts import DEALT_PART, DealtPart
from mfsolver.methods.anneal.plain.moves import reorder_pass, swap_pass
from mfsolver.methods.anneal.plain.slots import (
    AFTER,
    BY_MATRIX,
    BY_POINTS,
    BY_TRANSPOSE,
    HEAD,
    HEAT,
    LENGTH,
    NUM_FIELDS,
    NUM_SUMS,
    TAIL,
    WORTH,
    SlotPricing,
    Slots,
    link_length,
    renumber,
    sum_index,
)
from mfsolver.model.arrays import Floats, Ints

_BLOCK = 256  # Slots that get all their passes at once, while they are in the first-level cache.
_CACHE_LINE = 16  # Numbers of single precision.

# Two long links in opposite directions make the best swap of all, and neither their tails nor their
# heads are close. So some rounds lay the long links out together. The values are rules of thumb.
_LONG_SHARE = 0.25  # Of the rounds.
_LONG_ROOM = 0.2  # The share of the sorting keys that the long links get.
_LONG_MOST, _LONG_RANGE = 0.3, 0.1  # Long is a share of the curve from 0.3 down to a tenth of that.


class PlainStep(NamedTuple):
    """What all parts do in one step of a cycle.

    Attributes
    ----------
    temperature, worth_scale
        Factors on the local spacings and on the jobs' worths.
    stiffness, penalty, max_jobs
        As in :class:`SlotPricing`.
    first_round, num_rounds
        Rounds are numbered through the cycle, and the odd ones read the routes backwards.
    swap_passes, reorder_passes
        In each round.
    """

    temperature: float
    worth_scale: float
    stiffness: float
    penalty: float
    max_jobs: int
    first_round: int
    num_rounds: int
    swap_passes: int
    reorder_passes: int


_PLAIN_STEP = named(
    PlainStep,
    temperature=types.f8,
    worth_scale=types.f8,
    stiffness=types.f8,
    penalty=types.f8,
    max_jobs=types.i8,
    first_round=types.i8,
    num_rounds=types.i8,
    swap_passes=types.i8,
    reorder_passes=types.i8,
)


class _SortedLinks(NamedTuple):
    """For each link, route by route as they are read: the jobs on its two sides, and its slot."""

    tail_job: Ints
    head_job: Ints
    slot: Ints


@builder
def _sort_links(
    routes: PackedRoutes, ranks: Floats, is_backward: bool, stream: Ints
) -> _SortedLinks:
    """Orders the links by their tails' ``ranks``, which are (2, jobs + 1) positions on a curve."""
    tail_side, head_side = (PICKUP, DROPOFF) if is_backward else (DROPOFF, PICKUP)
    depot = ranks.shape[1] - 1
    num_links = len(routes.sizes) + count_jobs(routes.sizes)
    tail_jobs, head_jobs = np.empty(num_links, np.int32), np.empty(num_links, np.int32)
    buckets = np.empty(num_links, np.int32)
    gathers_long = draw_uniform(stream) < _LONG_SHARE
    least_long = _LONG_MOST * _LONG_RANGE ** draw_uniform(stream)
    link = 0
    for route in range(len(routes.sizes)):
        start, size = routes.starts[route], routes.sizes[route]
        tail = depot
        for position in range(size + 1):
            index = start + (size - 1 - position if is_backward else position)
            head = routes.jobs[index] if position < size else depot
            if size == 0:  # An idle vehicle goes anywhere.
                key = draw_uniform(stream)
            else:
                tail_rank, head_rank = ranks[tail_side, tail], ranks[head_side, head]
                key = tail_rank if position else head_rank  # From the depot, go where it leads.
                if gathers_long and abs(tail_rank - head_rank) > least_long:
                    key = _LONG_ROOM * min(tail_rank, head_rank)
                elif gathers_long:
                    key = _LONG_ROOM + (1 - _LONG_ROOM) * key
            tail_jobs[link], head_jobs[link] = tail, head
            buckets[link] = int(key * BUCKETS_PER_LINK * num_links)
            tail = head
            link += 1
    return _SortedLinks(tail_jobs, head_jobs, slots_by(buckets, BUCKETS_PER_LINK * num_links))


@builder
def _lay_out(
    order: _SortedLinks,
    sizes: Ints,
    ends: Floats,
    worths: Floats,
    matrix: Floats,
    step: PlainStep,
    is_backward: bool,
) -> Slots:
    """Fills in all of the slots but their lengths."""
    tail_side, head_side = (PICKUP, DROPOFF) if is_backward else (DROPOFF, PICKUP)
    count = len(order.slot)
    longest = step.max_jobs
    for size in sizes:
        longest = max(longest, size)
    # An odd number of cache lines keeps the fields from competing for the same cache sets.
    line_pairs = (count + 2 * _CACHE_LINE - 1) // (2 * _CACHE_LINE)
    links = np.empty((NUM_FIELDS, (2 * line_pairs + 1) * _CACHE_LINE), np.float32)
    sums = np.empty(NUM_SUMS * count, np.float32)
    rows = np.empty((len(sizes), 2 * longest + 2), np.uint32)  # Room to join any two routes.
    slots = Slots(links, sums, rows, np.empty(count, np.int32), np.empty(count, np.int32), matrix)
    link = 0
    for route in range(len(sizes)):
        for position in range(sizes[route] + 1):
            slot, tail, head = order.slot[link], order.tail_job[link], order.head_job[link]
            for axis in range(3):
                links[TAIL + axis, slot] = ends[tail_side, tail, axis]
                links[HEAD + axis, slot] = ends[head_side, head, axis]
            side, job = (tail_side, tail) if position else (head_side, head)  # As it was sorted.
            links[HEAT, slot] = step.temperature * ends[side, job, END_HEAT]
            links[WORTH, slot] = step.worth_scale * worths[tail]
            rows[route, position] = slot
            slots.job[slot] = tail
            link += 1
        renumber(slots, route, sizes[route])
    return slots


@builder
def _run_passes(
    slots: Slots, pricing: SlotPricing, step: PlainStep, noise: Floats, stream: Ints, merges: int
) -> int:
    """Measures the links, and makes one round's passes. Returns what is left of ``merges``."""
    count = len(slots.job)
    for slot in range(count):
        slots.links[LENGTH, slot] = link_length(slots, pricing, slot, slot)
    hits = np.zeros(_BLOCK, np.uint8)
    for first in range(0, count, _BLOCK):
        for turn in range(step.swap_passes + step.reorder_passes):
            is_swap = turn < step.swap_passes
            near = far = draw_offset(stream, count)
            if not is_swap:
                far += draw_offset(stream, count)
            num_lanes = max(min(_BLOCK, count - first - far), 0)  # Each partner must be a slot.
            start = int(draw_uniform(stream) * (len(noise) - _BLOCK))
            draws = noise[start : start + num_lanes]
            if is_swap:
                merges = swap_pass(slots, pricing, first, near, draws, hits, merges)
            else:
                reorder_pass(slots, pricing, first, near, far, draws)
    return merges


@builder
def _read_back(slots: Slots, fleet_rows: Ints, is_backward: bool) -> PackedRoutes:
    num_routes = len(slots.rows)
    jobs = np.empty(len(slots.job) - num_routes, np.int64)
    starts, sizes = np.empty(num_routes, np.int64), np.empty(num_routes, np.int64)
    start = 0
    for route in range(num_routes):
        size = int(slots.sums[sum_index(slots.rows[route, 0], AFTER)])
        for position in range(size):
            index = start + (size - 1 - position if is_backward else position)
            jobs[index] = slots.job[slots.rows[route, position + 1]]
        starts[route], sizes[route] = start, size
        start += size
    return PackedRoutes(jobs, starts, sizes, fleet_rows)


@kernel(
    GEOMETRY,
    reads(types.f4, 3),
    reads(types.f4, 3),
    reads(types.f4),
    reads(types.f4),
    _PLAIN_STEP,
    DEALT_PART,
    fastmath=True,
)
def anneal_plain_part(
    geometry: Geometry,
    ends: Floats,
    curves: Floats,
    worths: Floats,
    noise: Floats,
    step: PlainStep,
    part: DealtPart,
) -> PackedRoutes:
    """The part's routes after one step: as many as before, with the same jobs among them.

    ``ends``, ``curves`` and ``worths`` are as in :class:`Landscape`. No argument is changed.
    """
    bend, matrix = geometry.bend, geometry.matrix
    routes, merges = part.routes, part.merges
    stream = np.full(1, 2 * part.seed + 1, np.uint64)
    for turn in range(step.first_round, step.first_round + step.num_rounds):
        is_backward = turn % 2 == 1
        lookup = BY_POINTS
        if len(matrix):
            lookup = BY_TRANSPOSE if is_backward else BY_MATRIX
        pricing = SlotPricing(
            lookup,
            np.float32(bend),
            np.float32(step.max_jobs),
            np.float32(step.stiffness),
            np.float32(step.penalty),
        )
        ranks = curves[int(draw_uniform(stream) * len(curves))]
        order = _sort_links(routes, ranks, is_backward, stream)
        slots = _lay_out(order, routes.sizes, ends, worths, matrix, step, is_backward)
        merges = _run_passes(slots, pricing, step, noise, stream, merges)
        routes = _read_back(slots, routes.rows, is_backward)
    return routes
