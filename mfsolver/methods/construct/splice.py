"""Routes from a plan without epochs, for routes so long that their length hardly binds.

Transport links every drop-off to a pickup, which leaves one route and many closed cycles. Swapping
the heads of two nearby links joins their cycles (Karp's patching).
"""

import numpy as np
from numba import types

from mfsolver.kernels.distance import GEOMETRY, Geometry, distance
from mfsolver.kernels.jit import helper, kernel, reads, writes
from mfsolver.kernels.space import Space
from mfsolver.methods.bounds.transport import Transport
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.routes import Routes

# A link may be swapped with this many of its successors along the curve. A rule of thumb: 1 would
# join all cycles too, and more offer cheaper swaps.
_REACH = 8
_ROUNDING = 1e-9  # In the space's unit. The kernel adds a swap's cost up in another order.


def splice(space: Space, transport: Transport, num_routes: int) -> Routes:
    """One tour through the links of ``transport``, cut into routes of equal length."""
    # The nodes are the jobs, and then the depot, once for each of the transport's departures.
    # Node `i` is left at the place `tails[i]` and entered at `heads[i]`.
    successor = _successors(space, transport.matching())
    at_depot = np.full(len(successor) - space.num_jobs, space.depot)
    tails, heads = np.append(space.dropoffs, at_depot), np.append(space.pickups, at_depot)

    cycle = _label_cycles(successor)
    while (cycle != cycle[0]).any():
        swaps = _nearby_swaps(tails, heads[successor], cycle)
        origins, destinations = tails[swaps], heads[successor[swaps]]
        swapped = space.distances(origins, destinations[:, ::-1])
        costs = (swapped - space.distances(origins, destinations)).sum(axis=1)
        order = np.argsort(costs, kind="stable")
        _join(space.geometry, tails, heads, swaps[order], costs[order], successor, cycle)

    first_depot = space.num_jobs
    tour = _tour_from(successor, first_depot)
    offsets = np.arange(num_routes + 1) * space.num_jobs // num_routes
    return Routes(tour[tour < first_depot], offsets)


def _successors(space: Space, matching: Ints) -> Ints:
    """The node after each node. A matching lists each side by place, with the depot last."""
    depots = np.arange(space.num_jobs, len(matching))
    by_tail = np.append(np.argsort(space.dropoffs, kind="stable"), depots)
    by_head = np.append(np.argsort(space.pickups, kind="stable"), depots)
    successor = np.empty_like(matching)
    successor[by_tail] = by_head[matching]
    return successor


def _nearby_swaps(origins: Ints, destinations: Ints, cycle: Ints) -> Ints:
    """(swaps, 2) links of different cycles, each named by the node that it leaves.

    Links that begin close together make a cheap swap, and so do those that end close together.
    """
    swaps = []
    for places in (origins, destinations):
        along_curve = np.argsort(places, kind="stable")
        for step in range(1, _REACH + 1):
            ones, others = along_curve[:-step], along_curve[step:]
            swaps.append(np.column_stack([ones, others])[cycle[ones] != cycle[others]])
    return np.concatenate(swaps)


@kernel(reads(types.i8))
def _label_cycles(successor: Ints) -> Ints:
    """For each node, the first node of its cycle."""
    label = np.full(len(successor), -1)
    for first in range(len(successor)):
        node = first
        while label[node] < 0:
            label[node] = first
            node = successor[node]
    return label


@helper
def _root(parent: Ints, node: int) -> int:
    """The node that stands for this one's cycle. It halves the way there for the next call."""
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel(
    GEOMETRY,
    reads(types.i8),
    reads(types.i8),
    reads(types.i8, 2),
    reads(types.f8),
    writes(types.i8),
    writes(types.i8),
)
def _join(
    geometry: Geometry,
    tails: Ints,
    heads: Ints,
    swaps: Ints,
    costs: Floats,
    successor: Ints,
    parent: Ints,
) -> None:
    """Makes, in order, each swap that joins two cycles and has not become dearer since.

    Before and after, ``parent`` has one node for each cycle, the same for all of its nodes. In
    between it is a forest of them. The first swap is always made, so every call gets further.
    """
    for swap in range(len(swaps)):
        a, b = swaps[swap, 0], swaps[swap, 1]
        if _root(parent, a) == _root(parent, b):
            continue
        to_a, to_b = heads[successor[a]], heads[successor[b]]
        cost = distance(geometry, tails[a], to_b) - distance(geometry, tails[a], to_a)
        cost += distance(geometry, tails[b], to_a) - distance(geometry, tails[b], to_b)
        if swap == 0 or cost <= costs[swap] + _ROUNDING:
            successor[a], successor[b] = successor[b], successor[a]
            parent[_root(parent, a)] = _root(parent, b)
    for node in range(len(parent)):
        parent[node] = _root(parent, node)


@kernel(reads(types.i8), types.i8)
def _tour_from(successor: Ints, node: int) -> Ints:
    """All nodes in order. They must form one cycle."""
    tour = np.empty(len(successor), np.int64)
    for position in range(len(tour)):
        tour[position] = node
        node = successor[node]
    return tour
