"""The annealer's moves, on links that are laid out along a space-filling curve.

Each link has a *slot*, and neighbouring slots have neighbouring tails. A tail never leaves its
slot: a move gives it another head, and with it the rest of another route. A *pass* tries every
slot against the one a fixed offset further on, which reads memory in order and runs in SIMD lanes.
Only the few accepted moves touch the routes.
"""

from typing import NamedTuple

import numpy as np

from mfsolver.kernels.distance import arc
from mfsolver.kernels.jit import helper, inlined
from mfsolver.model.arrays import Floats, Ints

# Rows of the (fields, slots) single-precision state. With a matrix, x is the place's index.
TAIL, HEAD = 0, 3  # Three rows each: x, y, z.
LENGTH, HEAT = 6, 7  # The link's distance, and its temperature.
BEFORE, AFTER = 8, 9  # The route's jobs on either side of the link,
WORTH_BEFORE, WORTH_AFTER = 10, 11  # and the sums of their worths.
WORTH = 12  # Of the job that ends at the tail.
NUM_FIELDS = 13

BY_POINTS, BY_MATRIX, BY_TRANSPOSE = 0, 1, 2
BLOCK = 256  # Slots that get all their passes at once, while they are in the first-level cache.


class Rules(NamedTuple):
    """How links and routes are priced.

    A route that is ``x`` jobs over ``max_jobs`` pays ``stiffness x²``, also for ``x < 0`` unless it
    is empty, and ``(penalty + its jobs' worth) x`` for ``x > 0``.
    """

    lookup: int
    bend: float
    max_jobs: float
    stiffness: float
    penalty: float


@inlined
def link_length(state: Floats, matrix: Floats, rules: Rules, tail: int, head: int) -> float:
    """The distance from one slot's tail to another slot's head."""
    if rules.lookup == BY_POINTS:
        dx = state[TAIL, tail] - state[HEAD, head]
        dy = state[TAIL + 1, tail] - state[HEAD + 1, head]
        dz = state[TAIL + 2, tail] - state[HEAD + 2, head]
        return arc(dx * dx + dy * dy + dz * dz, rules.bend)
    a, b = np.uint32(state[TAIL, tail]), np.uint32(state[HEAD, head])
    return np.float32(matrix[a, b] if rules.lookup == BY_MATRIX else matrix[b, a])


@inlined
def _route_price(state: Floats, rules: Rules, tail: int, head: int) -> float:
    """What the route pays that is made of one slot's past and another slot's future."""
    num_jobs = state[BEFORE, tail] + state[AFTER, head]
    excess = num_jobs - rules.max_jobs
    rate = rules.penalty + state[WORTH_BEFORE, tail] + state[WORTH_AFTER, head]
    stiffness = rules.stiffness * min(num_jobs, np.float32(1))
    return stiffness * excess * excess + rate * max(excess, np.float32(0))


@inlined
def swap_cost(state: Floats, matrix: Floats, rules: Rules, a: int, b: int) -> float:
    """The change in cost if two slots of different routes swap heads."""
    added = link_length(state, matrix, rules, a, b) + link_length(state, matrix, rules, b, a)
    first = _route_price(state, rules, a, b) - _route_price(state, rules, a, a)
    second = _route_price(state, rules, b, a) - _route_price(state, rules, b, b)
    return (added - state[LENGTH, a] - state[LENGTH, b]) + (first + second)


@helper
def _screen(
    state: Floats, matrix: Floats, rules: Rules, first: int, offset: int, noise: Floats, hits: Ints
) -> None:
    # Unsigned indices spare the check for negative ones, which would stop vectorisation.
    for lane in range(np.uint64(len(noise))):
        a = np.uint64(first) + lane
        cost = swap_cost(state, matrix, rules, a, a + np.uint64(offset))
        hits[lane] = cost < state[HEAT, a] * noise[lane]


@inlined
def renumber(state: Floats, rows: Ints, route_of: Ints, route: int, size: int, worth: float) -> None:
    """Tells each slot in ``rows[route]`` where it now stands, given the route's jobs and worth."""
    so_far = np.float32(0)
    for position in range(np.uint64(size + 1)):
        slot = rows[route, position]
        so_far += state[WORTH, slot]
        state[BEFORE, slot], state[AFTER, slot] = position, size - np.int64(position)
        state[WORTH_BEFORE, slot], state[WORTH_AFTER, slot] = so_far, worth - so_far
        route_of[slot] = route


@inlined
def _swap_heads(state: Floats, matrix: Floats, rules: Rules, a: int, b: int) -> None:
    for field in range(HEAD, HEAD + 3):
        state[field, a], state[field, b] = state[field, b], state[field, a]
    state[LENGTH, a] = link_length(state, matrix, rules, a, a)
    state[LENGTH, b] = link_length(state, matrix, rules, b, b)


