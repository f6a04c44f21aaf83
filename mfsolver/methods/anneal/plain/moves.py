"""The plain annealer's two moves. Both leave all that :class:`Slots` says true.

- A *swap* exchanges the heads of two links in different routes, and so the routes' futures.
- A *reorder* passes the heads of three links in one route round, so that the two stretches between
  them trade places. No stretch is ever reversed, since a job has a direction.

A *pass* tries every slot against the one a fixed offset further on, which reads memory in order and
runs in SIMD lanes. Only the few accepted moves touch the routes.
"""

from typing import NamedTuple

import numpy as np

from mfsolver.kernels.jit import Index, Real, helper, inlined
from mfsolver.methods.anneal.plain.slots import (
    AFTER,
    BEFORE,
    BY_POINTS,
    HEAD,
    HEAT,
    LENGTH,
    WORTH_AFTER,
    WORTH_BEFORE,
    SlotPricing,
    Slots,
    link_length,
    renumber,
    route_penalty,
    sum_index,
)
from mfsolver.methods.anneal.schedule import FREE_CHANGE, FREE_NOISE
from mfsolver.model.arrays import Floats, Ints

_HITS_PER_WORD = 8  # A hit is a byte. Nearly all are 0, so they are skipped a word at a time.


class _Lead(NamedTuple):
    """One slot's sums less another's."""

    before: Real
    after: Real
    worth_before: Real
    worth_after: Real


@inlined
def _swap_heads(slots: Slots, pricing: SlotPricing, a: Index, b: Index) -> None:
    """Exchanges two slots' heads, and updates their lengths but neither rows nor sums."""
    links = slots.links
    for field in range(HEAD, HEAD + 3):
        links[field, a], links[field, b] = links[field, b], links[field, a]
    links[LENGTH, a] = link_length(slots, pricing, a, a)
    links[LENGTH, b] = link_length(slots, pricing, b, b)


# Swaps


@inlined
def swap_cost(slots: Slots, pricing: SlotPricing, a: Index, b: Index) -> Real:
    """The change in price if two slots of different routes swap heads."""
    sums = slots.sums
    added = link_length(slots, pricing, a, b) + link_length(slots, pricing, b, a)
    in_a = route_penalty(sums, pricing, a, b) - route_penalty(sums, pricing, a, a)
    in_b = route_penalty(sums, pricing, b, a) - route_penalty(sums, pricing, b, b)
    return (added - slots.links[LENGTH, a] - slots.links[LENGTH, b]) + (in_a + in_b)


@inlined
def _screen_lanes(
    slots: Slots, pricing: SlotPricing, first: int, offset: int, noise: Floats, hits: Ints
) -> None:
    for lane in range(np.uint64(len(noise))):
        a = np.uint64(first) + lane
        cost = swap_cost(slots, pricing, a, a + np.uint64(offset))
        heat = slots.links[HEAT, a]
        # `and` and `or` would be branches, which SIMD lanes cannot take.
        matters = (abs(cost) > np.float32(FREE_CHANGE) * heat) | (
            noise[lane] > np.float32(FREE_NOISE)
        )
        hits[lane] = (cost < heat * noise[lane]) & matters


@helper
def _screen(
    slots: Slots, pricing: SlotPricing, first: int, offset: int, noise: Floats, hits: Ints
) -> None:
    """Marks the slots whose swap would be accepted, even if both links are of one route."""
    if pricing.lookup == BY_POINTS:  # As a constant, it gives points a loop without a branch.
        by_points = SlotPricing(
            BY_POINTS, pricing.bend, pricing.max_jobs, pricing.stiffness, pricing.penalty
        )
        _screen_lanes(slots, by_points, first, offset, noise, hits)
    else:
        _screen_lanes(slots, pricing, first, offset, noise, hits)


@inlined
def _rejoin(slots: Slots, route: Index, past: Index, future: Index, lead: _Lead) -> None:
    """Updates the sums of a route whose first ``past`` jobs have ``future`` new ones after them.

    ``lead`` is that of its slot at the joint over the slot from which the new jobs came.
    """
    sums, rows = slots.sums, slots.rows
    for position in range(past + np.uint64(1)):
        sums[sum_index(rows[route, position], AFTER)] -= lead.after
        sums[sum_index(rows[route, position], WORTH_AFTER)] -= lead.worth_after
    for position in range(past + np.uint64(1), past + future + np.uint64(1)):
        sums[sum_index(rows[route, position], BEFORE)] += lead.before
        sums[sum_index(rows[route, position], WORTH_BEFORE)] += lead.worth_before
        slots.route[rows[route, position]] = route


