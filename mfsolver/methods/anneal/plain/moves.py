"""The annealer's moves, on links that are laid out along a space-filling curve.

Each link has a *slot*, and neighbouring slots have neighbouring tails. A tail never leaves its
slot: a move gives it another head, and with it the rest of another route. A *pass* tries every
slot against the one a fixed offset further on, which reads memory in order and runs in SIMD lanes.
Only the few accepted moves touch the routes.

Indices are unsigned where it matters: the check for negative ones stops vectorisation.
"""

from typing import NamedTuple

import numpy as np

from mfsolver.kernels.distance import arc
from mfsolver.kernels.jit import Index, Real, helper, inlined
from mfsolver.model.arrays import Floats, Ints

# Rows of ``Slots.links``. With a matrix, x is the place's index.
TAIL, HEAD = 0, 3  # Three rows each: x, y, z.
LENGTH, HEAT = 6, 7  # The link's distance, and its temperature.
WORTH = 8  # Of the job that ends at the tail.
NUM_FIELDS = 9

# A slot's entries in ``Slots.sums``: its route's jobs on either side of it, and their worth. They
# are side by side because a move rewrites them for two whole routes, all over memory.
BEFORE, AFTER, WORTH_BEFORE, WORTH_AFTER = range(4)
NUM_SUMS = 4

BY_POINTS, BY_MATRIX, BY_TRANSPOSE = range(3)
BLOCK = 256  # Slots that get all their passes at once, while they are in the first-level cache.
_IDLE_NOISE = 1.5  # Swaps that change nothing measurable are made one time in e ** this.


class Slots(NamedTuple):
    """The links of some routes, in single precision. ``rows[r]`` lists route ``r``'s slots."""

    links: Floats
    sums: Floats
    rows: Ints
    route: Ints
    job: Ints
    matrix: Floats


class Rules(NamedTuple):
    """How links and routes are priced.

    A route that is ``x`` jobs over ``max_jobs`` pays ``stiffness x²``, also for ``x < 0`` unless it
    is empty, and ``(penalty + its jobs' worth) x`` for ``x > 0``.
    """

    lookup: int
    bend: Real
    max_jobs: Real
    stiffness: Real
    penalty: Real


@inlined
def at(slot: Index, entry: int) -> Index:
    return np.uint64(slot) * np.uint64(NUM_SUMS) + np.uint64(entry)


@inlined
def link_length(slots: Slots, rules: Rules, tail: Index, head: Index) -> Real:
    """The distance from one slot's tail to another slot's head."""
    links = slots.links
    if rules.lookup == BY_POINTS:
        dx = links[TAIL, tail] - links[HEAD, head]
        dy = links[TAIL + 1, tail] - links[HEAD + 1, head]
        dz = links[TAIL + 2, tail] - links[HEAD + 2, head]
        return arc(dx * dx + dy * dy + dz * dz, rules.bend)
    a, b = np.uint32(links[TAIL, tail]), np.uint32(links[HEAD, head])
    return np.float32(slots.matrix[a, b] if rules.lookup == BY_MATRIX else slots.matrix[b, a])


@inlined
def _route_price(sums: Floats, rules: Rules, tail: Index, head: Index) -> Real:
    """What the route pays that is made of one slot's past and another slot's future."""
    num_jobs = sums[at(tail, BEFORE)] + sums[at(head, AFTER)]
    excess = num_jobs - rules.max_jobs
    rate = rules.penalty + sums[at(tail, WORTH_BEFORE)] + sums[at(head, WORTH_AFTER)]
    stiffness = rules.stiffness * min(num_jobs, np.float32(1))
    return stiffness * excess * excess + rate * max(excess, np.float32(0))


@inlined
def _swap_cost(slots: Slots, rules: Rules, a: Index, b: Index) -> Real:
    """The change in cost if two slots of different routes swap heads."""
    added = link_length(slots, rules, a, b) + link_length(slots, rules, b, a)
    first = _route_price(slots.sums, rules, a, b) - _route_price(slots.sums, rules, a, a)
    second = _route_price(slots.sums, rules, b, a) - _route_price(slots.sums, rules, b, b)
    return (added - slots.links[LENGTH, a] - slots.links[LENGTH, b]) + (first + second)


