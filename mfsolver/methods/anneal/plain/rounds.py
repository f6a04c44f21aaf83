"""Anneals some of the routes: lays their links out in slots, runs passes, reads them back.

Rounds alternate in direction. Read backwards, a route's heads are tails, so the same moves pair
links whose pickups are close instead of links whose drop-offs are.
"""

import numpy as np
from numba import types

from mfsolver.kernels.distance import GEOMETRY, Geometry
from mfsolver.kernels.jit import builder, kernel, reads
from mfsolver.methods.anneal.draws import draw_offset, slots_by, total_and_most, uniform
from mfsolver.methods.anneal.landscape import END_HEAT
from mfsolver.methods.anneal.plain import moves
from mfsolver.methods.anneal.plain.moves import BLOCK, HEAD, HEAT, LENGTH, TAIL, WORTH, Rules, Slots
from mfsolver.model.arrays import Floats, Ints

# Two long links in opposite directions make the best swap of all, and neither their tails nor their
# heads are close. So in this share of the rounds, long links are laid out together, in this room.
_LONG_SHARE, _LONG_ROOM = 0.25, 0.2


@builder
def _sort_links(plan: tuple, ranks: Ints, backward: int, seed: Ints) -> tuple[Ints, Ints, Ints]:
    """The job before and after each link, route by route, and each link's slot."""
    jobs, starts, sizes = plan
    depot, num_links = ranks.shape[1] - 1, len(sizes) + total_and_most(sizes)[0]
    before, after = np.empty(num_links, np.int32), np.empty(num_links, np.int32)
    bucket = np.empty(num_links, np.int32)
    link, gathers, reach = 0, uniform(seed) < _LONG_SHARE, 0.3 * 0.1 ** uniform(seed)
    for route in range(len(sizes)):
        size, job = sizes[route], depot
        for position in range(size + 1):
            index = starts[route] + (size - 1 - position if backward else position)
            before[link], after[link] = job, jobs[index] if position < size else depot
            # Links from the depot go where they lead, and unused vehicles anywhere.
            if size:
                rank = ranks[1 - backward, job] if position else ranks[backward, after[link]]
                ends = ranks[1 - backward, job], ranks[backward, after[link]]
                if gathers:
                    is_long = abs(ends[0] - ends[1]) > reach
                    rank = (
                        _LONG_ROOM * min(ends) if is_long else _LONG_ROOM + (1 - _LONG_ROOM) * rank
                    )
            else:
                rank = uniform(seed)
            bucket[link] = int(rank * 4 * num_links)
            job, link = after[link], link + 1
    return before, after, slots_by(bucket, 4 * num_links)


@builder
def _lay_out(order: tuple, sizes: Ints, tables: tuple, backward: int, scales: tuple) -> Slots:
    before, after, slot_of = order
    ends, worths, matrix = tables
    temperature, worth_scale, width = scales
    count = len(slot_of)
    # An odd number of cache lines keeps the fields from competing for the same cache sets.
    links = np.empty((moves.NUM_FIELDS, (count + 31) // 32 * 32 + 16), np.float32)
    sums, rows = (
        np.empty(moves.NUM_SUMS * count, np.float32),
        np.empty((len(sizes), width), np.uint32),
    )
    slots = Slots(links, sums, rows, np.empty(count, np.int32), np.empty(count, np.int32), matrix)
    link = 0
    for route in range(len(sizes)):
        for position in range(sizes[route] + 1):
            slot, tail, head = slot_of[link], before[link], after[link]
            for axis in range(3):
                links[TAIL + axis, slot] = ends[1 - backward, tail, axis]
                links[HEAD + axis, slot] = ends[backward, head, axis]
            side, job = (1 - backward, tail) if position else (backward, head)
            links[HEAT, slot] = temperature * ends[side, job, END_HEAT]
            links[WORTH, slot] = worth_scale * worths[tail]
            rows[route, position], slots.job[slot], link = slot, tail, link + 1
        moves.renumber(slots, route, sizes[route])
    return slots


@builder
def _read_back(slots: Slots, backward: int) -> tuple[Ints, Ints, Ints]:
    rows = slots.rows
    jobs = np.empty(len(slots.job) - len(rows), np.int32)
    starts, sizes = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    start = 0
    for route in range(len(rows)):
        starts[route], sizes[route] = start, slots.sums[moves.at(rows[route, 0], moves.AFTER)]
        for position in range(sizes[route]):
            index = start + (sizes[route] - 1 - position if backward else position)
            jobs[index] = slots.job[rows[route, position + 1]]
        start += sizes[route]
    return jobs, starts, sizes


@builder
def _run_passes(slots: Slots, rules: Rules, counts: tuple, noise: Floats, seed: Ints) -> int:
    num_swaps, num_reorders, merges = counts
    count = len(slots.job)
    for slot in range(count):
        slots.links[LENGTH, slot] = moves.link_length(slots, rules, slot, slot)
    hits = np.zeros(BLOCK, np.uint8)
    for first in range(0, count, BLOCK):
        for turn in range(num_swaps + num_reorders):
            offset = reach = draw_offset(seed, count)
            if turn >= num_swaps:
                reach += draw_offset(seed, count)
            start = int(uniform(seed) * (len(noise) - BLOCK))
            draws = noise[start : start + max(min(BLOCK, count - first - reach), 0)]
            if turn < num_swaps:
                merges = moves.swap_pass(slots, rules, first, offset, draws, hits, merges)
            else:
                moves.reorder_pass(slots, rules, first, (offset, reach), draws)
    return merges


@kernel(
    GEOMETRY,
    reads(types.f4, 3),
    reads(types.f4, 3),
    reads(types.f4),
    reads(types.f4),
    types.Array(types.i4, 1, "C"),
    types.Array(types.i8, 1, "C"),
    types.Array(types.i8, 1, "C"),
    types.UniTuple(types.f8, 4),
    types.UniTuple(types.i8, 7),
    fastmath=True,
)
def anneal_routes(
    geometry: Geometry,
    ends: Floats,
    curves: Floats,
    worths: Floats,
    noise: Floats,
    jobs: Ints,
    starts: Ints,
    sizes: Ints,
    prices: tuple[float, float, float, float],
    counts: tuple[int, int, int, int, int, int, int],
) -> tuple[Ints, Ints]:
    """Anneals the routes ``jobs[starts[r]:][: sizes[r]]``, and returns their new jobs and sizes.

    ``curves`` is (curves, 2, jobs + 1): where each end lies along each curve, from 0 to 1.
    """
    temperature, stiffness, penalty, worth_scale = prices
    max_jobs, merges, num_swaps, num_reorders, first_round, num_rounds, first_seed = counts
    _, bend, matrix = geometry
    seed = np.full(1, 2 * first_seed + 1, np.uint64)
    plan = (jobs, starts, sizes)
    for turn in range(first_round, first_round + num_rounds):
        backward = turn % 2
        lookup = moves.BY_MATRIX + backward if len(matrix) else moves.BY_POINTS
        rules = Rules(
            lookup,
            np.float32(bend),
            np.float32(max_jobs),
            np.float32(stiffness),
            np.float32(penalty),
        )
        order = _sort_links(plan, curves[int(uniform(seed) * len(curves))], backward, seed)
        scales = (temperature, worth_scale, 2 * max(max_jobs, total_and_most(plan[2])[1]) + 2)
        slots = _lay_out(order, plan[2], (ends, worths, matrix), backward, scales)
        merges = _run_passes(slots, rules, (num_swaps, num_reorders, merges), noise, seed)
        plan = _read_back(slots, backward)
    return plan[0], plan[2]
