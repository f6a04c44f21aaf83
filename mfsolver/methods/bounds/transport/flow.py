"""Exact transport on given arcs by successive shortest paths, warm-started from any prices.

An arc's *reduced cost* is its cost less the prices of its tail and its head. Throughout, none is
negative, and only arcs at 0 carry flow. So once all supply has arrived, the flow is optimal.
"""

from typing import NamedTuple

import numpy as np
from numba import types

from mfsolver.kernels.jit import inlined, kernel, named, read_only, reads, writes
from mfsolver.methods.bounds.transport.sides import OutOfTime
from mfsolver.model.arrays import Floats, Ints, offsets_of
from mfsolver.runtime.stopping import Stop

_TIGHT = 1e-12  # A reduced cost below this is only rounding, where costs are near 1.
_ARCS_PER_CALL = 3_000_000  # About 30 ms between looks at the clock.

_NONE = -1  # No arc, or no head. It also ends a list of arcs.
_UNLISTED = -2  # An arc that is in no list.


class PricedFlow(NamedTuple):
    """The ``flows`` on each arc, and the prices that prove them optimal."""

    flows: Ints
    tail_prices: Floats
    head_prices: Floats


class _Arcs(NamedTuple):
    """Tail ``t`` has the arcs from ``first_out[t]`` up to ``first_out[t + 1]``."""

    tails: Ints
    heads: Ints
    costs: Floats
    first_out: Ints


class _PartialFlow(NamedTuple):
    """A flow that has yet to move each tail's ``excess``, and to fill each head's ``deficit``.

    A head's ``deficit`` is never negative. ``first_in`` and ``next_in`` chain, for each head, the
    arcs that have ever carried flow to it.
    """

    flows: Ints
    tail_prices: Floats
    head_prices: Floats
    excess: Ints
    deficit: Ints
    first_in: Ints
    next_in: Ints


class _Labels(NamedTuple):
    """What one search knows of the nodes that it has ``seen``.

    ``reach`` is the reduced cost from the source, and ``via`` the last arc on that way: forwards
    into a head, and backwards into a tail. Between two searches, every ``tail_via`` is
    :data:`_NONE` and every ``head_reach`` infinite.
    """

    tail_via: Ints
    head_via: Ints
    tail_reach: Floats
    head_reach: Floats
    seen_tails: Ints
    seen_heads: Ints


class _Heap(NamedTuple):
    """A binary heap of heads by their reach. The caller keeps its size."""

    reaches: Floats
    heads: Ints


class _Path(NamedTuple):
    """Where a search ended, at what ``reach``, and how much it saw on the way."""

    sink: int
    reach: float
    num_tails: int
    num_heads: int
    num_arcs: int


_ARCS = named(
    _Arcs,
    tails=reads(types.i8),
    heads=reads(types.i8),
    costs=reads(types.f8),
    first_out=reads(types.i8),
)
_PARTIAL_FLOW = named(
    _PartialFlow,
    flows=writes(types.i8),
    tail_prices=writes(types.f8),
    head_prices=writes(types.f8),
    excess=writes(types.i8),
    deficit=writes(types.i8),
    first_in=writes(types.i8),
    next_in=writes(types.i8),
)


def solve_flow(
    tails: Ints,
    heads: Ints,
    costs: Floats,
    flows: Ints,
    supply: Ints,
    demand: Ints,
    head_prices: Floats,
    stop: Stop,
) -> PricedFlow:
    """The cheapest flow on arcs that are sorted by tail, from a guess at it and at its prices.

    Every tail needs an arc, and the arcs must admit a feasible flow. The guessed ``flows`` may
    exceed no supply and no demand. Raises :class:`OutOfTime` on a ``stop``.
    """
    first_out = offsets_of(np.bincount(tails, minlength=len(supply)))
    arcs = _Arcs(read_only(tails), read_only(heads), read_only(costs), read_only(first_out))
    flow = _warm_start(arcs, flows, supply, demand, head_prices)
    # In curve order, the last tails would all be far from the last heads.
    queue = np.random.default_rng(0).permutation(np.flatnonzero(flow.excess))
    while len(queue):
        if stop():
            raise OutOfTime
        num_done = _augment(arcs, flow, queue)
        queue = queue[num_done:]
    return PricedFlow(flow.flows, flow.tail_prices, flow.head_prices)


