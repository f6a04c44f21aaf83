"""Exact transport on given arcs by successive shortest paths, warm-started from any prices."""

import numpy as np
from numba import types

from mfsolver.kernels.jit import helper, inlined, kernel, reads, writes
from mfsolver.methods.bounds.transport.sides import OutOfTime
from mfsolver.model.arrays import Floats, Ints, offsets_of
from mfsolver.runtime.stopping import Stop

_TIGHT = 1e-12  # An arc with a reduced cost below this may carry flow.
_ARCS_PER_CALL = 3_000_000  # About 30 ms between looks at the clock.
_UNLISTED = -2  # Each head has a linked list of arcs that have carried flow, ending in -1.


def solve_flow(
    tails: Ints,
    heads: Ints,
    costs: Floats,
    flows: Ints,
    supply: Ints,
    demand: Ints,
    head_prices: Floats,
    stop: Stop,
) -> tuple[Ints, Floats, Floats]:
    """Optimal flows, tail prices and head prices, from a guess. The arcs are sorted by tail.

    Every tail needs an arc, and the arcs must admit a feasible flow.
    """
    first_out = offsets_of(np.bincount(tails, minlength=len(supply)))
    prices = head_prices.copy()
    net_costs = costs - prices[heads]
    tail_prices = np.minimum.reduceat(net_costs, first_out[:-1])
    flows = np.where(net_costs - tail_prices[tails] <= _TIGHT, flows, 0)
    excess = supply - np.bincount(tails, flows, len(supply)).astype(np.int64)
    deficit = demand - np.bincount(heads, flows, len(demand)).astype(np.int64)
    # In curve order, the last tails would all be far from the last heads.
    queue = np.random.default_rng(0).permutation(np.flatnonzero(excess))
    first_in = np.full(len(demand), -1)
    next_in = np.full(len(tails), _UNLISTED)
    _list_used_arcs(heads, flows, first_in, next_in)
    while len(queue):
        if stop():
            raise OutOfTime
        graph = (tails, heads, first_out, costs)
        done = _augment(
            graph, first_in, next_in, flows, excess, deficit, tail_prices, prices, queue
        )
        queue = queue[done:]
    return flows, tail_prices, prices


@inlined
def _list_arc(arc: int, head: int, first_in: Ints, next_in: Ints) -> None:
    if next_in[arc] == _UNLISTED:
        next_in[arc], first_in[head] = first_in[head], arc


@kernel(reads(types.i8), reads(types.i8), writes(types.i8), writes(types.i8))
def _list_used_arcs(heads: Ints, flows: Ints, first_in: Ints, next_in: Ints) -> None:
    for arc in range(len(heads)):
        if flows[arc]:
            _list_arc(arc, heads[arc], first_in, next_in)


@inlined
def _push(keys: Floats, items: Ints, size: int, key: float, item: int) -> None:
    while size and keys[(size - 1) // 2] > key:
        keys[size], items[size] = keys[(size - 1) // 2], items[(size - 1) // 2]
        size = (size - 1) // 2
    keys[size], items[size] = key, item


@inlined
def _pop(keys: Floats, items: Ints, size: int) -> None:
    """Removes the least of ``size + 1`` entries."""
    hole = 0
    while 2 * hole + 1 < size:
        child = 2 * hole + 1 + (keys[2 * hole + 2] < keys[2 * hole + 1])
        if keys[child] >= keys[size]:
            break
        keys[hole], items[hole], hole = keys[child], items[child], child
    keys[hole], items[hole] = keys[size], items[size]


@helper
def _send(
    source: int, sink: int, amount: int, graph: tuple, via: tuple, flows: Ints, lists: tuple
) -> int:
    """Sends as much of ``amount`` as fits along the path that the search found."""
    tails, heads = graph[0], graph[1]
    tail_via, head_via = via
    tail = tails[head_via[sink]]
    while tail != source:
        amount = min(amount, flows[tail_via[tail]])
        tail = tails[head_via[heads[tail_via[tail]]]]
    head = sink
    while True:
        arc = head_via[head]
        flows[arc] += amount
        _list_arc(arc, head, lists[0], lists[1])
        if tails[arc] == source:
            return amount
        flows[tail_via[tails[arc]]] -= amount
        head = heads[tail_via[tails[arc]]]


@kernel(
    types.Tuple((reads(types.i8), reads(types.i8), reads(types.i8), reads(types.f8))),
    *[writes(types.i8)] * 5,
    *[writes(types.f8)] * 2,
    reads(types.i8),
)
def _augment(
    graph: tuple,
    first_in: Ints,
    next_in: Ints,
    flows: Ints,
    excess: Ints,
    deficit: Ints,
    tail_prices: Floats,
    head_prices: Floats,
    queue: Ints,
) -> int:
    """Routes the excess of the first tails in ``queue``, and returns how many it finished."""
    tails, heads, first_out, costs = graph
    tail_via, head_via = np.full(len(excess), -1), np.empty(len(deficit), np.int64)
    tail_reach, head_reach = np.empty(len(excess)), np.full(len(deficit), np.inf)
    seen_tails, seen_heads = np.empty(len(excess), np.int64), np.empty(len(deficit), np.int64)
    keys, items = np.empty(len(tails) + 1), np.empty(len(tails) + 1, np.int64)
    done = work = 0
    while done < len(queue) and work < _ARCS_PER_CALL:
        # Dijkstra on reduced costs, from one tail to the nearest head that still has room.
        source = seen_tails[0] = queue[done]
        tail_via[source], tail_reach[source] = 0, 0.0
        num_tails, num_scanned, num_heads, size = 1, 0, 0, 0
        reach, head = 0.0, -1
        while head < 0 or not deficit[head]:
            arc = first_in[head] if head >= 0 else -1
            while arc >= 0:
                if flows[arc] and tail_via[tails[arc]] < 0:
                    tail = seen_tails[num_tails] = tails[arc]
                    tail_via[tail], tail_reach[tail] = arc, reach
                    num_tails += 1
                arc = next_in[arc]
            while num_scanned < num_tails:
                tail = seen_tails[num_scanned]
                num_scanned += 1
                work += first_out[tail + 1] - first_out[tail]
                for arc in range(first_out[tail], first_out[tail + 1]):
                    to = heads[arc]
                    key = reach + max(costs[arc] - tail_prices[tail] - head_prices[to], 0.0)
                    if key < head_reach[to]:
                        if head_reach[to] == np.inf:
                            seen_heads[num_heads] = to
                            num_heads += 1
                        head_reach[to], head_via[to] = key, arc
                        _push(keys, items, size, key, to)
                        size += 1
            if not size:
                raise RuntimeError("The arcs admit no feasible flow.")
            reach, head = keys[0], items[0]
            size -= 1
            _pop(keys, items, size)
            head = head if reach == head_reach[head] else -1  # Skip entries that were bettered.

        amount = min(excess[source], deficit[head])
        amount = _send(
            source, head, amount, graph, (tail_via, head_via), flows, (first_in, next_in)
        )
        excess[source] -= amount
        deficit[head] -= amount
        done += excess[source] == 0
        for tail in seen_tails[:num_tails]:
            tail_prices[tail] += reach - tail_reach[tail]
            tail_via[tail] = -1
        for head in seen_heads[:num_heads]:
            head_prices[head] -= max(reach - head_reach[head], 0.0)
            head_reach[head] = np.inf
    return done