@inlined
def _swap_futures(state: Floats, rows: Ints, route_of: Ints, a: int, b: int) -> None:
    route_a, route_b = route_of[a], route_of[b]
    past_a, past_b = np.uint64(state[BEFORE, a]), np.uint64(state[BEFORE, b])
    future_a, future_b = np.uint64(state[AFTER, a]), np.uint64(state[AFTER, b])
    for step in range(np.uint64(1), max(future_a, future_b) + np.uint64(1)):
        at_a, at_b = past_a + step, past_b + step
        rows[route_a, at_a], rows[route_b, at_b] = rows[route_b, at_b], rows[route_a, at_a]
    worth_a = state[WORTH_BEFORE, a] + state[WORTH_AFTER, b]
    worth_b = state[WORTH_BEFORE, b] + state[WORTH_AFTER, a]
    renumber(state, rows, route_of, route_a, np.int64(past_a + future_b), worth_a)
    renumber(state, rows, route_of, route_b, np.int64(past_b + future_a), worth_b)


@helper
def swap_pass(
    state: Floats,
    matrix: Floats,
    rules: Rules,
    rows: Ints,
    route_of: Ints,
    first: int,
    offset: int,
    noise: Floats,
    hits: Ints,
    merges: int,
) -> int:
    """Metropolis swaps for ``len(noise)`` slots from ``first``. ``noise`` is exponential.

    At most ``merges`` more routes may be emptied. Returns what is left of that allowance.
    """
    _screen(state, matrix, rules, first, offset, noise, hits)
    words = hits.view(np.uint64)
    for word in range((len(noise) + 7) // 8):
        if not words[word]:
            continue
        for lane in range(8 * word, min(8 * word + 8, len(noise))):
            a, b = np.uint64(first + lane), np.uint64(first + lane + offset)
            if not hits[lane] or route_of[a] == route_of[b]:
                continue
            past, future = state[BEFORE, a] + state[BEFORE, b], state[AFTER, a] + state[AFTER, b]
            reach = max(state[BEFORE, a], state[BEFORE, b]) + max(state[AFTER, a], state[AFTER, b])
            empties = min(state[BEFORE, a] + state[AFTER, b], state[BEFORE, b] + state[AFTER, a]) == 0
            if not past or not future or reach >= rows.shape[1] or (empties and merges <= 0):
                continue
            # An earlier swap in this pass may have changed either route since the screening.
            if swap_cost(state, matrix, rules, a, b) < state[HEAT, a] * noise[lane]:
                merges -= empties
                _swap_heads(state, matrix, rules, a, b)
                _swap_futures(state, rows, route_of, a, b)
    return merges


@inlined
def _reverse(rows: Ints, route: int, low: int, high: int) -> None:
    while low < high:
        rows[route, low], rows[route, high] = rows[route, high], rows[route, low]
        low, high = low + 1, high - 1


@helper
def reorder_pass(
    state: Floats,
    matrix: Floats,
    rules: Rules,
    rows: Ints,
    route_of: Ints,
    first: int,
    offsets: tuple[int, int],
    noise: Floats,
) -> None:
    """Metropolis moves on three links of one route: the two stretches between them trade places."""
    for lane in range(len(noise)):
        a, b, c = first + lane, first + lane + offsets[0], first + lane + offsets[1]
        route = route_of[a]
        if route_of[b] != route or route_of[c] != route:
            continue
        at_a, at_b, at_c = int(state[BEFORE, a]), int(state[BEFORE, b]), int(state[BEFORE, c])
        if (at_a < at_b) + (at_b < at_c) + (at_c < at_a) != 2:  # Name them in driving order.
            b, c = c, b
        cost = link_length(state, matrix, rules, a, b) - state[LENGTH, a]
        cost += link_length(state, matrix, rules, b, c) - state[LENGTH, b]
        cost += link_length(state, matrix, rules, c, a) - state[LENGTH, c]
        if cost < state[HEAT, a] * noise[lane]:
            _swap_heads(state, matrix, rules, a, b)
            _swap_heads(state, matrix, rules, b, c)
            low, high = min(at_a, at_b, at_c), max(at_a, at_b, at_c)
            middle = at_a + at_b + at_c - low - high
            for span in ((low + 1, middle), (middle + 1, high), (low + 1, high)):
                _reverse(rows, route, span[0], span[1])
            size = int(state[BEFORE, a] + state[AFTER, a])
            renumber(state, rows, route_of, route, size, state[WORTH_BEFORE, a] + state[WORTH_AFTER, a])