@inlined
def _screen_lanes(
    slots: Slots, rules: Rules, first: int, offset: int, noise: Floats, hits: Ints
) -> None:
    for lane in range(np.uint64(len(noise))):
        a = np.uint64(first) + lane
        cost, heat = _swap_cost(slots, rules, a, a + np.uint64(offset)), slots.links[HEAT, a]
        # At a busy station most swaps are free. They stir the routes, but would take all the time.
        matters = (abs(cost) > np.float32(0.02) * heat) | (noise[lane] > np.float32(_IDLE_NOISE))
        hits[lane] = (cost < heat * noise[lane]) & matters


@helper
def _screen(slots: Slots, rules: Rules, first: int, offset: int, noise: Floats, hits: Ints) -> None:
    """Marks the slots whose swap would be accepted."""
    if rules.lookup == BY_POINTS:  # As a constant, it gives points a loop without a branch.
        by_points = Rules(BY_POINTS, rules.bend, rules.max_jobs, rules.stiffness, rules.penalty)
        _screen_lanes(slots, by_points, first, offset, noise, hits)
    else:
        _screen_lanes(slots, rules, first, offset, noise, hits)


@helper
def renumber(slots: Slots, route: Index, size: int) -> None:
    """Tells each slot of a route with ``size`` jobs where it stands."""
    total = so_far = np.float32(0)
    for position in range(size + 1):
        total += slots.links[WORTH, slots.rows[route, position]]
    for position in range(size + 1):
        slot = slots.rows[route, position]
        so_far += slots.links[WORTH, slot]
        slots.sums[at(slot, BEFORE)], slots.sums[at(slot, AFTER)] = position, size - position
        slots.sums[at(slot, WORTH_BEFORE)] = so_far
        slots.sums[at(slot, WORTH_AFTER)] = total - so_far
        slots.route[slot] = route


@inlined
def _swap_heads(slots: Slots, rules: Rules, a: Index, b: Index) -> None:
    links = slots.links
    for field in range(HEAD, HEAD + 3):
        links[field, a], links[field, b] = links[field, b], links[field, a]
    links[LENGTH, a] = link_length(slots, rules, a, a)
    links[LENGTH, b] = link_length(slots, rules, b, b)


@inlined
def _rejoin(slots: Slots, route: Index, past: Index, future: Index, changes: tuple) -> None:
    """Updates the sums of a route whose slots up to ``past`` have a new future."""
    sums, rows = slots.sums, slots.rows
    before, after, worth_before, worth_after = changes
    for position in range(past + np.uint64(1)):
        sums[at(rows[route, position], AFTER)] -= after
        sums[at(rows[route, position], WORTH_AFTER)] -= worth_after
    for position in range(past + np.uint64(1), past + future + np.uint64(1)):
        sums[at(rows[route, position], BEFORE)] += before
        sums[at(rows[route, position], WORTH_BEFORE)] += worth_before
        slots.route[rows[route, position]] = route


@inlined
def _swap_futures(slots: Slots, a: Index, b: Index) -> None:
    sums, rows = slots.sums, slots.rows
    route_a, route_b = np.uint64(slots.route[a]), np.uint64(slots.route[b])
    past_a, past_b = np.uint64(sums[at(a, BEFORE)]), np.uint64(sums[at(b, BEFORE)])
    future_a, future_b = np.uint64(sums[at(a, AFTER)]), np.uint64(sums[at(b, AFTER)])
    for step in range(np.uint64(1), max(future_a, future_b) + np.uint64(1)):
        at_a, at_b = past_a + step, past_b + step
        rows[route_a, at_a], rows[route_b, at_b] = rows[route_b, at_b], rows[route_a, at_a]
    lead = (  # Of slot a over slot b.
        sums[at(a, BEFORE)] - sums[at(b, BEFORE)],
        sums[at(a, AFTER)] - sums[at(b, AFTER)],
        sums[at(a, WORTH_BEFORE)] - sums[at(b, WORTH_BEFORE)],
        sums[at(a, WORTH_AFTER)] - sums[at(b, WORTH_AFTER)],
    )
    _rejoin(slots, route_a, past_a, future_b, lead)
    _rejoin(slots, route_b, past_b, future_a, (-lead[0], -lead[1], -lead[2], -lead[3]))


