"""Links that the clock allows, as a min-cost flow on the few arcs that the prices favour.

A job may follow another if the first, begun at its earliest, leaves time to reach the second by its
latest. With fixed times that is the whole problem. With windows or route limits it is a relaxation.
"""

import contextlib
from typing import NamedTuple

import numpy as np
from numba import types

from mfsolver.kernels.jit import inlined, kernel, reads, writes
from mfsolver.kernels.nearest import keep_best
from mfsolver.kernels.terms import TABLES, Record, Tables, leg
from mfsolver.methods.bounds.transport import OutOfTime
from mfsolver.methods.bounds.transport.flow import solve_flow
from mfsolver.methods.construct.link_tables import LinkTables
from mfsolver.model import Instance
from mfsolver.model.arrays import Floats, Ints, offsets_of
from mfsolver.model.routes import Routes
from mfsolver.model.tasks import Tasks
from mfsolver.runtime.stopping import Stop

_ARCS_PER_JOB, _MAX_ROUNDS = 12, 60
_PAIRS_PER_ROUND, _PAIRS_PER_CALL = 3e8, 5e6


class Flow(NamedTuple):
    """``value`` is proven: no plan's links, plus the toll for each route, come to less."""

    routes: Routes | None
    value: float


def has_fixed_times(instance: Instance) -> bool:
    """Whether every job can begin at one moment only."""
    tasks = Tasks.of(instance, tolerance=0)
    return bool((tasks.earliest == tasks.latest).all())


def solve_timed(
    problem: LinkTables, start: Routes, toll: float, stop: Stop, gap: float = 0.0
) -> Flow:
    """The cheapest links if each route pays ``toll``. Routes come only where times are fixed."""
    network = _Network(problem, toll)
    size, rank = len(network.order), np.argsort(network.order)
    jobs = rank[start.jobs]
    follows = np.flatnonzero(~np.isin(np.arange(1, size), start.offsets))
    follows = follows[jobs[follows] < jobs[follows + 1]] if network.is_fixed else follows
    inherited, everyone = jobs[follows] * (size + 1) + jobs[follows + 1], np.arange(size + 1)
    always = np.union1d(everyone * (size + 1) + size, size * (size + 1) + everyone)
    mass, prices = np.append(np.ones(size, np.int64), size), np.zeros(size + 1)
    arcs = used = np.empty(0, np.int64)
    reach, value, cost = int(_PAIRS_PER_ROUND / size) + 100, -np.inf, np.inf
    with contextlib.suppress(OutOfTime):
        for turn in range(_MAX_ROUNDS):
            fresh, dual = network.price(prices, reach, stop)
            if reach < size and (cost - dual <= 1e-3 * size or turn == _MAX_ROUNDS - 1):
                fresh, dual = network.price(prices, reach := size, stop)
            value = max(value, dual) if reach >= size else value
            if cost - value <= gap * value + 1e-14 * toll * size + 1e-9:
                break
            arcs = np.unique(np.concatenate([always, inherited, arcs, fresh]))
            tails, heads = np.divmod(arcs, size + 1)
            costs, flows = network.costs(tails, heads), np.isin(arcs, used).astype(np.int64)
            flows[-1] = size - flows[tails == size][:-1].sum() if len(used) else 0
            flows, tail_prices, prices = solve_flow(
                tails, heads, costs, flows, mass, mass, prices, stop
            )
            used, cost = arcs[flows > 0], float(costs @ flows)
            reduced = costs - tail_prices[tails] - prices[heads]
            arcs = np.union1d(used, arcs[np.argsort(reduced)[: 3 * _ARCS_PER_JOB * size]])
    return Flow(network.routes(used) if len(used) and network.is_fixed else None, value)


