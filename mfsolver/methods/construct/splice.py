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
from mfsolver.model.arrays import Ints
from mfsolver.model.routes import Routes

_REACH = 8  # A link may be swapped with this many of its successors along the curve.


def splice(space: Space, transport: Transport, num_routes: int) -> Routes:
    """One tour through the links of ``transport``, cut into routes of equal length."""
    depot = space.num_jobs  # It stands in for a job, once for each of the transport's departures.
    matching = transport.matching()
    at_depot = np.arange(depot, len(matching))
    tails = np.append(space.dropoffs, np.full(len(at_depot), space.depot))
    heads = np.append(space.pickups, np.full(len(at_depot), space.depot))
    successor = np.empty_like(matching)
    by_head = np.append(np.argsort(space.pickups, kind="stable"), at_depot)
    successor[np.append(np.argsort(space.dropoffs, kind="stable"), at_depot)] = by_head[matching]

    parent = _label_cycles(successor)
    while (parent != parent[0]).any():
        # A link is named by its tail. Tails that are close make a cheap swap, and so do heads.
        by_tail = np.argsort(tails, kind="stable")
        by_head = np.argsort(heads[successor], kind="stable")
        pairs = [
            np.column_stack([order[:-step], order[step:]])[
                parent[order[:-step]] != parent[order[step:]]
            ]
            for order in (by_tail, by_head)
            for step in range(1, _REACH + 1)
        ]
        swaps = np.concatenate(pairs)
        ends = heads[successor[swaps]]
        costs = (
            space.distances(tails[swaps], ends[:, ::-1]) - space.distances(tails[swaps], ends)
        ).sum(axis=1)
        order = np.argsort(costs, kind="stable")
        _join(space.geometry, tails, heads, swaps[order], costs[order], successor, parent)
    tour = _follow(successor, depot)
    offsets = np.arange(num_routes + 1) * space.num_jobs // num_routes
    return Routes(tour[tour < depot], offsets)


@kernel(reads(types.i8))
def _label_cycles(successor: Ints) -> Ints:
    """For each job, the first job of its cycle."""
    label = np.full(len(successor), -1)
    for first in range(len(successor)):
        job = first
        while label[job] < 0:
            label[job], job = first, successor[job]
    return label


@helper
def _root(parent: Ints, job: int) -> int:
    while parent[job] != job:
        parent[job] = parent[parent[job]]
        job = parent[job]
    return job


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
    costs: np.ndarray,
    successor: Ints,
    parent: Ints,
) -> None:
    """Makes, in order, each swap that joins two cycles and has not become dearer since."""
    for swap in range(len(swaps)):
        a, b = swaps[swap, 0], swaps[swap, 1]
        if _root(parent, a) == _root(parent, b):
            continue
        to_a, to_b = heads[successor[a]], heads[successor[b]]
        cost = distance(geometry, tails[a], to_b) - distance(geometry, tails[a], to_a)
        cost += distance(geometry, tails[b], to_a) - distance(geometry, tails[b], to_b)
        if swap == 0 or cost <= costs[swap] + 1e-9:
            successor[a], successor[b] = successor[b], successor[a]
            parent[_root(parent, a)] = _root(parent, b)
    for job in range(len(parent)):
        parent[job] = _root(parent, job)


@kernel(reads(types.i8), types.i8)
def _follow(successor: Ints, job: int) -> Ints:
    tour = np.empty(len(successor), np.int64)
    for position in range(len(tour)):
        tour[position], job = job, successor[job]
    return tour
