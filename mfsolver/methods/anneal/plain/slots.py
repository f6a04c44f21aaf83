"""The links of some routes, laid out along a space-filling curve, and their prices.

Each link has a *slot*, and neighbouring slots have neighbouring tails. A tail never leaves its
slot: a move gives it another head, and with it the rest of another route.

Indices are unsigned where it matters: the check for negative ones stops vectorisation.
"""

from typing import NamedTuple

import numpy as np

from mfsolver.kernels.distance import arc
from mfsolver.kernels.jit import Index, Real, helper, inlined
from mfsolver.model.arrays import Floats, Ints

# Rows of ``Slots.links``.
TAIL, HEAD = 0, 3  # Three rows each: x, y, z. With a matrix, x is the place's index.
LENGTH, HEAT = 6, 7  # The link's distance, and its temperature.
WORTH = 8  # Of the job that ends at the tail.
NUM_FIELDS = 9

# A slot's entries in ``Slots.sums``: its route's jobs on either side of it, and their worth. They
# are side by side because a move rewrites them for two whole routes, all over memory.
BEFORE, AFTER, WORTH_BEFORE, WORTH_AFTER = range(4)
NUM_SUMS = 4

# Where lengths come from. Routes that are read backwards need the matrix's transpose.
BY_POINTS, BY_MATRIX, BY_TRANSPOSE = range(3)


class Slots(NamedTuple):
    """Links in single precision. Between moves, all of it is true of the routes in ``rows``.

    Attributes
    ----------
    links
        (fields, slots or a few more), so that a pass reads each field in order.
    sums
        (slots × 4,), indexed by :func:`sum_index`. The counts are whole numbers, and so exact.
    rows
        (routes, width) each route's slots in driving order. A route of n jobs has n + 1, and what
        follows them means nothing. No move makes a route longer than the width allows.
    route, job
        (slots,) each slot's route, and the job that ends at its tail. That is the depot in a
        route's first slot.
    matrix
        The space's, which is empty where there are points.
    """

    links: Floats
    sums: Floats
    rows: Ints
    route: Ints
    job: Ints
    matrix: Floats


class SlotPricing(NamedTuple):
    """How links are measured, and what routes pay beside their length.

    A route that is ``x`` jobs over ``max_jobs`` pays ``stiffness x²``, also for ``x < 0`` unless it
    is empty, and ``(penalty + its jobs' worth) x`` for ``x > 0``.
    """

    lookup: int
    bend: Real
    max_jobs: Real
    stiffness: Real
    penalty: Real


@inlined
def sum_index(slot: Index, entry: int) -> Index:
    return np.uint64(slot) * np.uint64(NUM_SUMS) + np.uint64(entry)


@inlined
def link_length(slots: Slots, pricing: SlotPricing, tail: Index, head: Index) -> Real:
    """The distance from one slot's tail to another slot's head."""
    links = slots.links
    if pricing.lookup == BY_POINTS:
        dx = links[TAIL, tail] - links[HEAD, head]
        dy = links[TAIL + 1, tail] - links[HEAD + 1, head]
        dz = links[TAIL + 2, tail] - links[HEAD + 2, head]
        return arc(dx * dx + dy * dy + dz * dz, pricing.bend)
    a, b = np.uint32(links[TAIL, tail]), np.uint32(links[HEAD, head])
    return np.float32(slots.matrix[a, b] if pricing.lookup == BY_MATRIX else slots.matrix[b, a])


@inlined
def route_penalty(sums: Floats, pricing: SlotPricing, tail: Index, head: Index) -> Real:
    """What the route pays for its size that is made of one slot's past and another's future."""
    num_jobs = sums[sum_index(tail, BEFORE)] + sums[sum_index(head, AFTER)]
    excess = num_jobs - pricing.max_jobs
    rate = (
        pricing.penalty + sums[sum_index(tail, WORTH_BEFORE)] + sums[sum_index(head, WORTH_AFTER)]
    )
    # This runs in SIMD lanes, so `min` and `max` stand for "unless empty" and "if overfull".
    stiffness = pricing.stiffness * min(num_jobs, np.float32(1))
    return stiffness * excess * excess + rate * max(excess, np.float32(0))


@helper
def renumber(slots: Slots, route: Index, size: int) -> None:
    """Sets the sums and the route of each slot in the row of a route with ``size`` jobs."""
    total = so_far = np.float32(0)
    for position in range(size + 1):
        total += slots.links[WORTH, slots.rows[route, position]]
    for position in range(size + 1):
        slot = slots.rows[route, position]
        so_far += slots.links[WORTH, slot]
        slots.sums[sum_index(slot, BEFORE)] = position
        slots.sums[sum_index(slot, AFTER)] = size - position
        slots.sums[sum_index(slot, WORTH_BEFORE)] = so_far
        slots.sums[sum_index(slot, WORTH_AFTER)] = total - so_far
        slots.route[slot] = route