class _Network:
    """Node ``i`` is job ``order[i]``, and the depot is last. An arc is tail × nodes + head."""

    def __init__(self, problem: LinkTables, toll: float) -> None:
        tasks, self._space = problem.tasks.copy(), problem.space
        problem.set_times(tasks, Tasks.of(problem.instance))  # With all of the tolerance.
        # A proof must keep every link that the kernels' rounding might hide.
        tasks["latest"] += 1e-11 + 1e-15 * problem.horizon
        self.is_fixed = has_fixed_times(problem.instance)
        self.order = np.argsort(tasks["latest"], kind="stable")
        self._tasks = tasks[self.order]
        self._tables = Tables.of(self._space.geometry, self._tasks, problem.vehicles)
        self._pickups, self._dropoffs = (
            self._space.pickups[self.order],
            self._space.dropoffs[self.order],
        )
        self._out = np.append(self._space.depot_legs(self._pickups, True) + toll, 0)
        self._home = np.append(self._space.depot_legs(self._dropoffs, False), 0)
        ready = self._tasks["earliest"] + self._tasks["duration"]
        self._first = np.searchsorted(self._tasks["latest"], ready)

    def costs(self, tails: Ints, heads: Ints) -> Floats:
        depot = len(self.order)
        costs = self._space.distances(self._dropoffs[tails % depot], self._pickups[heads % depot])
        costs[tails == depot] = self._out[heads[tails == depot]]
        costs[heads == depot] = self._home[tails[heads == depot]]
        return costs

    def price(self, prices: Floats, reach: int, stop: Stop) -> tuple[Ints, float]:
        """The arcs that head prices favour, and their dual value if ``reach`` covers all heads."""
        size = len(self.order)
        heads, values = np.empty((size, _ARCS_PER_JOB), np.int64), np.empty((size, _ARCS_PER_JOB))
        step = int(_PAIRS_PER_CALL / min(reach, size)) + 1
        for first in range(0, size, step):
            if stop():
                raise OutOfTime
            rows = slice(first, first + step)
            _best_heads(
                self._tables, prices, self._first[rows], (first, reach), heads[rows], values[rows]
            )
        # Measured from the depot's price, the sums stay small enough to be exact.
        at_jobs = np.minimum(values[:, 0], self._home[:-1] - prices[-1]) + prices[-1]
        at_heads = np.minimum(prices - prices[-1], self._out)[:-1]
        arcs = np.arange(size)[:, None] * (size + 1) + heads
        return arcs[heads >= 0], float(at_jobs.sum() + at_heads.sum())

    def routes(self, used: Ints) -> Routes:
        """The chains of the ``used`` arcs. Trips that take no time may form cycles, left out."""
        size = len(self.order)
        tails, heads = np.divmod(used, size + 1)
        inner, first = (tails < size) & (heads < size), np.arange(size)
        first[heads[inner]] = tails[inner]
        is_first = first == np.arange(size)
        position = (~is_first).astype(np.int64)
        for _ in range(size.bit_length()):  # Each round doubles the reach of `first`.
            position, first = position + position[first], first[first]
        chained = np.flatnonzero(is_first[first])
        chained = chained[np.lexsort([position[chained], first[chained]])]
        sizes = np.bincount(first[chained])
        return Routes(self.order[chained], offsets_of(sizes[sizes > 0]))


@inlined
def _are_alike(one: Record, other: Record) -> bool:
    return (
        one.pickup == other.pickup
        and one.dropoff == other.dropoff
        and one.duration == other.duration
        and one.earliest == other.earliest
        and one.latest == other.latest
    )


@kernel(
    TABLES,
    reads(types.f8),
    reads(types.i8),
    types.UniTuple(types.i8, 2),
    writes(types.i8, 2),
    writes(types.f8, 2),
)
def _best_heads(
    tables: Tables, prices: Floats, firsts: Ints, span: tuple, heads: Ints, values: Floats
) -> None:
    """For each tail from ``span[0]`` on, the reachable heads with the least distance less price."""
    geometry, tasks, _ = tables
    last = heads.shape[1] - 1
    for row in range(len(firsts)):
        tail = tasks[span[0] + row]
        ready = tail.earliest + tail.duration
        for column in range(last + 1):
            heads[row, column], values[row, column] = -1, np.inf
        for head in range(firsts[row], min(firsts[row] + span[1], len(tasks))):
            if -prices[head] >= values[row, last]:
                continue
            # Jobs that are alike can be taken in order. Otherwise they would form free cycles.
            if head <= span[0] + row and _are_alike(tail, tasks[head]):
                continue
            length = leg(geometry, tail.dropoff, tasks[head].pickup)
            if length - prices[head] < values[row, last] and ready + length <= tasks[head].latest:
                keep_best(heads[row], values[row], head, length - prices[head])