@inlined
def _swap_futures(slots: Slots, a: Index, b: Index) -> None:
    """Exchanges what follows two slots in their rows, and updates the sums of both routes."""
    sums, rows = slots.sums, slots.rows
    route_a, route_b = np.uint64(slots.route[a]), np.uint64(slots.route[b])
    past_a, past_b = np.uint64(sums[sum_index(a, BEFORE)]), np.uint64(sums[sum_index(b, BEFORE)])
    future_a, future_b = np.uint64(sums[sum_index(a, AFTER)]), np.uint64(sums[sum_index(b, AFTER)])
    for step in range(np.uint64(1), max(future_a, future_b) + np.uint64(1)):
        at_a, at_b = past_a + step, past_b + step
        rows[route_a, at_a], rows[route_b, at_b] = rows[route_b, at_b], rows[route_a, at_a]
    lead_a = _Lead(
        sums[sum_index(a, BEFORE)] - sums[sum_index(b, BEFORE)],
        sums[sum_index(a, AFTER)] - sums[sum_index(b, AFTER)],
        sums[sum_index(a, WORTH_BEFORE)] - sums[sum_index(b, WORTH_BEFORE)],
        sums[sum_index(a, WORTH_AFTER)] - sums[sum_index(b, WORTH_AFTER)],
    )
    lead_b = _Lead(-lead_a.before, -lead_a.after, -lead_a.worth_before, -lead_a.worth_after)
    _rejoin(slots, route_a, past_a, future_b, lead_a)
    _rejoin(slots, route_b, past_b, future_a, lead_b)


@helper
def swap_pass(
    slots: Slots,
    pricing: SlotPricing,
    first: int,
    offset: int,
    noise: Floats,
    hits: Ints,
    merges: int,
) -> int:
    """Tries to swap each of ``len(noise)`` slots from ``first`` with the one ``offset`` after it.

    ``hits`` is scratch space of at least as many bytes, in whole words. At most ``merges`` more
    routes may be emptied. Returns what is left of that allowance.
    """
    _screen(slots, pricing, first, offset, noise, hits)
    sums = slots.sums
    words = hits.view(np.uint64)
    for word in range((len(noise) + _HITS_PER_WORD - 1) // _HITS_PER_WORD):
        if not words[word]:
            continue
        first_lane = _HITS_PER_WORD * word
        for lane in range(first_lane, min(first_lane + _HITS_PER_WORD, len(noise))):
            a, b = np.uint64(first + lane), np.uint64(first + lane + offset)
            if not hits[lane] or slots.route[a] == slots.route[b]:
                continue
            past_a, past_b = sums[sum_index(a, BEFORE)], sums[sum_index(b, BEFORE)]
            future_a, future_b = sums[sum_index(a, AFTER)], sums[sum_index(b, AFTER)]
            longest_past, longest_future = max(past_a, past_b), max(future_a, future_b)
            if not longest_past or not longest_future:  # The routes would only trade names.
                continue
            outgrows_rows = longest_past + longest_future >= slots.rows.shape[1]
            empties_route = min(past_a + future_b, past_b + future_a) == 0
            if outgrows_rows or (empties_route and merges <= 0):
                continue
            # An earlier swap in this pass may have changed either route since the screening.
            if swap_cost(slots, pricing, a, b) < slots.links[HEAT, a] * noise[lane]:
                if empties_route:
                    merges -= 1
                _swap_heads(slots, pricing, a, b)
                _swap_futures(slots, a, b)
    return merges


# Reorders


@inlined
def reorder_cost(slots: Slots, pricing: SlotPricing, a: Index, b: Index, c: Index) -> Real:
    """The change in price if each of three slots gets the next one's head, and ``c`` gets ``a``'s.

    The three must be of one route, and in driving order if that is seen as a loop. The route keeps
    its jobs, so only its length changes.
    """
    cost = link_length(slots, pricing, a, b) - slots.links[LENGTH, a]
    cost += link_length(slots, pricing, b, c) - slots.links[LENGTH, b]
    cost += link_length(slots, pricing, c, a) - slots.links[LENGTH, c]
    return cost


@inlined
def _trade_stretches(rows: Ints, route: Index, low: int, middle: int, high: int) -> None:
    """Exchanges a row's slots at (low, middle] with those at (middle, high], by three reversals."""
    for left, right in ((low + 1, middle), (middle + 1, high), (low + 1, high)):
        while left < right:
            rows[route, left], rows[route, right] = rows[route, right], rows[route, left]
            left, right = left + 1, right - 1


@helper
def reorder_pass(
    slots: Slots, pricing: SlotPricing, first: int, near: int, far: int, noise: Floats
) -> None:
    """Tries each of ``len(noise)`` slots from ``first`` with the two ``near`` and ``far`` on."""
    sums = slots.sums
    for lane in range(len(noise)):
        a, b, c = first + lane, first + lane + near, first + lane + far
        route = slots.route[a]
        if slots.route[b] != route or slots.route[c] != route:
            continue
        at_a = int(sums[sum_index(a, BEFORE)])
        at_b = int(sums[sum_index(b, BEFORE)])
        at_c = int(sums[sum_index(c, BEFORE)])
        # Once round the loop in driving order, the position rises twice and falls once.
        num_rises = (at_a < at_b) + (at_b < at_c) + (at_c < at_a)
        if num_rises != 2:
            b, c = c, b
        cost = reorder_cost(slots, pricing, a, b, c)
        heat = slots.links[HEAT, a]
        # Free moves are not worth rewriting a long route for.
        if cost < heat * noise[lane] and abs(cost) > FREE_CHANGE * heat:
            _swap_heads(slots, pricing, a, b)
            _swap_heads(slots, pricing, b, c)
            low, high = min(at_a, at_b, at_c), max(at_a, at_b, at_c)
            _trade_stretches(slots.rows, route, low, at_a + at_b + at_c - low - high, high)
            renumber(slots, np.int64(route), at_a + int(sums[sum_index(a, AFTER)]))