@helper
def swap_pass(
    slots: Slots, rules: Rules, first: int, offset: int, noise: Floats, hits: Ints, merges: int
) -> int:
    """Metropolis swaps for ``len(noise)`` slots from ``first``. ``noise`` is exponential.

    At most ``merges`` more routes may be emptied. Returns what is left of that allowance.
    """
    _screen(slots, rules, first, offset, noise, hits)
    words, sums = hits.view(np.uint64), slots.sums
    for word in range((len(noise) + 7) // 8):
        if not words[word]:
            continue
        for lane in range(8 * word, min(8 * word + 8, len(noise))):
            a, b = np.uint64(first + lane), np.uint64(first + lane + offset)
            if not hits[lane] or slots.route[a] == slots.route[b]:
                continue
            past_a, past_b = sums[at(a, BEFORE)], sums[at(b, BEFORE)]
            future_a, future_b = sums[at(a, AFTER)], sums[at(b, AFTER)]
            longest_past, longest_future = max(past_a, past_b), max(future_a, future_b)
            if not longest_past or not longest_future:  # The routes would only trade names.
                continue
            empties = min(past_a + future_b, past_b + future_a) == 0
            if longest_past + longest_future >= slots.rows.shape[1] or (empties and merges <= 0):
                continue
            # An earlier swap in this pass may have changed either route since the screening.
            if _swap_cost(slots, rules, a, b) < slots.links[HEAT, a] * noise[lane]:
                merges -= empties
                _swap_heads(slots, rules, a, b)
                _swap_futures(slots, a, b)
    return merges


@inlined
def _reverse(rows: Ints, route: Index, low: int, high: int) -> None:
    while low < high:
        rows[route, low], rows[route, high] = rows[route, high], rows[route, low]
        low, high = low + 1, high - 1


@helper
def reorder_pass(
    slots: Slots, rules: Rules, first: int, offsets: tuple[int, int], noise: Floats
) -> None:
    """Metropolis moves on three links of one route: the two stretches between them trade places."""
    links, sums = slots.links, slots.sums
    for lane in range(len(noise)):
        a, b, c = first + lane, first + lane + offsets[0], first + lane + offsets[1]
        route = slots.route[a]
        if slots.route[b] != route or slots.route[c] != route:
            continue
        at_a, at_b = int(sums[at(a, BEFORE)]), int(sums[at(b, BEFORE)])
        at_c = int(sums[at(c, BEFORE)])
        if (at_a < at_b) + (at_b < at_c) + (at_c < at_a) != 2:  # Name them in driving order.
            b, c = c, b
        cost = link_length(slots, rules, a, b) - links[LENGTH, a]
        cost += link_length(slots, rules, b, c) - links[LENGTH, b]
        cost += link_length(slots, rules, c, a) - links[LENGTH, c]
        # Free moves are not worth rewriting a long route for.
        if cost < links[HEAT, a] * noise[lane] and abs(cost) > 0.02 * links[HEAT, a]:
            _swap_heads(slots, rules, a, b)
            _swap_heads(slots, rules, b, c)
            low, high = min(at_a, at_b, at_c), max(at_a, at_b, at_c)
            middle = at_a + at_b + at_c - low - high
            for span in ((low + 1, middle), (middle + 1, high), (low + 1, high)):
                _reverse(slots.rows, route, span[0], span[1])
            renumber(slots, np.int64(route), at_a + int(sums[at(a, AFTER)]))