def _warm_start(
    arcs: _Arcs, flows: Ints, supply: Ints, demand: Ints, head_prices: Floats
) -> _PartialFlow:
    """Gives each tail its highest valid price, and keeps the flows that those prices allow."""
    net_costs = arcs.costs - head_prices[arcs.heads]
    tail_prices = np.minimum.reduceat(net_costs, arcs.first_out[:-1])
    flows = np.where(net_costs - tail_prices[arcs.tails] <= _TIGHT, flows, 0)
    flow = _PartialFlow(
        flows=flows,
        tail_prices=tail_prices,
        head_prices=head_prices.copy(),
        excess=supply - np.bincount(arcs.tails, flows, len(supply)).astype(np.int64),
        deficit=demand - np.bincount(arcs.heads, flows, len(demand)).astype(np.int64),
        first_in=np.full(len(demand), _NONE),
        next_in=np.full(len(flows), _UNLISTED),
    )
    _list_used_arcs(arcs.heads, flow)
    return flow


@inlined
def _list_arc(flow: _PartialFlow, arc: int, head: int) -> None:
    if flow.next_in[arc] == _UNLISTED:
        flow.next_in[arc] = flow.first_in[head]
        flow.first_in[head] = arc


@kernel(reads(types.i8), _PARTIAL_FLOW)
def _list_used_arcs(heads: Ints, flow: _PartialFlow) -> None:
    for arc in range(len(heads)):
        if flow.flows[arc] > 0:
            _list_arc(flow, arc, heads[arc])


@inlined
def _push(heap: _Heap, size: int, reach: float, head: int) -> None:
    """Adds an entry to ``size`` others."""
    reaches, heads = heap
    hole = size
    while hole > 0:
        parent = (hole - 1) // 2
        if reaches[parent] <= reach:
            break
        reaches[hole], heads[hole] = reaches[parent], heads[parent]
        hole = parent
    reaches[hole], heads[hole] = reach, head


@inlined
def _pop(heap: _Heap, size: int) -> None:
    """Removes the least entry, which leaves ``size``. The last one sinks down from its place."""
    reaches, heads = heap
    hole = 0
    while 2 * hole + 1 < size:
        left = 2 * hole + 1
        child = left + (reaches[left + 1] < reaches[left])  # A branch here could not be predicted.
        if reaches[child] >= reaches[size]:
            break
        reaches[hole], heads[hole] = reaches[child], heads[child]
        hole = child
    reaches[hole], heads[hole] = reaches[size], heads[size]


@inlined
def _see_suppliers(
    arcs: _Arcs, flow: _PartialFlow, labels: _Labels, head: int, num_tails: int
) -> int:
    """Goes back, for free, along the flows into a full head. Returns the number of tails seen."""
    arc = flow.first_in[head]
    while arc != _NONE:
        tail = arcs.tails[arc]
        if flow.flows[arc] > 0 and labels.tail_via[tail] == _NONE:
            labels.tail_via[tail] = arc
            labels.tail_reach[tail] = labels.head_reach[head]
            labels.seen_tails[num_tails] = tail
            num_tails += 1
        arc = flow.next_in[arc]
    return num_tails


@inlined
def _shortest_path(
    arcs: _Arcs, flow: _PartialFlow, labels: _Labels, heap: _Heap, source: int
) -> _Path:
    """Dijkstra on reduced costs, from one tail to the nearest head that still has room."""
    labels.seen_tails[0] = source
    labels.tail_via[source] = 0  # Any arc marks it as seen. No path goes back past the source.
    labels.tail_reach[source] = 0.0
    num_tails = 1
    num_scanned = num_heads = num_arcs = heap_size = 0
    while True:
        while num_scanned < num_tails:
            tail = labels.seen_tails[num_scanned]
            num_scanned += 1
            num_arcs += arcs.first_out[tail + 1] - arcs.first_out[tail]
            tail_reach, tail_price = labels.tail_reach[tail], flow.tail_prices[tail]
            for arc in range(arcs.first_out[tail], arcs.first_out[tail + 1]):
                head = arcs.heads[arc]
                reach = tail_reach + max(arcs.costs[arc] - tail_price - flow.head_prices[head], 0.0)
                if reach < labels.head_reach[head]:
                    if labels.head_reach[head] == np.inf:
                        labels.seen_heads[num_heads] = head
                        num_heads += 1
                    labels.head_reach[head], labels.head_via[head] = reach, arc
                    _push(heap, heap_size, reach, head)
                    heap_size += 1
        if heap_size == 0:
            raise RuntimeError("The arcs admit no feasible flow.")
        reach, head = heap.reaches[0], heap.heads[0]
        heap_size -= 1
        _pop(heap, heap_size)
        if reach > labels.head_reach[head]:  # A better entry for this head came out before.
            continue
        if flow.deficit[head] > 0:
            return _Path(head, reach, num_tails, num_heads, num_arcs)
        num_tails = _see_suppliers(arcs, flow, labels, head, num_tails)


@inlined
def _send(arcs: _Arcs, flow: _PartialFlow, labels: _Labels, source: int, sink: int) -> None:
    """Sends as much as fits along the path that the search found.

    From the sink, the path takes turns: an arc that gains flow, and an arc that loses it.
    """
    amount = min(flow.excess[source], flow.deficit[sink])
    tail = arcs.tails[labels.head_via[sink]]
    while tail != source:
        losing = labels.tail_via[tail]
        amount = min(amount, flow.flows[losing])
        tail = arcs.tails[labels.head_via[arcs.heads[losing]]]

    flow.excess[source] -= amount
    flow.deficit[sink] -= amount
    head = sink
    while True:
        gaining = labels.head_via[head]
        flow.flows[gaining] += amount
        _list_arc(flow, gaining, head)
        if arcs.tails[gaining] == source:
            return
        losing = labels.tail_via[arcs.tails[gaining]]
        flow.flows[losing] -= amount
        head = arcs.heads[losing]


@inlined
def _shift_prices(flow: _PartialFlow, labels: _Labels, path: _Path) -> None:
    """Brings the path's reduced costs to 0, and no other below it. It also clears the labels."""
    for tail in labels.seen_tails[: path.num_tails]:
        flow.tail_prices[tail] += path.reach - labels.tail_reach[tail]
        labels.tail_via[tail] = _NONE
    for head in labels.seen_heads[: path.num_heads]:
        flow.head_prices[head] -= max(path.reach - labels.head_reach[head], 0.0)
        labels.head_reach[head] = np.inf


@kernel(_ARCS, _PARTIAL_FLOW, reads(types.i8))
def _augment(arcs: _Arcs, flow: _PartialFlow, queue: Ints) -> int:
    """Routes the excess of the first tails in ``queue``, and returns how many it finished."""
    num_tails, num_heads = len(flow.excess), len(flow.deficit)
    labels = _Labels(
        tail_via=np.full(num_tails, _NONE),
        head_via=np.empty(num_heads, np.int64),
        tail_reach=np.empty(num_tails),
        head_reach=np.full(num_heads, np.inf),
        seen_tails=np.empty(num_tails, np.int64),
        seen_heads=np.empty(num_heads, np.int64),
    )
    most_entries = len(arcs.tails) + 1  # A search pushes each arc at most once.
    heap = _Heap(np.empty(most_entries), np.empty(most_entries, np.int64))
    num_done = num_arcs = 0
    while num_done < len(queue) and num_arcs < _ARCS_PER_CALL:
        source = queue[num_done]
        path = _shortest_path(arcs, flow, labels, heap, source)
        _send(arcs, flow, labels, source, path.sink)
        _shift_prices(flow, labels, path)
        num_arcs += path.num_arcs
        if flow.excess[source] == 0:
            num_done += 1
    return num_done
